"""Read a whole sheet: its cells, its heading, and which side of the form it is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fonds.models.forms.cutting import ROW, Box, Table, flattened
from fonds.models.forms.registration import Registration
from fonds.models.handwriting.alphabet import BLANK, CHARACTERS, DASH
from fonds.models.handwriting.frames import FLOOR, Frames
from fonds.models.handwriting.lexicon import chance_of
from fonds.models.handwriting.reader import Reader, read_column
from fonds.models.handwriting.reading import Reading
from fonds.models.handwriting.strip import HEIGHT, MARGIN_ABOVE, MARGIN_BELOW, Grey
from fonds.models.handwriting.values import read_values
from fonds.models.handwriting.vocabulary import counties, variants

WORKING_SIZE = 2800  # pixels along a scan's longer side that are enough to read it
_WORTH_KEEPING = 0.04  # a cell this likely to hold writing stays searchable, with no reading
_ZOOMS = (1.0, 1.35, 1.8)  # headings are written in any size
_DIGIT_OF = {"o": "0", "l": "1", "i": "1", "z": "2", "s": "5", "b": "6", "g": "9", "q": "9", "y": "4", "/": "1"}


@dataclass(frozen=True)
class Cell:
    row: int  # from 1
    column: int  # from 1
    image: Grey
    bounds: NDArray[np.float32]
    reading: Reading


def read_cells(table: Table, registration: Registration, reader: Reader) -> list[Cell]:
    inked, cells = table.inked(), []
    for number, column in enumerate(registration.template.columns):
        rows = np.flatnonzero(inked[:, number]).tolist() if column.holds != "print" else []
        images = [table.cell(row, number) for row in rows]
        readings = read_column(reader.frames(images), column.holds) if rows else []
        for row, image, reading in zip(rows, images, readings, strict=True):
            if reading.written > _WORTH_KEEPING:
                cells.append(Cell(row + 1, number + 1, image, table.bounds[row, number], reading))
    return cells


def _as_digits(frames: Frames) -> Frames:
    """Where only a number can stand, a letter that looks like a digit is that digit."""
    digits = frames.copy()
    for letter, digit in _DIGIT_OF.items():
        digits[:, CHARACTERS.index(digit)] += frames[:, CHARACTERS.index(letter)]
    digits[:, [n for n, c in enumerate(CHARACTERS) if n != BLANK and not c.isdigit() and c not in (" ", DASH)]] = FLOOR
    return digits / digits.sum(1, keepdims=True)


def _field(scan: Grey, registration: Registration, box: Box, reader: Reader, holds: str, *, number: bool) -> Reading:
    left, top, right, bottom = box
    images = []
    for height in ((bottom - top) * zoom for zoom in _ZOOMS):
        wider = (left, bottom - (1 + MARGIN_ABOVE) * height, right, bottom + MARGIN_BELOW * height)
        images.append(flattened(scan, registration, wider, HEIGHT / (wider[3] - wider[1])))
    readings = [read_values([_as_digits(frames) if number else frames], holds)[0] for frames in reader.frames(images)]

    def merit(reading: Reading) -> float:  # a smaller image loses characters, and is then surer of the rest
        agreeing = sum(other.confidence for other in readings if other.text == reading.text)
        return (
            len(reading.text) * (agreeing / len(readings)) ** (1 / max(1, len(reading.text))) + reading.confidence / 100
        )

    return max(readings, key=merit)


def read_heading(scan: Grey, registration: Registration, reader: Reader) -> dict[str, Reading]:
    found: dict[str, Reading] = {}
    boxes = registration.template.heading
    for field in sorted(boxes, key=lambda field: field != "state"):
        holds = {"state": "state", "county": "county", "sheet": "number"}.get(field, "text")
        if field == "county" and "state" in found and found["state"].confidence > 0.8:
            state = variants("place", found["state"].text.lower())[0]
            holds = f"county/{state}" if state in counties() else holds
        found[field] = _field(scan, registration, boxes[field], reader, holds, number=field in ("district", "sheet"))
    return found


def first_line(scan: Grey, registration: Registration, reader: Reader) -> int | None:
    """The printed number of the first row, by reading the numbers of several. None if they cannot be read."""
    template = registration.template
    if template.back_starts_at is None or template.line_numbers is None:
        return 1
    left, right = template.line_numbers
    column = flattened(scan, registration, (left - 0.1, -MARGIN_ABOVE, right + 0.1, template.rows + 1), ROW)
    rows = range(0, template.rows, 2)
    frames = [_as_digits(f) for f in reader.frames([column[row * ROW : row * ROW + HEIGHT] for row in rows])]

    def support(start: int) -> float:
        return sum(np.log(chance_of(f, str(start + row)) + 1e-3) for row, f in zip(rows, frames, strict=True))

    lead = support(template.back_starts_at) - support(1)
    return None if abs(lead) < 5 else template.back_starts_at if lead > 0 else 1
