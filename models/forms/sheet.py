"""Read the cells of a registered sheet."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from fonds.models.forms.cutting import Table, flattened
from fonds.models.forms.registration import Registration
from fonds.models.handwriting.alphabet import CLASSES, SPACE
from fonds.models.handwriting.frames import FLOOR, Frames
from fonds.models.handwriting.reader import Reader, clarity, read_column
from fonds.models.handwriting.reading import Reading
from fonds.models.handwriting.strip import HEIGHT, Grey, ink_of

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
    upper, lower = reader.frames([flattened(scan, registration, box, HEIGHT / _LINE) for box in boxes])
    gap = np.where(np.arange(CLASSES) == SPACE, 1, FLOOR).astype(np.float32)
    return np.vstack([upper, gap, lower])


def read_cells(scan: Grey, registration: Registration, reader: Reader) -> list[Cell]:
    table, columns = Table.cut(scan, registration), registration.template.columns
    places = [(row, n) for n, row in np.argwhere(table.inked().T).tolist() if columns[n].holds != "print"]
    images = {place: table.cell(*place) for place in places}
    frames = dict(zip(places, reader.frames(list(images.values())), strict=True))
    for place in (place for place in places if _is_crowded(images[place], frames[place])):
        if clarity(both := _two_lines(scan, registration, *place, reader))[0] > clarity(frames[place])[0] + 3:
            frames[place] = both
    cells = []
    for number, group in groupby(places, lambda place: place[1]):
        column = list(group)
        readings = read_column([frames[place] for place in column], columns[number].holds)
        for place, reading in zip(column, readings, strict=True):
            if reading.written > _WORTH_KEEPING:
                cells.append(Cell(place[0] + 1, number + 1, images[place], table.bounds[place], reading))
    return cells
