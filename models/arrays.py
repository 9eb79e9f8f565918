"""Between Arrow and NumPy without copies, and named arrays in one file that is mapped and never unpickled."""

import os
import tempfile
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

_LARGE = 2**24  # bytes


def _flat(array: pa.Array | NDArray[Any]) -> pa.Array:
    if not isinstance(array, np.ndarray):
        return array
    values = pa.array(array.ravel())
    return values if array.ndim == 1 else pa.FixedSizeListArray.from_arrays(values, array.shape[1])


def to_bytes(arrays: Mapping[str, pa.Array | NDArray[Any]]) -> memoryview:
    row = pa.record_batch({name: pa.LargeListArray.from_arrays([0, len(a)], _flat(a)) for name, a in arrays.items()})
    # Through a file, so that the arrays and their bytes need not be in memory together.
    with tempfile.NamedTemporaryFile() as scratch:
        with pa.ipc.new_file(scratch.name, row.schema) as writer:
            writer.write_batch(row)
        with pa.memory_map(scratch.name) as file:
            return memoryview(file.read_buffer())


class Mapped(dict[str, pa.Array]):
    """The arrays of a file. Only the pages that are used get read."""

    def __init__(self, path: str) -> None:
        with pa.memory_map(path) as file:
            whole = file.read_buffer()
        row = pa.ipc.open_file(whole).get_batch(0)
        super().__init__(zip(row.schema.names, (column.values for column in row.columns), strict=True))
        self._path, self._whole = path, whole

    def take(self, values: pa.BinaryArray, places: NDArray[np.intp]) -> pa.BinaryArray:
        """A few values of a large array are read from the file. Mapping them would bring in megabytes around each."""
        if self._whole.size < _LARGE or len(places) > len(values) // 16 or not os.path.exists(self._path):
            return values.take(places)
        _, offsets, data = values.buffers()
        bounds = np.frombuffer(offsets, np.int32)[values.offset + np.add.outer(places, [0, 1])].astype(np.int64)
        starts = (bounds[:, 0] + (data.address - self._whole.address)).tolist()
        sizes = (bounds[:, 1] - bounds[:, 0]).tolist()
        with open(self._path, "rb", buffering=0) as file:
            return pa.array(map(partial(os.pread, file.fileno()), sizes, starts), pa.binary(), size=len(places))


def numbers(array: pa.Array) -> NDArray[Any]:
    """The vector or matrix that `array` was made from."""
    if pa.types.is_fixed_size_list(array.type):
        return array.flatten().to_numpy().reshape(len(array), array.type.list_size)
    return array.to_numpy()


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
