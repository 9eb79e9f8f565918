"""Products of vectors, for one query and for a whole archive."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def dot(rows: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """`others @ rows.T`, for a vector or a matrix of `others`. BLAS would wake its threads, which costs more."""
    return np.einsum("ij,...j->...i", rows, others)


def chunks(count: int) -> list[slice]:
    """A large archive's vectors are widened to floats a few at a time."""
    return [slice(start, start + 10_000) for start in range(0, count, 10_000)]
