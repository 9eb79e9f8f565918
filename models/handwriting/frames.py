"""A cell's character probabilities, frame by frame: packing them, and scoring typed words against them.

Packed, each entry takes two bytes: a class, with the top bit set on a frame's first entry, and
-32 ln(probability). Unlikely entries are left out, and a run of blank frames is kept as one.
Classes 63 and 62 mark the start of a word in a name; their bytes are the high and low of 1024 (ln fit + 8),
where `fit` says how well any name explains that word. A typed name that takes any part of the word has to
compete with that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fonds.models.handwriting.alphabet import BLANK, CLASSES, FIRST_MARK, SPACE, encode

Frames = NDArray[np.float32]  # frame x class
Bytes = NDArray[np.uint8]
Scores = NDArray[np.float64]

FLOOR = 1e-4  # no character is ever ruled out
CERTAIN = 0.999  # nor is any text beyond doubt
NEW_FRAME, FIT, FINE_FIT = 0x80, 63, 62
PROBABILITY = np.exp(-np.arange(256) / 32)
LEAST = 0.002  # the least probability that is ever packed
_BYTE, _ENTRY = np.uint64(1), np.uint64(2)  # unsigned, so that Numba checks for no negative index
STRAY_GAP = 0.05  # how readily a gap inside a word is forgiven


@njit(cache=True)
def condensed(frames: Frames) -> Frames:
    """Each run of blank frames becomes one, and nothing stays under the floor."""
    kept, size = np.empty_like(frames), 0
    for t in range(len(frames)):
        if t == 0 or min(frames[t, BLANK], frames[t - 1, BLANK]) < 0.997:
            for character in range(CLASSES):
                kept[size, character] = max(frames[t, character], FLOOR)
            size += 1
    return kept[:size]


@njit(cache=True)
def pack(frames: Frames, fits: Scores, least: float) -> Bytes:
    """`fits` is a word's fit at its first frame, and 0 elsewhere. Probabilities under `least` are left out."""
    packed = np.empty(len(frames) * (CLASSES + 2) * 2, np.uint8)
    size, after_blank = 0, False
    for t in range(len(frames)):
        first, bar = size, min(least, frames[t].max())
        for character in range(CLASSES):
            if frames[t, character] >= bar:
                packed[size] = character
                packed[size + 1] = max(0, round(-32 * np.log(frames[t, character])))
                size += 2
        if fits[t] > 0:
            level = min(0xFFFF, max(0, round(1024 * (np.log(fits[t]) + 8))))
            packed[size] = FIT
            packed[size + 1] = level >> 8
            packed[size + 2] = FINE_FIT
            packed[size + 3] = level & 0xFF
            size += 4
        blank = size == first + 2 and packed[first] == BLANK
        packed[first] |= NEW_FRAME
        size, after_blank = first if blank and after_blank else size, blank
    return packed[:size]


@njit(cache=True, inline="always")
def log_fit(data: Bytes, at: int) -> float:
    """Of the word whose mark is at `at`."""
    return data[at + 1] / 4 + data[at + 3] / 1024 - 8


@njit(cache=True, nogil=True, fastmath=True)
def _forward(
    data: Bytes, offsets: NDArray[np.int64], letters: Bytes, gaps: Scores, last: bool, unfinished: bool
) -> Scores:
    """CTC's forward sum, in two rows: with any words before the pattern, and with none."""
    size = len(letters)
    scores = np.empty((2, len(offsets) - 1))
    shown = np.arange(64).astype(np.uint8)  # where each class's probability goes: marks count as gaps
    shown[FIRST_MARK:] = SPACE
    p = np.zeros(64)
    on, after = np.empty((size, 2)), np.empty((size, 2))  # while a letter lasts, and in the blanks after it
    fresh = np.ones(size)  # a doubled letter needs a blank between
    fresh[1:] = letters[1:] != letters[:-1]
    most = 1e30 if (gaps[:-1] == 1).any() else 1.0  # one word gains nothing by spreading over unreadable ones
    for cell in range(len(offsets) - 1):
        for k in range(size):
            on[k, 0] = on[k, 1] = after[k, 0] = after[k, 1] = 0.0
        ready, leading, done, done_leading = 1.0, 1.0, 0.0, 0.0  # at the start of a word; past the end of the pattern
        at, end, rivalry = np.uint64(offsets[cell]), np.uint64(offsets[cell + 1]), 1.0  # one over the word's fit
        while at < end:
            crossing, p[BLANK], p[SPACE] = 1.0, 0.0, FLOOR
            for k in range(size):
                p[letters[k]] = 0.0
            while True:
                character = data[at] & np.uint8(FIT)
                if character == FIT:
                    rivalry = np.exp(-log_fit(data, np.int64(at)))
                    crossing = min(rivalry, most)
                    at += _ENTRY
                else:
                    p[shown[character]] += PROBABILITY[data[at + _BYTE]]
                at += _ENTRY
                if at >= end or data[at] >= NEW_FRAME:
                    break
            blank, gap, k = max(p[BLANK], FLOOR), p[SPACE], size - 1
            going_on = blank + gap if last else 1.0
            ending = 1.0 if unfinished else gap
            done = done * going_on + (on[k, 0] + after[k, 0]) * ending
            done_leading = done_leading * going_on + (on[k, 1] + after[k, 1]) * ending
            for row in range(2):
                on[k, row] *= not unfinished
                after[k, row] = (after[k, row] * (not unfinished) + on[k, row]) * blank
            for k in range(size - 1, 0, -1):
                seen = max(p[letters[k]], FLOOR) * crossing
                waiting = (blank + gap * gaps[k - 1]) * crossing
                for row in range(2):
                    showing, past = on[k - 1, row], after[k - 1, row]
                    on[k, row] = (on[k, row] + past + showing * fresh[k]) * seen
                    after[k - 1, row] = (past + showing) * waiting
            seen = max(p[letters[0]], FLOOR)
            entering = 1.0 if unfinished else rivalry
            on[0, 0] = (on[0, 0] * crossing + ready * entering) * seen
            on[0, 1] = (on[0, 1] * crossing + leading * entering) * seen
            ready, leading = ready * blank + gap, leading * (blank + gap)
        scores[0, cell] = done + on[size - 1, 0] + after[size - 1, 0]
        scores[1, cell] = done_leading + on[size - 1, 1] + after[size - 1, 1]
    return scores


@lru_cache(maxsize=4096)
def _spelled(words: tuple[str, ...]) -> tuple[Bytes, Scores]:
    """The letters, and how readily a gap may follow each. Clerks run words together, and leave a gap after Mc."""
    parts = [part for word in words for part in ([word[:2], word[2:]] if word[:2] == "mc" else [word]) if part]
    return encode("".join(parts)), np.array([gap for part in parts for gap in [*[STRAY_GAP] * (len(part) - 1), 1.0]])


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

    @classmethod
    def of(cls, cells: Sequence[Bytes]) -> "Packed":
        return cls(np.concatenate(cells), np.cumsum([0, *map(len, cells)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def scores(self, pattern: Pattern) -> Scores:
        """`score` as if the pattern could stand anywhere, and as if it came first."""
        return _forward(self.data, self.offsets, *_spelled(pattern.words), pattern.last, pattern.unfinished)

    def score(self, pattern: Pattern) -> Scores:
        """For each cell, the network's probability of `pattern`, over the fit of each word that it covers."""
        return self.scores(pattern)[int(pattern.first)]
