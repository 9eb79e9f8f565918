"""A FAISS index of int8 vectors: exact until there are enough to train a quantizer, inverted lists after."""

import math

import faiss
import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
QUANTIZE_FROM = 50_000
_BYTES = faiss.ScalarQuantizer.QT_8bit_direct_signed  # stores the vectors as they are
_PROBED = 0.06  # the share of the lists that a search reads


class FaissIndex:
    def __init__(self, index: faiss.Index) -> None:
        self._index = index

    @classmethod
    def build(cls, ids: Ids, vectors: NDArray[np.int8], teachable: NDArray[np.bool_]) -> "FaissIndex":
        """Only the `teachable` vectors may shape the quantizer."""
        width, lessons = vectors.shape[1], np.flatnonzero(teachable)
        if len(lessons) < QUANTIZE_FROM:
            index = faiss.IndexIDMap(faiss.IndexScalarQuantizer(width, _BYTES, faiss.METRIC_L2))
        else:
            lists = round(math.sqrt(len(ids)))
            index = faiss.IndexIVFScalarQuantizer(
                faiss.IndexFlatL2(width), width, lists, _BYTES, faiss.METRIC_L2, False
            )
            index.train(vectors[lessons[:: max(1, len(lessons) // (64 * lists))]].astype(np.float32))
        for start in range(0, len(ids), 100_000):
            index.add_with_ids(vectors[start : start + 100_000].astype(np.float32), ids[start : start + 100_000])
        return cls(index)

    @classmethod
    def from_bytes(cls, data: bytes) -> "FaissIndex":
        return cls(faiss.deserialize_index(np.frombuffer(data, np.uint8)))

    def to_bytes(self) -> bytes:
        return bytes(faiss.serialize_index(self._index))

    @property
    def quantizer(self) -> str:
        return f"ivf-{self._index.nlist}" if isinstance(self._index, faiss.IndexIVF) else "exact"

    def nearest(self, vector: NDArray[np.int8], count: int, allowed: Ids | None = None) -> Ids:
        """The ids of up to `count` vectors, nearest first, from among `allowed` if that is given."""
        selector = None if allowed is None else faiss.IDSelectorBatch(allowed)
        options = faiss.SearchParameters(sel=selector)
        if isinstance(self._index, faiss.IndexIVF):
            # The fewer vectors are allowed, the more lists it takes to find enough of them.
            pool = self._index.ntotal if allowed is None else max(1, len(allowed))
            share = min(1, max(_PROBED * self._index.ntotal, 8 * count) / pool)
            options = faiss.SearchParametersIVF(sel=selector, nprobe=math.ceil(share * self._index.nlist))
        _, found = self._index.search(
            vector[None].astype(np.float32), max(1, min(count, self._index.ntotal)), params=options
        )
        return found[0][found[0] >= 0]
