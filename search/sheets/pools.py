"""A column's cells within a search's scope, and the shortlists that are drawn from them."""

from functools import cached_property

import numpy as np

from fonds.models.handwriting.frames import Scores
from fonds.models.indices.postings import Entries, highest
from fonds.models.indices.references import Matrix
from fonds.models.indices.text_index import SURE
from fonds.models.types import Floats, Mask, Places
from fonds.search.feedback.nudges import vouched_for
from fonds.search.sheets.columns import Column, Words, columns_of
from fonds.search.sheets.scope import Scope, weights_of
from fonds.search.sheets.scoring import Cells
from fonds.search.view import View, per_release

_NEAREST = 200  # vectors, at least


def shortlist_size(view: View, limit: int, population: int) -> int:
    """How many to score exactly. Where that is not far short of all, it is all."""
    size = max(view.settings.shortlist, 4 * limit)
    return population if population <= 4 * size else size


def best_of(scores: Entries, count: int, allowed: Mask | None) -> Places:
    """`count` allowed places, in their own order: those with the highest scores, and then any."""
    found = highest(scores, count, allowed)
    if len(found) < count:
        rest = np.arange(min(len(scores), 2 * count)) if allowed is None else np.flatnonzero(allowed)[: 2 * count]
        found = np.append(found, rest[~np.isin(rest, found)])[:count]
    return np.sort(found)


class Pool:
    def __init__(self, column: Column, weights: Scores) -> None:
        weights = np.append(weights, 0)[column.run_sheets]
        self.column = column
        self.size = int(column.run_lengths[weights > 0].sum())
        # Sheets that count alike get a shortlist of their own, or those that may be in a place would crowd out
        # those that are. None stands for all the cells.
        tiers = (weights == weight for weight in np.unique(weights[weights > 0]))
        self._tiers = [None if tier.all() else np.repeat(tier, column.run_lengths) for tier in tiers]

    @cached_property
    def _all(self) -> Cells:
        places = [np.arange(self.size) if tier is None else np.flatnonzero(tier) for tier in self._tiers]
        return Cells(self.column, np.sort(np.concatenate(places)))

    def likely(self, typed: Words, limit: int) -> Cells:
        """The cells that may be among the `limit` likeliest to hold the words."""
        if (count := shortlist_size(self.column.view, limit, self.size)) == self.size:
            return self._all
        if len(typed) == len(self._tiers) == 1:  # where the reader is sure of a word often enough, no other gets in
            scores = self.column.rough((), {typed[0]: 1})
            if np.count_nonzero(scores[found := highest(scores, count, self._tiers[0])] >= SURE) > 2 * limit:
                return self._with_vouched(found, typed)
        scores = self.column.rough(typed)
        return self._with_vouched(np.concatenate([best_of(scores, count, tier) for tier in self._tiers]), typed)

    def _with_vouched(self, places: Places, typed: Words) -> Cells:
        if len(rows := vouched_for(self.column.view, self.column.name, " ".join(typed))):
            more = (found := self.column.find(rows))[found >= 0]
            places = np.concatenate([places, *(more if tier is None else more[tier[more]] for tier in self._tiers)])
        return Cells(self.column, np.unique(places))

    def nearest(self, space: str, vector: Matrix, limit: int) -> tuple[Cells, Floats]:
        """The cells with the nearest vectors, nearest first, and their squared distances."""
        found = (self.column.nearest(space, vector, max(_NEAREST, 2 * limit + 1), tier) for tier in self._tiers)
        places, distances = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(distances, kind="stable")
        return Cells(self.column, places[order]), distances[order]


@per_release
def _whole(view: View, column: Column) -> Pool:
    return Pool(column, weights_of(view, Scope()))


def pools_of(view: View, name: str | None, scope: Scope, weights: Scores) -> list[Pool]:
    """None is empty."""
    pools = (_whole(view, c) if scope == Scope() else Pool(c, weights) for c in columns_of(view, name))
    return [pool for pool in pools if pool.size]
