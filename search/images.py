"""Pictures of the handwriting behind a hit, straightened and the right way up."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.lake.schema import SHEET_BITS
from fonds.lake.storage import Storage
from fonds.models.images import Decoded, decode
from fonds.search.layout import sheets_of
from fonds.search.view import View

_ENOUGH = 2800  # pixels along the sheet
_ROW, _MARGIN = 44, (9, 6)  # pixels: a row's height, and the room around it, down and across
_MARK = np.array([0.62, 0.93, 1.0])  # a highlighter's yellow, in BGR


@lru_cache(maxsize=12)
def _scan(lake: str, original: str) -> Decoded:
    return decode(Storage(lake).read(original), _ENOUGH)


def _cell(scan: Decoded, corners: NDArray[np.float32], *, first: bool, last: bool) -> NDArray[np.uint8]:
    """`corners` are 2 x 2 points. The picture goes on past the cell at the ends of a run."""
    (top_left, top_right), (bottom_left, _) = corners = corners / scan.shrink - 0.5
    width = max(1, round(_ROW * np.hypot(*(top_right - top_left)) / np.hypot(*(bottom_left - top_left))))
    down, left, right = _MARGIN[0], _MARGIN[1] * first, _MARGIN[1] * last
    target = np.array([(x, y) for y in (down, down + _ROW) for x in (left, left + width)], np.float32)
    warp = cv2.getPerspectiveTransform(np.float32(corners.reshape(4, 2)), target)
    size = (left + width + right, _ROW + 2 * down)
    return cv2.warpPerspective(scan.pixels, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def picture(view: View, identifier: int, columns: Sequence[str] | None, marked: Sequence[str]) -> bytes:
    """A PNG of a cell, or of a person's row. Of a row, only `columns` are shown if they are given."""
    (place,) = sheets_of(view).place_of(np.array([identifier if 0 <= identifier < 2**63 else -1]))
    reel = view.of_reels([sheets_of(view).table["reel"][place].as_py()] if place >= 0 else [])
    theirs, row, column = (
        pc.field("sheet_id") == (identifier & SHEET_BITS if place >= 0 else -1),
        identifier >> 8 & 0xFF,
        identifier & 0xFF,
    )
    sheets = reel.rows("sheets", ["rows", "columns", "corners", "negative"], theirs)
    if not sheets or not 0 < row <= sheets[0]["rows"] or column > len(sheets[0]["columns"]):
        raise BadInputError(f"There is no cell or person {identifier}.")
    names = [kind["name"] for kind in sheets[0]["columns"]]
    shown = [column - 1] if column else [n for n, name in enumerate(names) if name in (columns or names)]
    if not shown:
        raise BadInputError(f"That sheet has none of the columns {', '.join(columns or ())}.")
    scan = _scan(view.storage.url, reel.rows("scans", ["original"], theirs)[0]["original"])
    corners = np.array(sheets[0]["corners"], np.float32).reshape(-1, len(names) + 1, 2)[row - 1 : row + 1]
    pieces = []
    for n in shown:
        grey = _cell(scan, corners[:, n : n + 2], first=n - 1 not in shown, last=n + 1 not in shown)
        pieces.append(
            (255 - grey if sheets[0]["negative"] else grey)[..., None] * (_MARK if names[n] in marked else np.ones(3))
        )
    joined = np.hstack(pieces)
    return cv2.imencode(
        ".png", np.clip(joined * (250 / max(1, np.percentile(joined[..., 2], 85))), 0, 255).astype(np.uint8)
    )[1].tobytes()
