"""On a worker: from a scan's bytes to its rows of `scans`, `sheets`, `headings` and `cells`."""

import math
from functools import lru_cache
from pathlib import PurePosixPath

import numpy as np

from fonds.errors import BadInputError
from fonds.lake.contents import preview_path
from fonds.lake.schema import cell_id, sheet_id
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage
from fonds.models.forms.heading import first_line, read_heading
from fonds.models.forms.registration import NotThisFormError, Registration, register
from fonds.models.forms.ruling import find_ruling
from fonds.models.forms.sheet import WORKING_SIZE, Cell, read_cells
from fonds.models.forms.tiles import tiled
from fonds.models.handwriting.profile import profile_of
from fonds.models.handwriting.reader import Reader
from fonds.models.handwriting.reading import Reading
from fonds.models.images import Decoded
from fonds.models.pages import is_scanned, pages_in, scan_of
from fonds.pipelines.formats.sheets import SheetStep
from fonds.pipelines.records import Contents, ForeignError, Problem, Source
from fonds.pipelines.sheets.people import rows_with_people


@lru_cache(maxsize=2)
def _reader(lake: str, model: str) -> Reader:
    return Reader(Storage(lake).read(model))


def _rounded(number: float) -> float:
    """To 11 binary digits, so that it compresses."""
    fraction, exponent = math.frexp(number)
    return math.ldexp(round(fraction * 2048), exponent - 11)


def stored(reading: Reading) -> Row:
    """The columns of `cells` that keep what the reader made of one."""
    return {
        "reading": reading.text,
        "confidence": round(reading.confidence, 3),
        "repeats": round(reading.repeats, 3),
        "guesses": [(text, _rounded(chance)) for text, chance in reading.guesses.items()],
        "words": [(word, _rounded(chance)) for word, chance in reading.words.items()],
        "unlisted": _rounded(reading.unlisted),
        "probabilities": reading.packed.tobytes(),
    }


def _cell_row(cell: Cell, sheet: int, registration: Registration, scan: Decoded, step: SheetStep) -> Row:
    column, shrink = registration.template.columns[cell.column - 1], scan.shrink
    x0, y0, x1, y1 = [round((bound + 0.5) * shrink) for bound in cell.bounds.tolist()]
    return stored(cell.reading) | {
        "cell_id": cell_id(sheet, cell.row, cell.column),
        "row": cell.row,
        "column": column.name,
        "holds": column.holds,
        "x0": max(x0, 0),
        "y0": max(y0, 0),
        "x1": min(x1, scan.width),
        "y1": min(y1, scan.height),
        "profile": profile_of(cell.image).tobytes() if step.method == "profile" else None,
    }


def _sheet_row(registration: Registration, scan: Decoded, line: int | None) -> Row:
    template = registration.template
    corners = (registration.locate(template.edges, np.arange(template.rows + 1.0)) + 0.5) * scan.shrink
    return {
        "form": template.name,
        "title": template.title or template.name,
        "year": template.year,
        "side": None if None in (line, template.back_starts_at, template.line_numbers) else "A" if line == 1 else "B",
        "first_line": line,
        "rows": template.rows,
        "columns": [(column.name, column.holds) for column in template.columns],
        "corners": np.rint(corners).astype(np.int32).ravel(),
        "turns": registration.view.turns,
        "negative": registration.view.ruling.negative,
        "fit": registration.fit,
    }


def _sampled(data: bytes, pages: list[int], source: Source, step: SheetStep) -> list[Problem]:
    """Why none of those pages is the form, if none is. A damaged one is reported when its turn comes."""
    cause = "its pages are damaged"
    for page in pages:
        try:
            register(find_ruling(scan_of(data, page, WORKING_SIZE).pixels), step.templates)
        except (NotThisFormError, BadInputError) as reason:
            cause = f"page {page}: {reason}"
        else:
            return []
    return [source.problem("set aside", cause)]


def read_scan(data: bytes, source: Source, storage: Storage, step: SheetStep) -> Contents:
    """A file of several pages is only sampled at first, to tell whether it holds sheets."""
    if not source.page:
        count = pages_in(data)
        sample = [page for page in {count * n // 4 + 1: 0 for n in (2, 1, 3)} if is_scanned(data, page)]
        if not sample:
            raise ForeignError("its pages are not scans")
        if count > 1:
            return Contents(problems=_sampled(data, sample, source, step), pages=count)
    return _read_page(scan_of(data, source.page, WORKING_SIZE), source, storage, step)


def _read_page(scan: Decoded, source: Source, storage: Storage, step: SheetStep) -> Contents:
    sheet = sheet_id(source.hash, source.page)
    shared = {"sheet_id": sheet, "reel": source.reel, "page": source.page, "reader": PurePosixPath(step.reader).stem}
    scan_row = shared | {"hash": source.hash, "original": source.original, "width": scan.width, "height": scan.height}
    try:
        registration = register(find_ruling(scan.pixels), step.templates)
    except NotThisFormError as reason:
        return Contents({"scans": [scan_row | {"set_aside": str(reason)}]}, [source.problem("set aside", str(reason))])
    if step.dry:
        return Contents()
    storage.write(preview_path(source.hash, source.page), tiled(scan.pixels))
    reader = _reader(storage.url, step.reader)
    cells = read_cells(scan.pixels, registration, reader)
    heading = read_heading(scan.pixels, registration, reader)
    headings = [stored(reading) | {"field": field} for field, reading in heading.items()]
    template = registration.template
    cell_rows = [_cell_row(cell, sheet, registration, scan, step) for cell in cells]
    last = (row for row in cell_rows if row["row"] == template.rows)
    full = bool(rows_with_people(last, named=any(column.holds == "name" for column in template.columns)))
    sheet_row = _sheet_row(registration, scan, first_line(scan.pixels, registration, reader)) | {"full": full}
    tables = {"sheets": [sheet_row], "headings": headings, "cells": cell_rows}
    return Contents({"scans": [scan_row]} | {name: [shared | row for row in rows] for name, rows in tables.items()})
