"""How cell images are shown to the network: as ink, side by side in one long strip."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

HEIGHT = 32
FRAME = 4  # pixels of width for each frame that the network puts out
GAP = 2  # blank frames between cells; no convolution along the strip reaches farther
# What a cell's image shows beyond its ruled lines, in row heights.
MARGIN_ABOVE, MARGIN_BELOW, MARGIN_BESIDE = 0.08, 0.19, 0.12

Grey = NDArray[np.uint8]
Ink = NDArray[np.float32]


def to_height(image: Grey, height: int = HEIGHT) -> Grey:
    width = max(FRAME, round(image.shape[1] * height / image.shape[0]))
    shrinks = image.shape[0] > height
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def ink_of(grey: Grey) -> Ink:
    """0 for paper and 1 for the darkest writing, whatever the exposure. Pencil between black rules is writing too."""
    edge = min(len(grey) // 6, grey.shape[1] // 4)
    levels = np.sort(grey[len(grey) // 6 : len(grey) * 3 // 4 + 1 : 2, edge : grey.shape[1] - edge], axis=None)
    paper, darkest = float(levels[len(levels) * 4 // 5]), float(levels[len(levels) // 70])
    contrast = max(paper - darkest, 0.25 * paper, 1.0)  # bare paper must not be stretched into ink
    return np.clip((paper - grey.astype(np.float32)) / contrast, 0, 1.2)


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
    ink, inside = np.zeros((HEIGHT, frames * FRAME), np.float32), np.zeros(frames, np.float32)
    for cell, span in zip(cells, spans, strict=True):
        ink[:, span.start * FRAME : span.start * FRAME + cell.shape[1]] = cell
        inside[span] = 1
    return Strip(ink[None, None], inside[None, None, None], spans)
