"""Cut a registered scan into the images that the reader is shown."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from fonds.models.forms.registration import Registration
from fonds.models.handwriting.strip import HEIGHT, MARGIN_ABOVE, MARGIN_BELOW, MARGIN_BESIDE
from fonds.models.types import Grey

ROW = round(HEIGHT / (1 + MARGIN_ABOVE + MARGIN_BELOW))  # pixels in a row of the flattened table
_ABOVE = round(MARGIN_ABOVE * ROW)
_BESIDE = round(MARGIN_BESIDE * ROW)
_COARSE = 5  # the warp is worked out for every fifth pixel and interpolated
_BAND = 12  # rows of those that are warped at a time, so that the warp stays in the processor's cache
Box = tuple[float, float, float, float]


def flattened(scan: Grey, registration: Registration, box: Box, row: float) -> Grey:
    """The part of the form within `box`, upright and positive, at `row` pixels a row."""
    left, top, right, bottom = box
    width = round((right - left) * row)
    height = round((bottom - top) * row)
    x, y = ((np.arange(-(-size // _COARSE) + 2) - 0.5) * _COARSE / row for size in (width, height))
    coarse = registration.locate(left + x, top + y)
    # Sample at the scan's own resolution or finer, then average down, so that no hairline is stepped over.
    finer = max(1, round(float(np.hypot(*(coarse[-1, 0] - coarse[0, 0]))) / (len(y) - 1) / _COARSE + 0.2))
    step, bands = _COARSE * finer, []
    for first in range(0, len(y) - 2, _BAND):
        where = cv2.resize(coarse[first : first + _BAND + 2], None, fx=step, fy=step)[step:-step, step:-step]
        band = cv2.remap(scan, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        bands.append(cv2.resize(band, None, fx=1 / finer, fy=1 / finer, interpolation=cv2.INTER_AREA))
    image = np.vstack(bands)[:height, :width]
    return 255 - image if registration.view.ruling.negative else image


def bounds_of(corners: NDArray[np.float32]) -> NDArray[np.float32]:
    """For a mesh of points, each mesh cell's x0, y0, x1, y1 on the scan."""
    four = np.stack([corners[:-1, :-1], corners[:-1, 1:], corners[1:, :-1], corners[1:, 1:]])
    return np.concatenate([four.min(0), four.max(0)], -1)


@dataclass(frozen=True)
class Table:
    """A sheet's table, flattened so that each cell is a slice."""

    image: Grey
    edges: NDArray[np.intp]
    bounds: NDArray[np.float32]  # row x column x 4, on the scan

    @classmethod
    def cut(cls, scan: Grey, registration: Registration) -> "Table":
        template = registration.template
        box = (-_BESIDE / ROW, -_ABOVE / ROW, template.edges[-1] + _BESIDE / ROW, template.rows + 0.3)
        corners = registration.locate(template.edges, np.arange(template.rows + 1.0))
        edges = np.rint(template.edges * ROW).astype(np.intp)
        return cls(flattened(scan, registration, box, ROW), edges, bounds_of(corners))

    def cell(self, row: int, column: int) -> Grey:
        """Rows and columns count from 0."""
        return self.image[row * ROW : row * ROW + HEIGHT, self.edges[column] : self.edges[column + 1] + 2 * _BESIDE]

    def inked(self) -> NDArray[np.bool_]:
        """Row x column: false for cells so bare that the reader need not see them."""
        paper = cv2.morphologyEx(self.image, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
        dark = (self.image < 0.86 * paper).astype(np.uint8)
        sums = cv2.integral(dark)
        tops = np.arange(len(self.bounds))[:, None] * ROW + _ABOVE + 4
        lefts = self.edges[:-1] + _BESIDE + 3
        rights = np.maximum(self.edges[1:], self.edges[:-1] + _BESIDE + 4)
        bottoms = tops + ROW - 7
        return sums[bottoms, rights] - sums[tops, rights] - sums[bottoms, lefts] + sums[tops, lefts] >= 6
