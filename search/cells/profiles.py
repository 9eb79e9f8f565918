"""The census paper's search: the nearest ink profiles to an example, or to typed text drawn in cursive."""

import numpy as np

from fonds.models.types import Floats
from fonds.search.cells.hits import Scored, Scorer
from fonds.search.sheets.pools import Pool


def by_profile(profile: Floats, limit: int, without: int | None = None) -> Scorer:
    """The method has no probabilities of its own: it gives each of the nearest cells its share of the closeness."""

    def score(pools: list[Pool]) -> list[Scored]:
        found = [pool.nearest("profile", profile, limit) for pool in pools]
        closeness = [(cells.ids != without) / (distances.astype(np.float64) + 1e-3) for cells, distances in found]
        total = sum(map(np.sum, closeness)) or 1
        return [Scored(cells, close / total, without) for (cells, _), close in zip(found, closeness, strict=True)]

    return score
