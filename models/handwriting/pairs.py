"""The letter pairs that a cell probably holds, which both its vector and the index of typed search are made from.

A pair is numbered FIRST_MARK * first + second. Gaps, marks and the ends of the cell all count as SPACE.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fonds.models.handwriting.alphabet import FIRST_MARK, SPACE
from fonds.models.handwriting.frames import FIT, NEW_FRAME, PROBABILITY, STRAY_GAP, Bytes, log_fit

PAIRS = FIRST_MARK**2
_NEGLIGIBLE = 3e-4

Tally = tuple[NDArray[np.float32], NDArray[np.int32]]  # each pair's expected count, and a list of those that have one


@njit(cache=True)
def new_tally() -> Tally:
    return np.zeros(PAIRS, np.float32), np.empty(PAIRS, np.int32)


@njit(cache=True)
def new_state() -> NDArray[np.float32]:
    """For each class: is it the latest written, was it showing in the frame before, and is it showing now?"""
    return np.zeros((3, FIRST_MARK + 2), np.float32)


@njit(cache=True, nogil=True, fastmath=True)
def count_word(
    data: Bytes, at: int, end: int, opening: bool, state: NDArray[np.float32], tally: Tally
) -> tuple[int, int, float, float]:
    """Tally the pairs from `at` up to the next word's mark. The caller sets the counts back to 0.

    Returns where it stopped, which is past `end` after the last word; how many pairs it listed; how many it
    expects in all; and the word's ln fit.
    """
    counts, listed = tally
    last, before, now = state[0], state[1], state[2]
    if opening:
        state[:] = 0
        last[SPACE] = 1
    size, expected, fit, first = 0, 0.0, 0.0, at
    while at <= end:
        now[:], stop = 0, at
        while stop < end and (stop == at or data[stop] < NEW_FRAME):
            character = data[stop] & FIT
            if character == FIT:
                if at > first:
                    return at, size, expected, fit
                fit, stop = log_fit(data, stop), stop + 2
            elif character:
                now[character if character < FIRST_MARK else SPACE] += PROBABILITY[data[stop + 1]]
            stop += 2
        if at == end:  # the end of the cell ends a word
            now[SPACE], before[SPACE], stop = 1, 0, end + 1
        at, begun = stop, np.float32(0)
        for letter in range(len(now)):
            before[letter] = now[letter] * (np.float32(1) - before[letter])  # for the moment: does it begin here?
            begun += before[letter]
        for letter in range(SPACE, FIRST_MARK):
            if before[letter] > _NEGLIGIBLE:
                bar = np.float32(_NEGLIGIBLE) / before[letter]
                for previous in range(SPACE + (letter == SPACE), FIRST_MARK):
                    if last[previous] > bar:
                        pair, count = FIRST_MARK * previous + letter, last[previous] * before[letter]
                        listed[size] = pair
                        size += counts[pair] == 0
                        counts[pair] += count
                        expected += count
        staying = np.float32(max(0.0, 1 - begun + STRAY_GAP * before[SPACE]))
        for letter in range(len(now)):
            last[letter], before[letter] = last[letter] * staying + before[letter], now[letter]
        last[SPACE] = min(last[SPACE], 1)
    return at, size, expected, fit
