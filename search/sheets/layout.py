"""The sheets of a view, their columns, and the shards that hold their cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from fonds.lake.parts import load_table
from fonds.lake.schema import HEADING_FIELDS, SHEET_BITS
from fonds.lake.shards import BETWEEN_COLUMNS, CellIndices, Shard, keys_in
from fonds.models.types import Ids, Places
from fonds.search.view import View, per_release


@dataclass(frozen=True)
class Sheets:
    table: pa.Table  # by sheet_id
    ids: Ids

    def __len__(self) -> int:
        return len(self.ids)

    def place_of(self, ids: Ids) -> Places:
        """Where the sheets of these cells or people are in `table`, or -1 if the view does not have them."""
        sheets = ids & SHEET_BITS
        if not len(self.ids):
            return np.full(len(ids), -1)
        places = np.searchsorted(self.ids, sheets).clip(max=len(self.ids) - 1)
        return np.where(self.ids[places] == sheets, places, -1)


@per_release
def sheets_of(view: View) -> Sheets:
    names = ["sheet_id", "file", "page", "reel", "year", "rows", "doubtful", *HEADING_FIELDS]
    table = view.read("sheets", names, view.readable).sort_by("sheet_id").combine_chunks()
    return Sheets(table, table["sheet_id"].to_numpy())


@dataclass(frozen=True)
class Layout:
    indices: CellIndices
    shards: list[tuple[Shard, Ids]]  # those that have any sheet of the view, each with the ids of those sheets
    layouts: list[str]  # the distinct ones of the rosters

    @cached_property
    def kinds(self) -> list[tuple[str, str]]:
        """Each column's name, with what it holds, in the order of the forms."""
        return [(name, holds) for name, holds in map(str.split, keys_in(self.layouts))]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.kinds))

    def names_at(self, number: int) -> set[str]:
        """The columns that are written in and that any form has in that place, counting from 1."""
        keys = (key for layout in self.layouts for key in layout.split(BETWEEN_COLUMNS)[number - 1 : number])
        return {key.split()[0] for key in keys_in(keys)}


@per_release
def layout_of(view: View) -> Layout:
    sheets = sheets_of(view)
    indices = CellIndices.of(view.release)
    shards = []
    firsts = []
    for shard in indices.shards:
        with view.reading(shard.roster):
            roster = load_table(view.storage, shard.roster, dictionary=["layout"])
        if len(roster := roster.filter(sheets.place_of(roster["sheet_id"].to_numpy()) >= 0)):
            shards.append((shard, roster["sheet_id"].to_numpy()))
            firsts += roster.unify_dictionaries().group_by("layout").aggregate([("sheet_id", "min")]).to_pylist()
    layouts = dict.fromkeys(first["layout"] for first in sorted(firsts, key=lambda first: first["sheet_id_min"]))
    return Layout(indices, shards, list(layouts))
