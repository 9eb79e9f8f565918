"""Read the cells of a registered sheet."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fonds.models.forms.cutting import Table, flattened
from fonds.models.forms.registration import Registration
from fonds.models.handwriting.alphabet import CLASSES, SPACE
from fonds.models.handwriting.frames import FLOOR, Frames
from fonds.models.handwriting.reader import Reader, clarity, read_column
from fonds.models.handwriting.reading import Reading
from fonds.models.handwriting.strip import HEIGHT, ink_of
from fonds.models.types import Grey

WORKING_SIZE = 2800  # pixels along a scan's longer side that are enough to read it
_WORTH_KEEPING = 0.04  # a cell this likely to hold writing stays searchable, with no reading
_LINE = 0.72  # the height of each half of a cell with two lines, margins included, in rows


@dataclass(frozen=True)
class Cell:
    row: int  # from 1
    column: int  # from 1
    image: Grey
    bounds: NDArray[np.float32]
    reading: Reading


def _is_crowded(image: Grey, frames: Frames) -> bool:
    """Whether a cell that reads badly has about as much ink at the top as at the foot, as two lines do."""
    sure, letters = clarity(frames)
    if image.shape[1] < 2 * HEIGHT or sure > 0.6 * letters:
        return False
    ink = ink_of(image)[:, 6:-6] > 0.4
    return bool(ink[5:12].mean() > max(0.08, 0.5 * ink[17:24].mean()))


def _two_lines(scan: Grey, registration: Registration, row: int, column: int, reader: Reader) -> Frames:
    """A cell read as two lines of small writing, one after the other."""
    left, right = registration.template.edges[column : column + 2]
    boxes = ((left, row + top, right, row + top + _LINE) for top in (-0.12, 1.12 - _LINE))
    upper, lower = reader.frames([flattened(scan, registration, box, HEIGHT / _LINE) for box in boxes], "lines")
    gap = np.where(np.arange(CLASSES) == SPACE, 1, FLOOR).astype(np.float32)
    return np.vstack([upper, gap, lower])


def read_cells(scan: Grey, registration: Registration, reader: Reader) -> list[Cell]:
    table, cells = Table.cut(scan, registration), []
    for number, (column, inked) in enumerate(zip(registration.template.columns, table.inked().T, strict=True)):
        if column.holds == "print" or not (rows := np.flatnonzero(inked).tolist()):
            continue
        images = [table.cell(row, number) for row in rows]
        frames = reader.frames(images, column.holds)
        for n in (n for n, image in enumerate(images) if _is_crowded(image, frames[n])):
            if clarity(both := _two_lines(scan, registration, rows[n], number, reader))[0] > clarity(frames[n])[0] + 3:
                frames[n] = both
        for row, image, reading in zip(rows, images, read_column(frames, column.holds), strict=True):
            if reading.written > _WORTH_KEEPING:
                cells.append(Cell(row + 1, number + 1, image, table.bounds[row, number], reading))
    return cells
