"""Where the cells of a sheet lie on its scan."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.lake.schema import SHEET_BITS
from fonds.lake.snapshot import Row, among
from fonds.search.sheets.layout import sheets_of
from fonds.search.view import View

_KEPT = 2000  # grids of a view


@dataclass(frozen=True)
class Grid:
    scan: Row
    names: list[str]  # of its columns
    corners: NDArray[np.float32]  # rows + 1 x columns + 1 x 2, in the scan's pixels
    turns: int
    negative: bool


def checked_id(identifier: object) -> int:
    """Ids come from links too."""
    if isinstance(identifier, str) and identifier.isascii() and identifier.isdigit() and len(identifier) < 20:
        identifier = int(identifier)
    if not isinstance(identifier, numbers.Integral) or not 0 <= int(identifier) < 2**63:
        raise BadInputError(f"There is no sheet, person or cell {str(identifier)[:40]!r}.")
    return int(identifier)


def _read(view: View, ids: set[int]) -> dict[int, Grid]:
    places = sheets_of(view).place_of(np.array([*ids], np.int64))
    shown = sheets_of(view).table.take(places[places >= 0])
    reels = view.of_reels(shown["reel"].to_pylist())
    theirs = among("sheet_id", shown["sheet_id"].to_pylist())
    scans = {scan["sheet_id"]: scan for scan in reels.rows("scans", where=theirs)}
    sheets = reels.read("sheets", ["sheet_id", "columns", "turns", "negative", "corners"], theirs)
    grids = {}
    for sheet, points in zip(sheets.drop_columns("corners").to_pylist(), sheets["corners"], strict=True):
        names = [column["name"] for column in sheet["columns"]]
        corners = points.values.to_numpy().astype(np.float32).reshape(-1, len(names) + 1, 2)
        grids[sheet["sheet_id"]] = Grid(scans[sheet["sheet_id"]], names, corners, sheet["turns"], sheet["negative"])
    return grids


def grids_of(view: View, identifiers: Iterable[int]) -> list[Grid]:
    """For each sheet_id, person_id or cell_id. What the view withholds is refused as if it were not there."""
    identifiers = list(identifiers)
    known = view.loaded.get(Grid, {})
    if missing := {each & SHEET_BITS for each in identifiers} - set(known):
        full = len(known) > _KEPT
        known = view.loaded[Grid] = ({} if full else known) | _read(
            view, {each & SHEET_BITS for each in identifiers} if full else missing
        )
    for each in identifiers:
        grid = known.get(each & SHEET_BITS)
        if not grid or each >> 8 & 0xFF >= len(grid.corners) or each & 0xFF > len(grid.names) * bool(each & 0xFF00):
            raise BadInputError(f"There is no sheet, person or cell {each}.")
    return [known[each & SHEET_BITS] for each in identifiers]
