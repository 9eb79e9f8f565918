"""A file of labelled cells, and a lake of their sheets to score searches in."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import fonds
from fonds.archive import Archive
from fonds.errors import BadInputError, naming
from fonds.models.handwriting.alphabet import words
from fonds.pipelines.formats.tabular import read_delimited

Key = tuple[str, int, str]  # sheet, row, column
Labels = dict[Key, str]
_COLUMNS = ("sheet", "row", "column", "text")
_UNREADABLE = "?"


def read_labels(path: Path) -> Labels:
    labels = {}
    with naming(path):
        for line in read_delimited(path.read_bytes(), {name: name for name in _COLUMNS}.get, ", ".join(_COLUMNS)).lines:
            sheet, row, column, text = (line.values.get(name, "") for name in _COLUMNS)
            if line.fault or not (sheet and column and row.isdecimal()):
                raise BadInputError(
                    f"line {line.number}: {line.fault or 'it needs a sheet, a row number and a column'}"
                )
            if text != _UNREADABLE and words(text):
                labels[sheet.replace("\\", "/"), int(row), column.lower()] = " ".join(words(text))
    if not labels:
        raise BadInputError(f"{path}: no line has a text.")
    return labels


def labelled_cells(archive: Archive, labels: Labels) -> dict[Key, dict[str, object]]:
    files = archive.sql("SELECT file FROM scans")["file"].to_pylist()
    sheet_of = {}
    for sheet in {sheet for sheet, _, _ in labels}:
        if len(matching := [file for file in files if file.endswith("/" + sheet.lstrip("/"))]) != 1:
            raise BadInputError(f"The labels name the sheet {sheet}, and {len(matching)} scans have that name.")
        sheet_of[matching[0]] = sheet
    cells = archive.sql('SELECT cell_id, file, "row", "column", reading FROM cells').to_pylist()
    return {
        key: cell for cell in cells if (key := (sheet_of.get(cell["file"], ""), cell["row"], cell["column"])) in labels
    }


@contextmanager
def lake_of(scans: Sequence[Path], form: str, methods: Sequence[str]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as lake:
        report = fonds.open(lake, method="profile" if "profile" in methods else "reader").ingest(scans, form=form)
        if not report.ok:
            named = ", ".join(map(str, scans))
            raise BadInputError("\n".join([f"The scans in {named} could not all be read.", *map(str, report.problems)]))
        yield lake
