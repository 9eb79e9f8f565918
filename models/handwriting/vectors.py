"""A cell's vector: the letter pairs that it probably holds, folded into 64 bytes.

It is made from the packed probabilities alone, so cells that say the same lie close whoever wrote them.
"""

import hashlib

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fonds.models.handwriting.alphabet import BLANK, FIRST_MARK, SPACE
from fonds.models.handwriting.frames import FIT, NEW_FRAME, PROBABILITY, Bytes

DIMENSIONS = 64
Vectors = NDArray[np.int8]
# A direction for each pair of classes. It comes from a hash so that no library's random numbers can change it.
_BITS = np.unpackbits(np.frombuffer(hashlib.shake_128(b"fonds").digest(FIRST_MARK**2 * DIMENSIONS // 8), np.uint8))
_DIRECTIONS = (2.0 * _BITS - 1).astype(np.float32).reshape(FIRST_MARK, FIRST_MARK, DIMENSIONS)


@njit(cache=True, fastmath=True)
def _add_pairs(packed: Bytes, directions: NDArray[np.float32], total: NDArray[np.float32]) -> None:
    state = np.zeros((3, FIRST_MARK))
    last, before, now = state[0], state[1], state[2]  # for each class: is it the latest written, and is it showing?
    last[SPACE] = 1
    for at in range(0, len(packed) + 4, 2):
        if at >= len(packed) or (at > 0 and packed[at] >= NEW_FRAME):
            if at > len(packed):  # the end of the cell ends a word
                now[SPACE] = 1
            begun = 0.0
            for letter in range(SPACE, FIRST_MARK):
                fresh = now[letter] * (1 - before[letter])
                begun += fresh
                for previous in range(SPACE, FIRST_MARK if fresh > 0.02 else 0):
                    if last[previous] > 0.02 and not letter == previous == SPACE:
                        for n in range(DIMENSIONS):
                            pair, alone = directions[previous, letter, n], directions[BLANK, letter, n]
                            total[n] += fresh * last[previous] * (pair + alone * (letter != SPACE))
            for letter in range(SPACE, FIRST_MARK):
                last[letter] = last[letter] * max(0.0, 1 - begun) + now[letter] * (1 - before[letter])
                before[letter], now[letter] = now[letter], 0
        if at < len(packed) and packed[at] & FIT != FIT:
            now[packed[at] & FIT if packed[at] & FIT < FIRST_MARK else SPACE] += PROBABILITY[packed[at + 1]]


def vector_of(packed: Bytes) -> Vectors:
    _add_pairs(packed, _DIRECTIONS, total := np.zeros(DIMENSIONS, np.float32))
    return np.rint(total * (256 / (np.sqrt(total @ total) + 1e-6))).clip(-127, 127).astype(np.int8)
