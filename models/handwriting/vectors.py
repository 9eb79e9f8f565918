"""A cell's vector: the letter pairs that it probably holds, folded into 64 bytes.

It is made from the packed probabilities alone, so cells that say the same lie close whoever wrote them.
"""

import hashlib

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fonds.models.handwriting.alphabet import BLANK, FIRST_MARK, SPACE
from fonds.models.handwriting.frames import Bytes, Packed
from fonds.models.handwriting.pairs import PAIRS, count_word, new_state, new_tally

DIMENSIONS = 64
Vectors = NDArray[np.int8]
# A direction for each pair of classes. It comes from a hash so that no library's random numbers can change it.
_BITS = np.unpackbits(np.frombuffer(hashlib.shake_128(b"fonds").digest(PAIRS * DIMENSIONS // 8), np.uint8))
_SIGNS = (2.0 * _BITS - 1).astype(np.float32).reshape(FIRST_MARK, FIRST_MARK, DIMENSIONS)
# A pair's second letter counts on its own as well.
_DIRECTIONS = (_SIGNS + _SIGNS[BLANK] * (np.arange(FIRST_MARK) != SPACE)[:, None]).reshape(PAIRS, DIMENSIONS)


@njit(cache=True, nogil=True, fastmath=True)
def _vectors(data: Bytes, offsets: NDArray[np.int64], directions: NDArray[np.float32]) -> Vectors:
    vectors = np.empty((len(offsets) - 1, DIMENSIONS), np.int8)
    total = np.empty(DIMENSIONS, np.float32)
    state = new_state()
    (counts, listed) = new_tally()
    for cell in range(len(vectors)):
        total[:], at, end = 0, offsets[cell], offsets[cell + 1]
        while at <= end:
            at, size, _, _ = count_word(data, at, end, at == offsets[cell], state, (counts, listed))
            for pair in listed[:size]:
                count, direction, counts[pair] = counts[pair], directions[pair], 0
                for n in range(DIMENSIONS if count > 0.01 else 0):
                    total[n] += count * direction[n]
        scale = 256 / (np.sqrt((total * total).sum()) + 1e-6)
        for n in range(DIMENSIONS):
            vectors[cell, n] = min(127, max(-127, round(total[n] * scale)))
    return vectors


def vectors_of(packed: Packed, holds: str = "name") -> Vectors:
    """Other columns say far fewer things than one of names, and half the bytes tell those apart."""
    vectors = _vectors(packed.data, packed.offsets, _DIRECTIONS)
    return vectors if holds == "name" else vectors[:, : DIMENSIONS // 2].copy()
