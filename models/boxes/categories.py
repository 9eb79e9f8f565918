"""An embedding for each box, such that an edge's embedding lies nearest to that of its own box."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.encoder import Embeddings
from fonds.models.boxes.products import chunks, dot
from fonds.models.types import Floats

LABEL_WEIGHT = 0.3  # a folder's label is not written as documents are
_STIFFNESS, _SHARPNESS = 1.5, 35


@dataclass(frozen=True)
class Categories:
    vectors: Floats  # category x dimension
    biases: Floats

    @classmethod
    def solved(
        cls, edges: Embeddings, category: NDArray[np.integer], is_label: NDArray[np.bool_], count: int
    ) -> "Categories":
        """By ridge regression. It needs no training, and boxes with like contents come out near one another."""
        from scipy.sparse import csr_array

        weights = np.where(is_label, LABEL_WEIGHT, 1).astype(np.float32)
        weights /= np.sqrt(np.maximum(np.bincount(category, weights) / 10, 1))[category]  # a full box must not rule
        pieces = chunks(len(edges))
        sizes = np.bincount(category, weights, count)
        centre = np.sum([weights[some] @ edges[some] for some in pieces], 0) / weights.sum()
        shares = (weights / np.sqrt(sizes / 5 + 0.3)[category]).astype(np.float32)
        spread = _STIFFNESS * np.eye(len(centre))
        targets = np.zeros((count, len(centre)), np.float32)
        for some in pieces:
            centred = (edges[some] - centre).astype(np.float32)
            (own, places) = np.unique(category[some], return_inverse=True)
            spread += (centred.T * weights[some]) @ centred
            targets[own] += csr_array((shares[some], (places, np.arange(len(places))))) @ centred
        vectors = (_SHARPNESS * np.linalg.solve(spread, targets.T).T).astype(np.float32, order="C")
        return cls(vectors, -vectors @ centre.astype(np.float32))

    def scores(self, edges: Floats, categories: NDArray[np.integer] | slice = slice(None)) -> Floats:
        """Their softmax is the probability of each."""
        return dot(self.vectors[categories], edges) + self.biases[categories]
