"""An embedding for each box, such that an edge's embedding lies nearest to that of its own box."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.encoder import Embeddings
from fonds.models.boxes.products import dot
from fonds.models.boxes.terms import Floats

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
        centre = weights @ edges / weights.sum()
        centred, sizes = (edges - centre).astype(np.float32), np.bincount(category, weights, count)
        targets = csr_array(
            (weights / np.sqrt(sizes / 5 + 0.3)[category], (category, np.arange(len(edges)))), (count, len(edges))
        )
        spread = (centred.T * weights) @ centred + _STIFFNESS * np.eye(len(centre))
        vectors = (_SHARPNESS * np.linalg.solve(spread, (targets @ centred).T).T).astype(np.float32, order="C")
        return cls(vectors, -vectors @ centre.astype(np.float32))

    def scores(self, edges: Floats, categories: NDArray[np.integer] | slice = slice(None)) -> Floats:
        """Their softmax is the probability of each."""
        return dot(self.vectors[categories], edges) + self.biases[categories]
