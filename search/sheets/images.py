"""Pictures of the handwriting behind a hit, straightened and the right way up."""

import io
from collections.abc import Sequence
from functools import lru_cache
from zipfile import BadZipFile

import cv2
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.lake.contents import preview_path
from fonds.lake.schema import PERSON_BITS
from fonds.lake.storage import Storage
from fonds.models.forms.tiles import THUMBNAIL, Tiles, jpeg, tiled, within
from fonds.models.handwriting.strip import MARGIN_ABOVE, MARGIN_BELOW, MARGIN_BESIDE
from fonds.models.pages import scan_of
from fonds.models.types import Grey
from fonds.search.sheets.grids import Grid, grids_of
from fonds.search.view import View

_ENOUGH = 2800  # pixels along the sheet
_ROW, _DOWN, _ACROSS = 44, 9, 6  # pixels: a row's height, and the room around it
_MARK = np.array([0.62, 0.93, 1.0])  # a highlighter's yellow, in BGR
_PICTURES = pa.schema({"of": pa.int64(), "cell_id": pa.int64(), "column": pa.string(), "image": pa.binary()})
MOST_PICTURED = 1000


@lru_cache(maxsize=6)
def _scan(lake: str, original: str, page: int | None) -> Grey:
    return scan_of(Storage(lake).read(original), page, _ENOUGH).pixels


@lru_cache(maxsize=48)
def _preview(lake: str, scan_hash: str, original: str, page: int | None) -> Tiles:
    try:
        return Tiles(io.BytesIO(Storage(lake).read(preview_path(scan_hash, page))))
    except (FileNotFoundError, BadZipFile):
        return Tiles(io.BytesIO(tiled(_scan(lake, original, page))))


def _tiles(view: View, grid: Grid) -> Tiles:
    with view.reading("A scan"):
        return _preview(view.storage.url, grid.scan["hash"], grid.scan["original"], grid.scan["page"])


def _cut(tiles: Tiles, grid: Grid, row: int, column: int, room: tuple[int, int, int, int]) -> Grey:
    """`column` counts from 0. `room` is the pixels above, below, left and right of the cell."""
    scale = max(tiles.width, tiles.height) / max(grid.scan["width"], grid.scan["height"])
    (top_left, top_right), (bottom_left, _) = corners = grid.corners[row - 1 : row + 1, column : column + 2] * scale
    height = np.hypot(*(bottom_left - top_left))
    (above, below, left, right) = room
    width = max(1, round(_ROW * np.hypot(*(top_right - top_left)) / height))
    pixels, start = tiles.around(corners.min((0, 1)) - 0.3 * height, corners.max((0, 1)) + 0.3 * height)
    target = np.array([(x, y) for y in (above, above + _ROW) for x in (left, left + width)], np.float32)
    warp = cv2.getPerspectiveTransform(np.float32(corners.reshape(4, 2) - start - 0.5), target)
    size = (left + width + right, above + _ROW + below)
    grey = cv2.warpPerspective(pixels, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return 255 - grey if grid.negative else grey


def _pieces(view: View, grid: Grid, identifier: int, columns: Sequence[str] | None) -> dict[int, Grey]:
    """The cells to show, by their place from 0, on white paper. The picture goes on past the ends of a run."""
    row, column = identifier >> 8 & 0xFF, identifier & 0xFF
    if not row:
        raise BadInputError(f"There is no cell or person {identifier}.")
    shown = [column - 1] if column else [n for n, name in enumerate(grid.names) if name in (columns or grid.names)]
    rooms = {n: (_DOWN, _DOWN, _ACROSS * (n - 1 not in shown), _ACROSS * (n + 1 not in shown)) for n in shown}
    pieces = {n: _cut(_tiles(view, grid), grid, row, n, room) for n, room in rooms.items()}
    paper = np.percentile(np.hstack([*pieces.values()])[::3, ::3], 85) if pieces else 1
    return {n: cv2.convertScaleAbs(piece, alpha=250 / max(1, paper)) for n, piece in pieces.items()}


def picture(view: View, identifier: int, columns: Sequence[str] | None, marked: Sequence[str]) -> bytes:
    """A PNG of a cell, or of a person's row. Of a row, only `columns` are shown if they are given."""
    (grid,) = grids_of(view, [identifier])
    if not (pieces := _pieces(view, grid, identifier, columns)):
        raise BadInputError(f"That sheet has none of the columns {', '.join(columns or ())}.")
    tinted = [grey[..., None] * (_MARK if grid.names[n] in marked else np.ones(3)) for n, grey in pieces.items()]
    return cv2.imencode(".png", np.hstack(tinted).astype(np.uint8))[1].tobytes()


def pictures(view: View, identifiers: list[int], columns: Sequence[str] | None) -> pa.Table:
    if len(identifiers) > MOST_PICTURED:
        raise BadInputError(f"Ask for the pictures of {MOST_PICTURED:,} cells or people at most.")
    rows = [
        {"of": each, "cell_id": each & PERSON_BITS | n + 1, "column": grid.names[n], "image": jpeg(grey)}
        for each, grid in zip(identifiers, grids_of(view, identifiers), strict=True)
        for n, grey in _pieces(view, grid, each, columns).items()
    ]
    return pa.Table.from_pylist(rows, _PICTURES)


def as_read(view: View, cell_id: int) -> Grey:
    """A cell with the margins that the reader is shown."""
    (grid,) = grids_of(view, [cell_id])
    above, below, beside = (round(margin * _ROW) for margin in (MARGIN_ABOVE, MARGIN_BELOW, MARGIN_BESIDE))
    return _cut(_tiles(view, grid), grid, cell_id >> 8 & 0xFF, (cell_id & 0xFF) - 1, (above, below, beside, beside))


def _upright(pixels: NDArray[np.uint8], grid: Grid) -> NDArray[np.uint8]:
    return np.ascontiguousarray(np.rot90(pixels, grid.turns))


def _whole(view: View, grid: Grid, size: int) -> Grey:
    if size <= THUMBNAIL:
        return _tiles(view, grid).thumbnail
    if grid.scan["page"]:  # its file may be a whole reel
        return (tiles := _tiles(view, grid)).around((0, 0), (tiles.width, tiles.height))[0]
    with view.reading("A scan"):
        return _scan(view.storage.url, grid.scan["original"], None)


def sheet_picture(view: View, identifier: int, size: int) -> bytes:
    """A JPEG of the whole sheet. If `identifier` is a person's or a cell's, the row is marked."""
    if not 16 <= size <= 10_000:
        raise BadInputError(f"size must be from 16 to 10,000 pixels, not {size}.")
    (grid,) = grids_of(view, [identifier])
    whole = _whole(view, grid, size)
    pixels = within(255 - whole if grid.negative else whole, size)
    if row := identifier >> 8 & 0xFF:
        top, bottom = grid.corners[row - 1 : row + 1] * max(pixels.shape) / max(grid.scan["width"], grid.scan["height"])
        outline = np.rint(np.vstack([top, bottom[::-1]])).astype(np.int32)
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
        inside = cv2.fillPoly(np.zeros(pixels.shape[:2], np.uint8), [outline], 1) > 0
        pixels[inside] = pixels[inside] * _MARK
        cv2.polylines(pixels, [outline], True, (18, 59, 188), max(1, size // 1200), cv2.LINE_AA)
    return jpeg(_upright(pixels, grid), 70)
