"""FAISS: inverted lists around k-means centres, mapped from disk, and exact search for small sets."""

import math
from collections.abc import Sequence
from typing import Self

import faiss
import numpy as np
from faiss.contrib.inspect_tools import get_invlist
from faiss.contrib.ivf_tools import add_preassigned

from fonds.models import device
from fonds.models.indices.base import Index, Near
from fonds.models.indices.references import Matrix, choose_references, nearest_references
from fonds.models.types import Floats, Mask
from fonds.settings import IndexSettings

_BYTES = faiss.ScalarQuantizer.QT_8bit_direct_signed  # stores int8 vectors as they are
_ADDED = 2**16  # vectors converted to floats at a time
_LEAST_PER_LIST = 8  # with fewer, the centres would outweigh the vectors
_MOST_LISTS = 2048
_LEAST_SCANNED = 640_000  # numbers, of all the vectors that a search compares


def _flat(width: int, dtype: np.dtype) -> faiss.Index:
    return faiss.IndexScalarQuantizer(width, _BYTES) if dtype == np.int8 else faiss.IndexFlatL2(width)


def _lists(centres: Floats, dtype: np.dtype) -> faiss.Index:
    count, width = centres.shape
    (coarse := faiss.IndexFlatL2(width)).add(centres)
    if dtype == np.int8:
        index = faiss.IndexIVFScalarQuantizer(coarse, width, count, _BYTES, faiss.METRIC_L2, False)
    else:
        index = faiss.IndexIVFFlat(coarse, width, count)
    index.is_trained = True
    return index


def _assigned(vectors: Floats, centres: Floats) -> Matrix:
    gpu = device.chosen()
    if gpu and gpu.startswith("cuda:") and faiss.get_num_gpus():  # faiss-gpu is installed
        return faiss.knn_gpu(faiss.StandardGpuResources(), vectors, centres, 1, device=int(gpu[5:]))[1][:, 0]
    return nearest_references(vectors, centres, 1)[:, 0]


def _add(index: faiss.Index, vectors: Matrix, centres: Floats) -> None:
    for start in range(0, len(vectors), _ADDED):
        some = vectors[start : start + _ADDED].astype(np.float32)
        if isinstance(index, faiss.IndexIVF):
            add_preassigned(index, some, _assigned(some, centres).astype(np.int64))
        else:
            index.add(some)


class FaissIndex(Index):
    def __init__(self, index: faiss.Index, settings: IndexSettings) -> None:
        self._index = index
        self._settings = settings
        self._has_lists = isinstance(index, faiss.IndexIVF)
        self._dtype = np.dtype(np.int8 if index.code_size == index.d else np.float32)

    @classmethod
    def train(cls, sample: Matrix, total: int, settings: IndexSettings, seed: int = 0) -> Floats:
        return choose_references(sample, min(_MOST_LISTS, round(2 * math.sqrt(total))), "k-means", seed)

    @classmethod
    def build(cls, vectors: Matrix, quantizer: Floats, settings: IndexSettings) -> Self:
        listed = 0 < _LEAST_PER_LIST * len(quantizer) <= len(vectors)
        index = _lists(quantizer, vectors.dtype) if listed else _flat(vectors.shape[1], vectors.dtype)
        _add(index, vectors, quantizer)
        return cls(index, settings)

    def _vectors(self) -> Matrix:
        """Of an index with no lists."""
        return self._index.reconstruct_n(0, self._index.ntotal).astype(self._dtype)

    @classmethod
    def merge(cls, parts: Sequence[Self], quantizer: Floats) -> Self:
        settings = parts[0]._settings
        if not any(part._has_lists for part in parts):
            return cls.build(np.concatenate([part._vectors() for part in parts]), quantizer, settings)
        merged = _lists(quantizer, parts[0]._dtype)
        for part in parts:
            if part._has_lists:
                for number in range(merged.nlist):
                    places, codes = get_invlist(part._index.invlists, number)
                    places += merged.ntotal
                    merged.invlists.add_entries(number, len(places), faiss.swig_ptr(places), faiss.swig_ptr(codes))
                merged.ntotal += part._index.ntotal
            else:
                _add(merged, part._vectors(), quantizer)
        return cls(merged, settings)

    @classmethod
    def load(cls, path: str, settings: IndexSettings) -> Self:
        return cls(faiss.read_index(path, faiss.IO_FLAG_MMAP_IFC), settings)

    def to_bytes(self) -> memoryview:
        return memoryview(faiss.serialize_index(self._index))

    def nearest(self, vector: Matrix, count: int, allowed: Mask | None = None) -> Near:
        total = self._index.ntotal
        bits = None if allowed is None else np.packbits(allowed, bitorder="little")
        pool, selector = (total, None) if allowed is None else (np.count_nonzero(allowed), faiss.IDSelectorBitmap(bits))
        count = int(min(count, pool))
        if not count:
            return np.zeros(0, np.intp), np.zeros(0, np.float32)
        # The fewer vectors are allowed, the more lists it takes to meet as many. A narrow filter reads them all.
        for share in (max(self._settings.probed * total, _LEAST_SCANNED / self._index.d, 8 * count) / pool, 1):
            options = faiss.SearchParameters(sel=selector)
            if self._has_lists:
                options = faiss.SearchParametersIVF(sel=selector, nprobe=math.ceil(min(1, share) * self._index.nlist))
            (distances,), (places,) = self._index.search(vector[None].astype(np.float32), count, params=options)
            if places[-1] >= 0:
                break
        return places, distances


class ExactIndex(FaissIndex):
    """FAISS with no quantizer: every vector is compared."""

    @classmethod
    def train(cls, sample: Matrix, total: int, settings: IndexSettings, seed: int = 0) -> Floats:
        return np.zeros((0, sample.shape[1]), np.float32)
