"""Reference vectors: choosing them, and finding each vector's nearest. With a GPU this needs torch alone."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fonds.models import device
from fonds.models.types import Floats

Matrix = NDArray[Any]  # a vector in each row, int8 or float32
Choice = Literal["sampled", "random", "diagonal", "k-means"]

_DISTANCES = 2**24  # worked out at a time
_ROUNDS = 10


def _nearest_on(gpu: str, vectors: Matrix, references: Floats, count: int) -> NDArray[np.int64]:
    import torch

    these, those = (torch.tensor(matrix, device=gpu).float() for matrix in (vectors, references))
    distances = torch.addmm((those**2).sum(1), these, those.T, alpha=-2)
    return distances.topk(count, largest=False).indices.cpu().numpy()


def _nearest(vectors: Matrix, references: Floats, count: int) -> NDArray[np.int64]:
    if gpu := device.chosen():
        return _nearest_on(gpu, vectors, references, count)
    import faiss

    return faiss.knn(vectors.astype(np.float32), references, count)[1]


def nearest_references(vectors: Matrix, references: Floats, count: int) -> NDArray[np.int32]:
    """For each vector, the numbers of its `count` nearest references, nearest first."""
    found = np.empty((len(vectors), count), np.int32)
    step = max(1, _DISTANCES // max(256, len(references)))
    for start in range(0, len(vectors), step):
        found[start : start + step] = _nearest(vectors[start : start + step], references, count)
    return found


def _k_means(sample: Floats, centres: Floats, rng: np.random.Generator) -> Floats:
    for _ in range(_ROUNDS):
        nearest = nearest_references(sample, centres, 1)[:, 0]
        sizes = np.bincount(nearest, minlength=len(centres))
        sums = np.stack([np.bincount(nearest, column, len(centres)) for column in sample.T], 1)
        centres = (sums / np.maximum(sizes, 1)[:, None]).astype(np.float32)
        centres[sizes == 0] = sample[rng.integers(len(sample), size=np.count_nonzero(sizes == 0))]
    return centres


def choose_references(sample: Matrix, count: int, choice: Choice, seed: int = 0) -> Floats:
    """`random` and `diagonal` lie in the box around `sample`. The other two give no more than `sample` has."""
    rng = np.random.default_rng(seed)
    sample = sample.astype(np.float32)
    if choice == "random":
        return rng.uniform(sample.min(0), sample.max(0), (count, sample.shape[1])).astype(np.float32)
    if choice == "diagonal":
        return np.linspace(sample.min(0), sample.max(0), count, dtype=np.float32)
    sampled = sample[rng.permutation(len(sample))[:count]]
    return sampled if choice == "sampled" else _k_means(sample, sampled, rng)
