"""Arrow columns as NumPy arrays, without a copy for each row."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray


def bytes_of(column: pa.ChunkedArray) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """All the bytes of a binary column, and the offsets at which its values start and end."""
    joined = column.cast(pa.large_binary()).combine_chunks()
    _, offsets, data = joined.buffers()
    starts = (
        np.frombuffer(offsets, np.int64, len(joined) + 1, 8 * joined.offset) if len(joined) else np.zeros(1, np.int64)
    )
    return np.frombuffer(data or b"", np.uint8), starts


def matrix_of(column: pa.ChunkedArray, dtype: DTypeLike) -> NDArray[Any]:
    """A binary column whose values are equally long, with a row for each."""
    data, offsets = bytes_of(column)
    return data[offsets[0] : offsets[-1]].view(dtype).reshape(len(column), -1)
