"""The contract of a vector index. To add one, write its class and name it in `registry.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fonds.models import arrays
from fonds.models.indices.references import Matrix
from fonds.models.types import Floats, Mask, Places
from fonds.settings import IndexSettings

Near = tuple[Places, Floats]  # vectors by their place in the index, and their squared distances
_SCANNED = 2**16  # vectors compared at a time
_NARROW = 2000  # a filter that allows no more is searched exactly


class Index(ABC):
    """Vectors are known by their place, counted from 0 in the order they were given."""

    @classmethod
    def train(cls, sample: Matrix, total: int, settings: IndexSettings, seed: int = 0) -> Floats:
        """The quantizer for `total` vectors like `sample`: the references that indices must share to be merged."""
        return np.zeros((0, sample.shape[1]), np.float32)

    @classmethod
    @abstractmethod
    def build(cls, vectors: Matrix, quantizer: Floats, settings: IndexSettings) -> Self: ...

    @classmethod
    @abstractmethod
    def merge(cls, parts: Sequence[Self], quantizer: Floats) -> Self:
        """One index of the parts' vectors, part after part. All were built with `quantizer`, and stay as they are."""

    @classmethod
    @abstractmethod
    def load(cls, path: str, settings: IndexSettings) -> Self:
        """Map a file that holds `to_bytes()`."""

    @abstractmethod
    def to_bytes(self) -> memoryview: ...

    @abstractmethod
    def nearest(self, vector: Matrix, count: int, allowed: Mask | None = None) -> Near:
        """`count` of the `allowed` vectors, or all if they are fewer, with those that it deems nearest first."""


class Shortlisting(Index):
    """An index that keeps its vectors beside a structure that only proposes candidates."""

    rescoring = True

    def __init__(self, vectors: Matrix, settings: IndexSettings) -> None:
        self.vectors, self.settings = vectors, settings

    @abstractmethod
    def _candidates(self, vector: Floats, count: int, allowed: Mask | None) -> Places:
        """The likeliest first. They need not all be allowed."""

    def _structure(self) -> dict[str, NDArray[Any]]:
        return {}

    @classmethod
    @abstractmethod
    def _restored(cls, vectors: Matrix, structure: Mapping[str, pa.Array], settings: IndexSettings) -> Self: ...

    @classmethod
    def load(cls, path: str, settings: IndexSettings) -> Self:
        saved = arrays.Mapped(path)
        return cls._restored(arrays.numbers(saved["vectors"]), saved, settings)

    def to_bytes(self) -> memoryview:
        return arrays.to_bytes({"vectors": self.vectors} | self._structure())

    def _measured(self, vector: Floats, places: Places, count: int, *, by_distance: bool) -> Near:
        places = places if by_distance else places[:count]
        steps = (self.vectors[places[start : start + _SCANNED]] - vector for start in range(0, len(places), _SCANNED))
        distances = np.concatenate([np.zeros(0, np.float32), *(np.einsum("ij,ij->i", step, step) for step in steps)])
        order = np.argsort(distances, kind="stable")[:count] if by_distance else slice(None)
        return places[order], distances[order]

    def nearest(self, vector: Matrix, count: int, allowed: Mask | None = None) -> Near:
        vector = vector.astype(np.float32)
        pool = len(self.vectors) if allowed is None else np.count_nonzero(allowed)
        if count < pool and (allowed is None or pool > _NARROW):
            found = self._candidates(vector, count, allowed)
            if len(found := found if allowed is None else found[allowed[found]]) >= count:
                return self._measured(vector, found, count, by_distance=self.rescoring)
        every = np.arange(pool) if allowed is None else np.flatnonzero(allowed)
        return self._measured(vector, every, count, by_distance=True)

    def _widened(self, count: int, allowed: Mask | None) -> int:
        """How many candidates should hold `count` that are allowed."""
        return count if allowed is None else min(len(allowed), 2 * count * len(allowed) // int(allowed.sum()))
