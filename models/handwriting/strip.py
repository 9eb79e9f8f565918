"""How cell images are shown to the network: as ink, side by side in one long strip."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from fonds.models.types import Grey

HEIGHT = 32
FRAME = 4  # pixels of width for each frame that the network puts out
GAP = 2  # blank frames between cells; no convolution along the strip reaches farther
# What a cell's image shows beyond its ruled lines, in row heights.
MARGIN_ABOVE, MARGIN_BELOW, MARGIN_BESIDE = 0.08, 0.19, 0.12
_FAINTEST, _WIDEST_GAP = 0.22, 13  # ink that may be writing; pixels of bare paper that are kept

Ink = NDArray[np.float32]


def to_height(image: Grey, height: int = HEIGHT) -> Grey:
    width = max(FRAME, round(image.shape[1] * height / image.shape[0]))
    shrinks = image.shape[0] > height
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


@njit(cache=True)
def _ink_of(grey: Grey) -> Ink:
    height, width = grey.shape
    edge = min(height // 6, width // 4)
    tally = np.zeros(256, np.int64)
    for y in range(height // 6, min(height, height * 3 // 4 + 1), 2):
        for x in range(edge, width - edge):
            tally[grey[y, x]] += 1
    below = np.cumsum(tally)
    paper = np.searchsorted(below, below[-1] * 4 // 5, "right")
    darkest = np.searchsorted(below, below[-1] // 70, "right")
    scale = np.float32(1 / max(paper - darkest, 0.25 * paper, 1.0))  # bare paper must not be stretched into ink
    return np.minimum(np.maximum((np.float32(paper) - grey) * scale, np.float32(0)), np.float32(1.2))


def ink_of(grey: Grey) -> Ink:
    """0 for paper and 1 for the darkest writing, whatever the exposure. Pencil between black rules is writing too."""
    return _ink_of(np.array(grey, np.uint8, order="C"))  # one layout, so that Numba compiles once


def tightened(grey: Grey) -> Grey:
    """Without the middle of each long stretch of bare paper, which costs the network as much as writing does."""
    if grey.shape[1] < 2 * HEIGHT:
        return grey
    ink = ink_of(grey)[4:-6]
    ruled = np.partition(ink, ink.shape[1] // 5)[:, ink.shape[1] // 5, None]
    written = ((ink - ruled).max(0, keepdims=True) > _FAINTEST).astype(np.uint8)
    written[0, [0, -1]] = 1
    return grey[:, cv2.dilate(written, np.ones((1, _WIDEST_GAP), np.uint8))[0] > 0]


@dataclass(frozen=True)
class Strip:
    ink: Ink  # 1 x 1 x HEIGHT x width
    inside: Ink  # 1 x 1 x 1 x frames: 1 within a cell and 0 in the gaps
    spans: list[slice]  # each cell's frames


def frames_of(cell: Ink) -> int:
    return -(-cell.shape[1] // FRAME)


def lay_out(cells: Sequence[Ink], frames: int = 0) -> Strip:
    """Put `cells` side by side, in a strip at least `frames` long."""
    spans, start = [], GAP
    for cell in cells:
        spans.append(slice(start, start + frames_of(cell)))
        start += frames_of(cell) + GAP
    frames = max(frames, start)
    ink = np.zeros((HEIGHT, frames * FRAME), np.float32)
    inside = np.zeros(frames, np.float32)
    for cell, span in zip(cells, spans, strict=True):
        ink[:, span.start * FRAME : span.start * FRAME + cell.shape[1]] = cell
        inside[span] = 1
    return Strip(ink[None, None], inside[None, None, None], spans)
