"""Delimited text as people save it: any usual separator, and whatever stands above the header."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import charset_normalizer

from fonds.pipelines.records import UnreadableError

ColumnOf = Callable[[str], str | None]
MAX_FIELD = 10_000_000  # characters
_SEPARATORS, _SEARCHED = ",;\t|", 50  # the header is looked for in so many lines
_EMPTY = ("", "n/a", "N/A", "#N/A", "NULL", "NaN")


def heading_key(text: str) -> str:
    """`Folder Label`, `folder-label` and `FolderLabel ` are one heading."""
    return re.sub(r"[\W_]+", "", text.lower())


@dataclass(frozen=True)
class Line:
    number: int
    fields: list[str]
    columns: list[str | None]

    @cached_property
    def values(self) -> dict[str, str]:
        """Without the empty ones."""
        pairs = zip(self.columns, self.fields, strict=False)
        return {column: value for column, value in pairs if column and value not in _EMPTY}

    @property
    def fault(self) -> str | None:
        if any(self.fields[len(self.columns) :]):
            return f"it has {len(self.fields)} values for {len(self.columns)} headings; is a quotation mark missing?"
        return None

    def from_column_on(self, column: str) -> str:
        """Everywhere that a column's value may have been pushed to by separators that were not quoted."""
        if column not in self.columns:
            return ""
        start = self.columns.index(column)
        return ", ".join(filter(None, self.fields[start : start + 1 + len(self.fields) - len(self.columns)]))


@dataclass(frozen=True)
class Delimited:
    lines: Iterator[Line]
    unknown: list[str]  # headings that name no column
    notes: list[str]  # about what was passed over


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Stray quotation marks are forgiven within a line, but not where they would swallow the lines after it."""
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for fields in reader:
            if reader.line_num > start + 1 or (fields[-1:] and fields[-1].endswith(("\r", "\n"))):
                next(
                    csv.reader(lines[start : reader.line_num], delimiter=separator, skipinitialspace=True, strict=True)
                )
            yield start + 1, [field.strip() for field in fields]
            start = reader.line_num
    except csv.Error as error:
        cause = "a quotation mark opens here and is not closed where its value ends"
        cause = f"a value is longer than {MAX_FIELD:,} characters" if "limit" in str(error) else cause
        raise UnreadableError(cause, f"line {start + 1}") from error


def _header(lines: list[str], column_of: ColumnOf) -> tuple[int, str, list[str]] | None:
    """The first of the lines that name the most columns: its number, its separator and its headings."""
    best, most = None, 0
    for number, line in enumerate(lines[:_SEARCHED], 1):
        for separator in _SEPARATORS:
            fields = [
                field.strip()
                for field in next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            ]
            known = len({column_of(heading_key(field)) for field in fields} - {None})
            # One known word among many is more likely a value than a heading, except on the first line.
            if known > most and (known > 1 or number == 1 or sum(map(bool, fields)) <= 2):
                best, most = (number, separator, fields), known
    return best


def read_delimited(data: bytes, column_of: ColumnOf, expected: str) -> Delimited:
    """`column_of` gives the column that a heading's key names. `expected` describes them, for an error."""
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None or "\0" in (text := unicodedata.normalize("NFC", str(decoded)).replace("\xa0", " ")):
        raise UnreadableError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8")
    csv.field_size_limit(max(MAX_FIELD, csv.field_size_limit()))
    lines = io.StringIO(text, newline="").readlines()
    if not (found := _header(lines, column_of)):
        raise UnreadableError(f"none of its first {_SEARCHED} lines is a header with any of the columns {expected}")
    start, separator, header = found
    columns = [column_of(heading_key(field)) for field in header]
    if twice := next((column for column in columns if column and columns.count(column) > 1), None):
        raise UnreadableError(f"two headings name the column {twice}; remove or rename one", f"line {start}")
    unknown = [field for field, column in zip(header, columns, strict=True) if field and not column]
    notes = [f"these columns are not used: {', '.join(unknown)}"] if unknown else []
    if any(
        sum(bool(part.strip()) for part in line.split(separator)) >= max(2, len(header)) for line in lines[: start - 1]
    ):
        notes.append(f"line {start} is taken as the header, and the lines above it are passed over")
    lines[:start] = ["\n"] * start
    rows = (Line(number, fields, columns) for number, fields in _records(lines, separator) if fields != header)
    return Delimited((line for line in rows if line.values or line.fault), unknown, notes)
