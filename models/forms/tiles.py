"""A scan as a ZIP file of small JPEG tiles, so that one row can be shown without decoding the sheet."""

import io
from functools import cache
from typing import IO
from zipfile import ZipFile, ZipInfo

import cv2
import numpy as np

from fonds.models.types import Grey

_SIZE, _TILE, THUMBNAIL = 2800, 256, 420  # pixels along the longer side


def jpeg(pixels: Grey, quality: int = 80) -> bytes:
    return bytes(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes())


def within(pixels: Grey, size: int) -> Grey:
    """Shrunk, if need be, to `size` pixels along the longer side."""
    while max(pixels.shape) >= 2 * size:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    scale = size / max(pixels.shape)
    return cv2.resize(pixels, None, fx=scale, fy=scale) if scale < 1 else pixels


def tiled(pixels: Grey) -> bytes:
    pixels = within(pixels, _SIZE)
    packed = io.BytesIO()
    with ZipFile(packed, "w") as tiles:
        tiles.comment = b"%d %d" % pixels.shape
        tiles.writestr(ZipInfo("thumbnail.jpg"), jpeg(within(pixels, THUMBNAIL)))
        for top in range(0, pixels.shape[0], _TILE):
            for left in range(0, pixels.shape[1], _TILE):
                tiles.writestr(ZipInfo(f"{top}-{left}.jpg"), jpeg(pixels[top : top + _TILE, left : left + _TILE], 45))
    return packed.getvalue()


class Tiles:
    def __init__(self, file: IO[bytes]) -> None:
        tiles = ZipFile(file)
        self.height, self.width = map(int, tiles.comment.split())
        self._tile = cache(lambda name: cv2.imdecode(np.frombuffer(tiles.read(name), np.uint8), cv2.IMREAD_GRAYSCALE))

    @property
    def thumbnail(self) -> Grey:
        return self._tile("thumbnail.jpg")

    def around(self, low: tuple[float, float], high: tuple[float, float]) -> tuple[Grey, tuple[int, int]]:
        """The tiles that cover a rectangle, given as its corners' x and y, and the x and y at which they start."""
        lefts, tops = (
            range(min(max(0, int(first)), size - 1) // _TILE * _TILE, min(max(0, int(last)) + 1, size), _TILE)
            for first, last, size in zip(low, high, (self.width, self.height), strict=True)
        )
        return np.block([[self._tile(f"{top}-{left}.jpg") for left in lefts] for top in tops]), (lefts[0], tops[0])
