"""A cell's character probabilities, frame by frame: packing them, and scoring typed words against them.

Packed, each entry takes two bytes: a class, with the top bit set on a frame's first entry, and
-32 ln(probability). Entries under 0.002 are left out, and a run of blank frames is kept as one.
Class 63 marks the start of a word in a name; its byte is 4 (ln fit + 8), where `fit` says how well
any name explains that word. A typed name that takes any part of the word has to compete with that.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fonds.models.handwriting.alphabet import BLANK, CLASSES, FIRST_MARK, SPACE, encode

Frames = NDArray[np.float32]  # frame x class
Bytes = NDArray[np.uint8]
Scores = NDArray[np.float64]

FLOOR = 1e-4  # no character is ever ruled out
NEW_FRAME, FIT = 0x80, 63
PROBABILITY = np.exp(-np.arange(256) / 32)
_LEAST = 0.002
_STRAY_GAP = 0.05  # how readily a gap inside a word is forgiven
_INVERSE_FIT = np.exp(8 - np.arange(256) / 4)


def condensed(frames: Frames) -> Frames:
    """Each run of blank frames becomes one, and nothing stays under the floor."""
    kept = frames[:, BLANK] < 0.997
    kept[1:] |= kept[:-1]
    kept[0] = True
    return np.maximum(frames[kept], np.float32(FLOOR))


@njit(cache=True)
def pack(frames: Frames, fits: Scores) -> Bytes:
    """`fits` is a word's fit at its first frame, and 0 elsewhere."""
    packed = np.empty(len(frames) * (CLASSES + 1) * 2, np.uint8)
    size = 0
    for t in range(len(frames)):
        first = size
        for character in range(CLASSES):
            if frames[t, character] >= _LEAST:
                packed[size], packed[size + 1] = character, max(0, round(-32 * np.log(frames[t, character])))
                size += 2
        if fits[t] > 0:
            packed[size], packed[size + 1] = FIT, min(255, max(0, round(4 * (np.log(fits[t]) + 8))))
            size += 2
        packed[first] |= NEW_FRAME
    return packed[:size]


@njit(cache=True, nogil=True, fastmath=True)
def _forward(
    data: Bytes,
    offsets: NDArray[np.int64],
    cells: NDArray[np.intp],
    letters: Bytes,
    gaps: Scores,
    first: bool,
    last: bool,
    unfinished: bool,
) -> Scores:
    """CTC's forward sum, with anything allowed before and after the pattern unless it is anchored there."""
    size = len(letters)
    scores = np.empty(len(cells))
    p = np.empty(64)
    p[:] = FLOOR
    on, after = np.empty(size), np.empty(size)  # while a letter lasts, and in the blanks after it
    for n in range(len(cells)):
        cell = cells[n]
        on[:], after[:] = 0.0, 0.0
        ready, done = 1.0, 0.0  # at the start of a word; past the end of the pattern
        at, end, rivalry = offsets[cell], offsets[cell + 1], 1.0  # one over the fit of the current word
        while at < end:
            start, gap, crossing = at, FLOOR, 1.0
            while at < end and (at == start or data[at] < NEW_FRAME):
                character = data[at] & FIT
                if character == FIT:
                    crossing = rivalry = _INVERSE_FIT[data[at + 1]]
                elif character == SPACE or character >= FIRST_MARK:
                    gap += PROBABILITY[data[at + 1]]
                else:
                    p[character] = PROBABILITY[data[at + 1]]
                at += 2
            blank, whole = p[BLANK], on[size - 1] + after[size - 1]
            done = done * (blank + gap if last else 1.0) + whole * (1.0 if unfinished else gap)
            if unfinished:
                on[size - 1] = after[size - 1] = 0.0
            after[size - 1] = (after[size - 1] + on[size - 1]) * blank
            for k in range(size - 1, 0, -1):
                arriving = after[k - 1] + (on[k - 1] if letters[k - 1] != letters[k] else 0.0)
                on[k] = (on[k] + arriving) * p[letters[k]] * crossing
                after[k - 1] = (after[k - 1] + on[k - 1]) * (blank + gap * gaps[k - 1]) * crossing
            on[0] = (on[0] * crossing + ready * (1.0 if unfinished else rivalry)) * p[letters[0]]
            ready = ready * (blank + gap) if first else ready * blank + gap
            for entry in range(start, at, 2):
                p[data[entry] & FIT] = FLOOR
        scores[n] = done + on[size - 1] + after[size - 1]
    return scores


@dataclass(frozen=True)
class Pattern:
    """Words that a cell should hold, in order."""

    words: tuple[str, ...]
    first: bool = False  # no word comes before them
    last: bool = False  # none comes after
    unfinished: bool = False  # the last word may go on: it is an initial


@dataclass(frozen=True)
class Packed:
    """Many cells' packed probabilities, laid out as in an Arrow binary array."""

    data: Bytes
    offsets: NDArray[np.int64]

    def __post_init__(self) -> None:
        self.data.flags.writeable = self.offsets.flags.writeable = False  # Numba would compile each kind apart

    def score(self, pattern: Pattern, cells: NDArray[np.intp]) -> Scores:
        """For each of `cells`, the network's probability of `pattern`, over the fit of each word that it covers."""
        # Clerks run words together, and leave a gap after Mc or O'.
        parts = [part for word in pattern.words for part in ([word[:2], word[2:]] if word[:2] == "mc" else [word])]
        gaps = np.concatenate([np.append(np.full(len(part) - 1, _STRAY_GAP), 1.0) for part in parts if part])
        anchors = pattern.first, pattern.last, pattern.unfinished
        return _forward(self.data, self.offsets, cells, encode("".join(parts)), gaps, *anchors)
