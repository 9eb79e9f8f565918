"""The picture of a page of a scanned document."""

from functools import lru_cache

import cv2
import pyarrow.compute as pc

from fonds.errors import BadInputError, LakeError
from fonds.lake.snapshot import among
from fonds.lake.storage import Storage, digest
from fonds.models.pages import pixels_of
from fonds.search.view import View

_SIZES = range(16, 6001)


@lru_cache(maxsize=2)
def _scan(lake: str, original: str, hash: str) -> bytes:
    """A file that was left in place may have become another, which nobody has cleared for the public."""
    try:
        data = Storage(lake).read(original)
    except OSError as error:
        raise LakeError("This scan is no longer where it was when it was ingested.") from error
    if digest(data) != hash:
        raise LakeError("This scan has changed since it was ingested.")
    return data


def page_picture(view: View, document: int, page: int, size: int) -> bytes:
    if size not in _SIZES:
        raise BadInputError(f"size must be from {_SIZES[0]} to {_SIZES[-1]:,} pixels, not {size!r}.")
    wanted = pc.field("document_id") == (document if 0 <= document < 2**63 else -1)
    files = [file for row in view.rows("documents", ["scans"], wanted & view.readable) for file in row["scans"] or ()]
    scans = {row["file"]: row for row in view.rows("filings", where=among("file", files))}
    left = page
    for scan in (scans[file] for file in files if scans[file]["hash"] and page > 0):
        if left <= (count := len(view.distinct("pages", "page", pc.field("hash") == scan["hash"]))):
            pixels = pixels_of(_scan(view.storage.url, scan["original"], scan["hash"]), left - 1, size, 600)
            if (scale := size / max(pixels.shape)) < 1:
                shape = [max(1, round(scale * side)) for side in pixels.shape[::-1]]
                pixels = cv2.resize(pixels, shape, interpolation=cv2.INTER_AREA)
            return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        left -= count
    raise BadInputError(f"There is no picture of page {page} of a document {document}.")
