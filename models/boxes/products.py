"""Products for one query. BLAS would wake its threads for each, which costs more than they do on a busy machine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def dot(rows: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    """`others @ rows.T`, for a vector or a matrix of `others`."""
    return np.einsum("ij,...j->...i", rows, others)
