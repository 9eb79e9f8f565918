"""The census paper's search: the nearest ink profiles to an example, or to typed text drawn in cursive."""

import numpy as np
import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.arrays import matrix_of
from fonds.models.handwriting.profile import Profile
from fonds.search.cells import Scored, Scorer
from fonds.search.columns import Column, Places
from fonds.search.examples import locate_cell
from fonds.search.view import View, per_release


@per_release
def _profiles(view: View, name: str, holds: str) -> Profile:
    theirs = view.readable & (pc.field("column") == name) & (pc.field("holds") == holds)
    profiles = view.read("cells", ["cell_id", "profile"], theirs).sort_by("cell_id")["profile"]
    if profiles.null_count:
        raise BadInputError('These sheets have no ink profiles. Ingest them again with the setting method = "profile".')
    return matrix_of(profiles, np.float32)


def by_profile(view: View, profile: Profile, without: int | None = None) -> Scorer:
    """The method has no probabilities of its own: it gives each cell its share of the closeness."""

    def score(candidates: list[tuple[Column, Places]]) -> list[Scored]:
        candidates = [(column, cells[column.ids[cells] != without]) for column, cells in candidates]
        distances = (((_profiles(view, c.name, c.holds)[cells] - profile) ** 2).sum(1) for c, cells in candidates)
        closeness = [1 / (distance.astype(np.float64) + 1e-3) for distance in distances]
        total = sum(map(np.sum, closeness))
        return [Scored(*candidate, close / total) for candidate, close in zip(candidates, closeness, strict=True)]

    return score


def by_profile_of_cell(view: View, cell_id: int) -> Scorer:
    column, at = locate_cell(view, cell_id)
    return by_profile(view, _profiles(view, column.name, column.holds)[at], cell_id)
