"""Everyone in a release, each after the person written above them, and where their cells are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fonds.lake.schema import SHEET_BITS
from fonds.models.types import Ids, Mask, Numbers, Places
from fonds.search.sheets.columns import Column, columns_of
from fonds.search.sheets.layout import sheets_of
from fonds.search.view import View, per_release


@dataclass(frozen=True)
class Roll:
    """A person is known by their place in the table `people`. Withheld people keep their places, on sheet -1."""

    ids: Ids
    sheets: Numbers
    continues: Mask  # whether a dash here can mean the person before
    households: Places  # where each starts, and where the last one ends

    def __len__(self) -> int:
        return len(self.ids)

    def household_of(self, people: Places) -> Places:
        return np.searchsorted(self.households, people, "right") - 1


@per_release
def roll_of(view: View) -> Roll:
    table = view.read("people", ["person_id", "household_id", "continues"])
    ids = table["person_id"].to_numpy()
    firsts = np.flatnonzero(np.diff(ids & SHEET_BITS, prepend=-1))
    sheets = np.repeat(sheets_of(view).place_of(ids[firsts]).astype(np.int32), np.diff(firsts, append=len(ids)))
    households = np.append(np.flatnonzero(table["household_id"].to_numpy() == ids), len(ids))
    return Roll(ids, sheets, np.array(table["continues"]), households)


@per_release
def _by_row(view: View) -> tuple[Places, Numbers]:
    """A list with the person in every row of every sheet, or -1, and where each sheet's row 0 is in it."""
    roll, sizes = roll_of(view), np.append(sheets_of(view).table["rows"].to_numpy() + 1, 256)  # the last is sheet -1
    tops = np.cumsum(sizes) - sizes
    people = np.full(sizes.sum(), -1, np.int32)
    people[tops[roll.sheets] + (roll.ids >> 8 & 0xFF)] = np.arange(len(roll), dtype=np.int32)
    people[tops[-1] :] = -1
    return tops, people


@dataclass(frozen=True)
class Written:
    """What everyone has in the columns of one name."""

    view: View
    name: str
    holds: str
    columns: list[Column]  # those that have any cells

    @cached_property
    def people(self) -> list[Numbers]:
        """For each column, each cell's person, or -1."""
        tops, by_row = _by_row(self.view)
        rows = (np.concatenate([shard.keys.astype(np.uint8) for shard in c.shards]) for c in self.columns)
        return [
            by_row[np.repeat(tops[c.run_sheets], c.run_lengths) + row]
            for c, row in zip(self.columns, rows, strict=True)
        ]

    @cached_property
    def repeats(self) -> NDArray[np.float32]:
        """For each person, the probability that their cell means the one above."""
        found = np.zeros(len(roll_of(self.view)) + 1, np.float32)
        for column, people in zip(self.columns, self.people, strict=True):
            for shard, span in column.spans():
                found[people[span]] = shard.cells["repeats"].to_numpy()
        return found[:-1]


@per_release
def written_in(view: View, name: str) -> Written:
    columns = columns_of(view, name)
    return Written(view, name, columns[0].holds, [column for column in columns if len(column)])
