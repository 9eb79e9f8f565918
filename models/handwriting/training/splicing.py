"""New words in real hands: labelled cells are cut between their letters, and the pieces are joined anew.

Real cells say few different things, and the network would learn them by heart. Spliced, they teach it letters.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from fonds.models.handwriting.alphabet import BLANK, encode
from fonds.models.handwriting.frames import Frames
from fonds.models.handwriting.strip import FRAME, HEIGHT, Ink, ink_of
from fonds.models.handwriting.training.corpus import Example
from fonds.models.handwriting.training.synthesis import DRAWN
from fonds.models.types import Grey

_PIXELS = FRAME * DRAWN / HEIGHT  # of a drawn cell, in one frame
_SLANTS = np.linspace(-0.3, 1.1, 8)
_LONGEST_PIECE, _SHORTEST_TEXT = 3, 4
_LEAST_FIT = -0.8  # mean log probability a letter. Below it the label is probably wrong.
_LEAST_PIECES = 400  # a page with fewer would borrow most of its letters

Pieces = dict[str, list[Ink]]  # by their text; one that begins a word, and so is a capital, begins with a space


def _sheared(ink: Ink, slant: float) -> Ink:
    warp = np.array([[1, slant, -slant * 0.55 * DRAWN], [0, 1, 0]])
    return cv2.warpAffine(ink, warp, ink.shape[::-1])


def _slant(inks: Sequence[Ink]) -> float:
    """The shear that makes a page's strokes stand upright."""
    inner = [ink[:, DRAWN // 3 : -DRAWN // 3] for ink in inks if ink.shape[1] > 1.5 * DRAWN][:30]
    return max(_SLANTS, key=lambda slant: sum((_sheared(ink, slant).sum(0) ** 2).sum() for ink in inner))


def places(scores: Frames, text: str) -> tuple[NDArray[np.float64], float]:
    """The middle frame of each character of `text` on the likeliest path that spells it, and that path's score."""
    states = np.full(2 * len(text) + 1, BLANK)
    states[1::2] = encode(text)
    may_skip = np.r_[False, False, states[2:] != states[:-2]]
    best, steps = np.r_[0.0, np.full(len(states) - 1, -np.inf)], []
    for frame in scores:
        ways = np.stack([best, np.r_[-np.inf, best[:-1]], np.where(may_skip, np.roll(best, 2), -np.inf)])
        steps.append(ways.argmax(0))
        best = ways.max(0) + frame[states]
    path = [len(states) - 1 - int(best[-2] > best[-1])]
    for step in steps[:0:-1]:
        path.append(path[-1] - step[path[-1]])
    path.reverse()
    letters = np.arange(1, len(states), 2)
    middles = (np.searchsorted(path, letters) + np.searchsorted(path, letters, "right")) / 2
    return middles, float(best[path[-1]])


def _levelled(ink: Ink) -> Ink:
    """With the writing at the same height in every cell. Ruled lines run all along, and do not count."""
    rows = (ink - np.quantile(ink, 0.35, axis=1, keepdims=True)).clip(0).sum(1) ** 2
    lower = round(np.clip(0.62 * DRAWN - rows @ np.arange(DRAWN) / (rows.sum() + 1e-6), -5, 5))
    return np.pad(ink, ((5, 5), (0, 0)))[5 - lower : 5 - lower + DRAWN]


def _cut(ink: Ink, text: str, middles: NDArray[np.float64], pieces: Pieces) -> None:
    centres = (middles + 0.5) * _PIXELS
    pitch = float(np.median(np.diff(centres)))
    # The network names a letter early, and a capital begins well before that.
    between = np.r_[centres[0] - 2.4 * pitch, centres[:-1] + 0.62 * np.diff(centres), centres[-1] + pitch]
    thickness = cv2.blur(ink.sum(0, keepdims=True), (3, 1))[0]
    columns = np.arange(ink.shape[1])
    cuts = [int((thickness + 40 * ((columns - at) / pitch) ** 2).argmin()) for at in between]
    for start in range(len(text)):
        for stop in range(start + 1, min(len(text), start + _LONGEST_PIECE) + 1):
            piece = text[start:stop]
            if (piece.isalpha() or piece == " ") and 0 < cuts[stop] - cuts[start] < (stop - start) * DRAWN:
                opens = piece != " " and not text[start - 1 : start].isalpha()
                pieces[" " * opens + piece].append(ink[:, cuts[start] : cuts[stop]])


class Splicer:
    def __init__(self, cells: Sequence[Example], scores: Callable[[Grey], Frames], rng: np.random.Generator) -> None:
        """`scores` gives the network's log probabilities for a cell's image."""
        by_page: dict[str, list[Example]] = defaultdict(list)
        for cell in cells:
            if len(cell.text) >= _SHORTEST_TEXT:
                by_page[cell.page].append(cell)
        self.rng = rng
        self.hands = list[tuple[float, Pieces]]()
        self.everyone = defaultdict[str, list[Ink]](list)
        for page in by_page.values():
            inks = [ink_of(cell.image) for cell in page]
            pieces = defaultdict[str, list[Ink]](list)
            slant = _slant(inks)
            for cell, ink in zip(page, inks, strict=True):
                middles, fit = places(scores(cell.image), cell.text)
                if fit > _LEAST_FIT * len(cell.text):
                    _cut(_levelled(_sheared(ink, slant)), cell.text, middles, pieces)
            for text, found in pieces.items():
                self.everyone[text] += found
            if sum(map(len, pieces.values())) >= _LEAST_PIECES:
                self.hands.append((slant, pieces))

    def write(self, words: Sequence[str]) -> tuple[Ink, str] | None:
        """The words in one clerk's hand, with others' letters where that clerk left none, if anyone did."""
        slant, hand = self.hands[self.rng.integers(len(self.hands))]
        text, parts, at = " ".join(words), [], 0
        while at < len(text):
            opens = " " * (text[at] != " " and text[at - 1 : at] in ("", " "))
            longest = 1 if text[at] == " " else int(self.rng.integers(2, _LONGEST_PIECE + 1))
            own = [text[at : at + size] for size in range(longest, 0, -1) if opens + text[at : at + size] in hand]
            piece = own[0] if own else text[at]
            if not (choices := (hand if own else self.everyone).get(opens + piece)):
                return None
            parts.append(choices[self.rng.integers(len(choices))])
            at += len(piece)
        return _sheared(np.pad(np.hstack(parts), ((0, 0), (DRAWN // 5,) * 2)), -slant), text
