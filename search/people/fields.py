"""The cells of one column for the people who are being scored."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from fonds.models.handwriting.frames import Pattern, Scores
from fonds.models.types import Mask, Places
from fonds.search.people.roll import Written, roll_of
from fonds.search.sheets.scoring import Cells

_LONGEST_FAMILY = 256  # rows that a ditto mark reaches over
_FAINTEST = 0.004  # of what a row passes down to one below, that is still followed


class Field:
    def __init__(self, written: Written, people: Places) -> None:
        """`people` are in order."""
        self.written = written
        self.people = people
        self.roll = roll_of(written.view)
        self._wider: dict[float, Field] = {}

    @cached_property
    def _parts(self) -> list[tuple[Cells, Places]]:
        """Each column's cells, and whose they are."""
        found = ((column, column.find(self.roll.ids[self.people])) for column in self.written.columns)
        return [(Cells(column, at[at >= 0]), np.flatnonzero(at >= 0)) for column, at in found if (at >= 0).any()]

    def gather(self, values: Callable[[Cells], Scores]) -> Scores:
        found = np.zeros(len(self.people))
        for cells, whose in self._parts:
            found[whose] = values(cells)
        return found

    @cached_property
    def blank(self) -> Mask:
        return self.gather(lambda cells: np.ones(len(cells))) == 0

    @cached_property
    def repeats(self) -> Scores:
        return self.gather(lambda cells: cells.repeats)

    def chance(self, pattern: Pattern) -> Scores:
        return self.gather(lambda cells: cells.chance(pattern))

    def _with_those_above(self, least: float) -> "Field":
        if least not in self._wider:
            found = [self.people]
            reached = self.people
            passed = np.ones(len(self.people))
            while len(reached) and len(found) <= _LONGEST_FAMILY and len(self.people) < len(self.roll):
                passed = passed * np.maximum(self.written.repeats[reached], least) * self.roll.continues[reached]
                going = (passed > _FAINTEST) & ~np.isin(reached - 1, self.people, kind="sort")  # they go on themselves
                reached, passed = reached[going] - 1, passed[going]
                found.append(reached)
            wider = np.unique(np.concatenate(found))
            self._wider[least] = self if len(wider) == len(self.people) else Field(self.written, wider)
        return self._wider[least]

    def resolved(self, own: Callable[["Field"], Scores], least: float = 0) -> Scores:
        """Pass each person's `own` probability down through the dashes below. A dash is at `least` that likely."""
        wider = self._with_those_above(least)
        passes = np.maximum(wider.repeats, least) * self.roll.continues[wider.people]
        passes *= np.diff(wider.people, prepend=-2) == 1
        total, step = own(wider).copy(), 1
        while step < _LONGEST_FAMILY:  # each round doubles how far down a value has come
            total[step:] += passes[step:] * total[:-step]
            passes[step:] *= passes[:-step].copy()
            step *= 2
        return np.minimum(total, 1)[np.searchsorted(wider.people, self.people)]
