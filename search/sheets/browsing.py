"""Go through the sheets reel by reel, as at a microfilm reader."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from natsort import index_natsorted

from fonds.errors import BadInputError
from fonds.lake.schema import HEADING_FIELDS, SHEET_BITS
from fonds.lake.snapshot import Row
from fonds.paths import short_name
from fonds.search.feedback.heard import heard_by
from fonds.search.people.hits import person_at
from fonds.search.people.roll import roll_of
from fonds.search.sheets.columns import columns_of
from fonds.search.sheets.grids import grids_of
from fonds.search.sheets.layout import layout_of, sheets_of
from fonds.search.view import View, per_release


def _in_order(table: pa.Table, column: str) -> pa.Table:
    """Ties keep their order, and so a file's pages do."""
    return table.take(pa.array(index_natsorted(table[column].to_pylist()), pa.int64()))


@per_release
def reels_of(view: View) -> pa.Table:
    """Each reel's `sheet_id` is that of the sheet whose file sorts first."""
    wanted = [("sheet_id", "count"), ("sheet_id", "first"), ("year", "distinct"), ("state", "distinct")]
    reels = sheets_of(view).table.sort_by("file").group_by("reel", use_threads=False).aggregate(wanted)
    names = {"reel": "reel", "sheet_id_count": "sheets", "year_distinct": "years", "state_distinct": "states"}
    names |= {"sheet_id_first": "sheet_id"}
    return _in_order(reels.select([*names]).rename_columns(names), "reel")


def sheets_in(view: View, reel: str) -> pa.Table:
    if not len(theirs := sheets_of(view).table.filter(pc.field("reel") == reel)):
        raise BadInputError(f"There is no reel {reel!r}.")
    return _in_order(theirs.select(["sheet_id", "file", "reel", "year", *HEADING_FIELDS, "doubtful", "page"]), "file")


def _cells_in(view: View, person_id: int) -> list[Row]:
    found = []
    for column in (column for name in layout_of(view).columns for column in columns_of(view, name)):
        if (places := column.find(np.array([person_id])))[0] >= 0:
            cell_id = int(column.ids(places)[0])
            reading = column.table(places, ["reading"])["reading"][0].as_py()
            corrected = heard_by(view).corrections(column.name).get(person_id)
            found.append({"cell_id": cell_id, "column": column.name, "reading": corrected or reading})
    return sorted(found, key=lambda cell: cell["cell_id"])


def sheet_of(view: View, identifier: int) -> Row:
    (grid,) = grids_of(view, [identifier])
    sheet_id = identifier & SHEET_BITS
    row = identifier >> 8 & 0xFF
    reel = sheets_in(view, grid.scan["reel"])
    ids = [None, *reel["sheet_id"].to_pylist(), None]
    (sheet,) = reel.slice((place := ids.index(sheet_id)) - 1, 1).to_pylist()
    people = [person_at(view, n) for n in np.flatnonzero(roll_of(view).ids & SHEET_BITS == sheet_id).tolist()]
    return sheet | {
        "name": short_name(sheet["file"], sheet["page"]),
        "place": place,
        "of": len(reel),
        "before": ids[place - 1],
        "after": ids[place + 1],
        "people": people,
        "row": row or None,
        "down": _share_down(grid.corners[row].mean(0), grid.scan, grid.turns) if row else None,
        "cells": _cells_in(view, sheet_id | row << 8) if row else [],
    }


def _share_down(point: np.ndarray, scan: Row, turns: int) -> float:
    """How far down the upright sheet a point of its scan is."""
    x, y = point[0] / scan["width"], point[1] / scan["height"]
    return float((y, 1 - x, 1 - y, x)[turns])
