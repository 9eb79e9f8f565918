"""The two trees that the census paper compares its index with."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial import KDTree

from fonds.models import arrays
from fonds.models.indices.base import Shortlisting
from fonds.models.indices.references import Matrix
from fonds.models.types import Floats, Mask, Places
from fonds.settings import IndexSettings

_TREE = 10_000  # vectors in one tree: complete linkage holds the distance of every pair
_CLUSTER = 100  # vectors that are few enough to compare one by one


class KdTreeIndex(Shortlisting):
    """SciPy saves its tree only by pickling, so the vectors are saved and the tree is grown again on loading."""

    def __init__(self, vectors: Matrix, settings: IndexSettings) -> None:
        super().__init__(vectors, settings)
        self._tree = KDTree(vectors)

    @classmethod
    def build(cls, vectors: Matrix, quantizer: Floats, settings: IndexSettings) -> Self:
        return cls(vectors, settings)

    @classmethod
    def merge(cls, parts: Sequence[Self], quantizer: Floats) -> Self:
        return cls(np.concatenate([part.vectors for part in parts]), parts[0].settings)

    @classmethod
    def _restored(cls, vectors: Matrix, structure: Mapping[str, pa.Array], settings: IndexSettings) -> Self:
        return cls(vectors, settings)

    def _candidates(self, vector: Floats, count: int, allowed: Mask | None) -> Places:
        return np.atleast_1d(self._tree.query(vector, self._widened(count, allowed))[1])


class ClusterTreeIndex(Shortlisting):
    """Complete-linkage dendrograms. A query goes down each towards the nearer mean, until a cluster is small."""

    def __init__(self, vectors: Matrix, forest: dict[str, NDArray[Any]], settings: IndexSettings) -> None:
        """`leaves` lists the vectors so that a node is a span of it. A node's children are `left` and the next node."""
        super().__init__(vectors, settings)
        self._forest = forest

    @classmethod
    def _tree(cls, vectors: Matrix, settings: IndexSettings) -> Self:
        count = len(vectors)
        links = hierarchy.linkage(vectors, "complete") if count > _CLUSTER else np.zeros((0, 4))
        leaves = hierarchy.leaves_list(links) if len(links) else np.arange(count)
        sizes = np.append(np.ones(count, int), links[:, 3].astype(int))
        nodes, lefts = [(2 * count - 2, 0, count)], []
        for node, start, stop in nodes:  # it grows as nodes are split
            lefts.append(len(nodes) if stop - start > _CLUSTER else -1)
            if lefts[-1] > 0:
                left, right = links[node - count, :2].astype(int)
                nodes += [(left, start, start + sizes[left]), (right, start + sizes[left], stop)]
        spans = np.array(nodes)[:, 1:]
        sums = np.cumsum(np.pad(vectors[leaves], ((1, 0), (0, 0))), 0, np.float64)
        means = ((sums[spans[:, 1]] - sums[spans[:, 0]]) / np.diff(spans).clip(1)).astype(np.float32)
        forest = {"leaves": leaves, "spans": spans, "means": means, "left": np.array(lefts), "roots": np.array([0])}
        return cls(vectors, forest, settings)

    @classmethod
    def build(cls, vectors: Matrix, quantizer: Floats, settings: IndexSettings) -> Self:
        shares = np.array_split(vectors, max(1, -(-len(vectors) // _TREE)))
        return cls.merge([cls._tree(share, settings) for share in shares], quantizer)

    @classmethod
    def merge(cls, parts: Sequence[Self], quantizer: Floats) -> Self:
        moved, vectors, nodes = [], 0, 0
        for part in parts:
            own = part._forest
            moved.append(
                {name: own[name] + vectors for name in ("leaves", "spans")}
                | {"means": own["means"], "roots": own["roots"] + nodes}
                | {"left": np.where(own["left"] < 0, -1, own["left"] + nodes)}
            )
            vectors = vectors + len(part.vectors)
            nodes = nodes + len(own["left"])
        forest = {name: np.concatenate([each[name] for each in moved]) for name in moved[0]}
        return cls(np.concatenate([part.vectors for part in parts]), forest, parts[0].settings)

    def _structure(self) -> dict[str, NDArray[Any]]:
        return self._forest

    @classmethod
    def _restored(cls, vectors: Matrix, structure: Mapping[str, pa.Array], settings: IndexSettings) -> Self:
        return cls(vectors, {name: arrays.numbers(a) for name, a in structure.items() if name != "vectors"}, settings)

    def _candidates(self, vector: Floats, count: int, allowed: Mask | None) -> Places:
        leaves, spans, means, left, roots = (self._forest[n] for n in ("leaves", "spans", "means", "left", "roots"))
        least, found = self._widened(count, allowed), []
        for node in roots.tolist():
            while (first := left[node]) > 0:
                child = first + ((means[first : first + 2] - vector) ** 2).sum(1).argmin()
                if spans[child, 1] - spans[child, 0] < least:
                    break
                node = child
            found.append(leaves[slice(*spans[node])])
        return np.concatenate(found)
