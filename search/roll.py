"""The people of a release in the order they were written down, and their cells."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fonds.lake.schema import PERSON_BITS
from fonds.models.handwriting.frames import Pattern, Scores
from fonds.search.columns import Column, Places, columns_of
from fonds.search.scope import Ids, sheets_of
from fonds.search.view import View, per_release

_LONGEST_FAMILY = 256  # rows that a ditto mark reaches over


@dataclass(frozen=True)
class Roll:
    table: pa.Table
    ids: Ids
    sheets: Places
    continues: NDArray[np.bool_]  # whether a dash here can mean the person before
    households: Places  # numbered from 0 up, in order

    def __len__(self) -> int:
        return len(self.ids)


@per_release
def roll_of(view: View) -> Roll:
    names = [
        "person_id",
        "household_id",
        "reel",
        "position",
        "continues",
        "file",
        "row",
        "line",
        "readings",
        "citation",
    ]
    table = (
        view.read("people", names, view.readable)
        .sort_by([("reel", "ascending"), ("position", "ascending")])
        .combine_chunks()
    )
    ids, households = table["person_id"].to_numpy(), table["household_id"].to_numpy()
    numbered = np.cumsum(np.diff(households, prepend=households[:1]) != 0)
    return Roll(table, ids, sheets_of(view).place_of(ids), table["continues"].to_numpy(), numbered)


@dataclass(frozen=True)
class Field:
    """A column, with its cells in the order of the roll."""

    roll: Roll
    parts: list[tuple[Column, Places, Places]]  # a column, those of its cells that are of people, and their people

    @property
    def holds(self) -> str:
        return self.parts[0][0].holds

    def gather(self, values: Callable[[Column, Places], Scores], missing: float = 0) -> Scores:
        found = np.full(len(self.roll), missing, np.float64)
        for column, cells, people in self.parts:
            found[people] = values(column, cells)
        return found

    @cached_property
    def blank(self) -> NDArray[np.bool_]:
        return self.gather(lambda _, cells: np.ones(len(cells))) == 0

    @cached_property
    def repeats(self) -> Scores:
        return self.gather(lambda column, cells: column.repeats[cells])

    @cached_property
    def words(self) -> list[str]:
        """Every word that was read in the column."""
        readings = (pc.utf8_lower(column.table["reading"]) for column, _, _ in self.parts)
        split = (pc.list_flatten(pc.split_pattern_regex(texts, "[^a-z]+")).unique() for texts in readings)
        return sorted({word for found in split for word in found.to_pylist()})

    def chance(self, pattern: Pattern) -> Scores:
        return self.gather(lambda column, cells: column.chance(pattern, cells))

    def resolved(self, own: Scores, least: float = 0) -> Scores:
        """Pass each probability down through the dashes below it. A dash is at `least` that likely."""
        passes = np.maximum(self.repeats, least) * self.roll.continues
        total, step = own.copy(), 1
        while step < _LONGEST_FAMILY:  # each round doubles how far down a value has come
            total[step:] += passes[step:] * total[:-step]
            passes[step:] *= passes[:-step].copy()
            step *= 2
        return np.minimum(total, 1)


@per_release
def field_of(view: View, name: str) -> Field:
    roll, parts = roll_of(view), []
    for column in columns_of(view, name):
        _, cells, people = np.intersect1d(column.ids & PERSON_BITS, roll.ids, return_indices=True)
        parts.append((column, cells, people))
    return Field(roll, parts)
