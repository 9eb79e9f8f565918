"""Delimited text as people save it: any usual separator, and whatever stands above the header."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import charset_normalizer

from fonds.pipelines.records import UnreadableError

MAX_FIELD = 10_000_000  # characters
_SEPARATORS, _SEARCHED = ",;\t|", 50  # the header is looked for in so many lines
_EMPTY = ("", "n/a", "N/A", "#N/A", "NULL", "NaN")


def heading_key(text: str) -> str:
    """`Folder Label`, `folder-label` and `FolderLabel ` are one heading."""
    return re.sub(r"[\W_]+", "", text.lower())


@dataclass(frozen=True)
class Line:
    number: int
    values: dict[str, str]  # without the empty ones
    fault: str | None = None


@dataclass(frozen=True)
class Delimited:
    unknown: list[str]  # headings that name no column
    lines: Iterator[Line]


def _records(text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader, start = (
        csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict),
        1,
    )
    while True:
        try:
            yield start, [field.strip() for field in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            if not strict:
                return
            cause = "a quotation mark opens here and is not closed where its value ends"
            raise UnreadableError(
                f"a value is longer than {MAX_FIELD:,} characters" if "limit" in str(error) else cause, f"line {start}"
            ) from error
        start = reader.line_num + 1


def _lines(records: Iterator[tuple[int, list[str]]], header: list[str], columns: list[str | None]) -> Iterator[Line]:
    for number, fields in records:
        if not any(fields) or fields == header:
            continue
        values = {c: value for c, value in zip(columns, fields, strict=False) if c and value not in _EMPTY}
        if any(fields[len(header) :]):
            yield Line(
                number, values, f"it has {len(fields)} values for {len(header)} headings; is a quotation mark missing?"
            )
        elif values:
            yield Line(number, values)


def read_delimited(data: bytes, column_of: Callable[[str], str | None], expected: str) -> Delimited:
    """`column_of` gives the column that a heading's key names. `expected` describes them, for an error."""
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None or "\0" in (text := unicodedata.normalize("NFC", str(decoded)).replace("\xa0", " ")):
        raise UnreadableError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8")
    csv.field_size_limit(max(MAX_FIELD, csv.field_size_limit()))
    starts = (
        (len({column_of(heading_key(field)) for field in fields} - {None}), -number, separator, fields)
        for separator in _SEPARATORS
        for number, fields in islice(_records(text[:500_000], separator, strict=False), _SEARCHED)
    )
    known, line, separator, header = max(starts, key=lambda start: start[:2], default=(0, 0, "", []))
    if not known:
        raise UnreadableError(f"none of its first {_SEARCHED} lines is a header with any of the columns {expected}")
    columns = [column_of(heading_key(field)) for field in header]
    if twice := next((column for column in columns if column and columns.count(column) > 1), None):
        raise UnreadableError(f"two headings name the column {twice}; remove or rename one", f"line {-line}")
    records = (record for record in _records(text, separator, strict=True) if record[0] > -line)
    unknown = [field for field, column in zip(header, columns, strict=True) if field and not column]
    return Delimited(unknown, _lines(records, header, columns))
