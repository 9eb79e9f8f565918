"""Tables as people save them: delimited text with any usual separator, and whatever stands above the header."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import charset_normalizer

from fonds.pipelines.records import UnreadableError

ColumnOf = Callable[[str], str | None]
Grid = Iterable[tuple[int, list[str]]]  # each row's number and fields
MAX_FIELD = 10_000_000  # characters
SEARCHED = 50  # the header is looked for in so many lines
_SEPARATORS = ",;\t|"
_EMPTY = frozenset(("", "n/a", "N/A", "#N/A", "NULL", "NaN"))


def heading_key(text: str) -> str:
    """`Folder Label`, `folder-label` and `FolderLabel ` are one heading."""
    return re.sub(r"[\W_]+", "", text.lower())


@dataclass(frozen=True)
class Line:
    number: int
    fields: list[str]
    columns: Sequence[str | None]

    @cached_property
    def values(self) -> dict[str, str]:
        """Without the empty ones. Of two fields for one column, the first counts."""
        pairs = [pair for pair in zip(self.columns, self.fields, strict=False) if pair[0] and pair[1] not in _EMPTY]
        return dict(reversed(pairs))  # type: ignore[arg-type]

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
class Headed:
    """A table whose header has been found."""

    number: int  # of the header's line
    headings: list[str]
    rows: Grid  # below it
    notes: list[str]  # about what was passed over

    def lines(self, columns: Sequence[str | None]) -> Iterator[Line]:
        return (Line(n, fields, columns) for n, fields in self.rows if any(fields) and fields != self.headings)


@dataclass(frozen=True)
class Delimited:
    lines: Iterator[Line]
    notes: list[str]


def _merit(number: int, fields: list[str], column_of: ColumnOf) -> int:
    known = len({column_of(heading_key(field)) for field in fields} - {None})
    # One known word among many is more likely a value than a heading, except on the first line.
    return known if known > 1 or number == 1 or sum(map(bool, fields)) <= 2 else 0


def headed(grid: Grid, column_of: ColumnOf) -> Headed | None:
    """The header is the first of the lines that name the most columns."""
    rows = iter(grid)
    top = list(islice(rows, SEARCHED))
    if not any(merits := [_merit(number, fields, column_of) for number, fields in top]):
        return None
    number, headings = top[place := merits.index(max(merits))]
    passed = any(sum(map(bool, fields)) >= max(2, len(headings)) for _, fields in top[:place])
    notes = [f"line {number} is taken as the header, and the lines above it are passed over"] * passed
    return Headed(number, headings, chain(top[place + 1 :], rows), notes)


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Stray quotation marks are forgiven within a line, but not where they would swallow the lines after it."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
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


def tidied(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def delimited(data: bytes, column_of: ColumnOf) -> Headed | None:
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None or "\0" in (text := tidied(str(decoded))):
        raise UnreadableError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8")
    csv.field_size_limit(max(MAX_FIELD, csv.field_size_limit()))
    lines = io.StringIO(text, newline="").readlines()

    def merit(choice: tuple[int, str]) -> int:
        fields = next(csv.reader([lines[choice[0]][:100_000]], delimiter=choice[1], skipinitialspace=True), [])
        return _merit(choice[0] + 1, [field.strip() for field in fields], column_of)

    choices = [(n, separator) for n in range(min(SEARCHED, len(lines))) for separator in _SEPARATORS]
    start, separator = max(choices, key=merit, default=(0, ","))
    lines[:start] = (line.replace('"', "") for line in lines[:start])  # a title may have a stray one
    return headed(_records(lines, separator), column_of)


def no_header(expected: str) -> UnreadableError:
    return UnreadableError(f"none of its first {SEARCHED} lines is a header with any of the columns {expected}")


def named_once(table: Headed, columns: Sequence[str | None], advice: str = "remove or rename one") -> None:
    if twice := next((column for column in columns if column and columns.count(column) > 1), None):
        raise UnreadableError(f"two headings name the column {twice}; {advice}", f"line {table.number}")


def unused(table: Headed, columns: Sequence[str | None]) -> list[str]:
    unknown = [heading for heading, column in zip(table.headings, columns, strict=True) if heading and not column]
    return [f"these columns are not used: {', '.join(unknown)}"] if unknown else []


def read_delimited(data: bytes, column_of: ColumnOf, expected: str) -> Delimited:
    """`column_of` gives the column that a heading's key names. `expected` describes them, for an error."""
    if not (table := delimited(data, column_of)):
        raise no_header(expected)
    named_once(table, columns := [column_of(heading_key(heading)) for heading in table.headings])
    return Delimited(
        (line for line in table.lines(columns) if line.values or line.fault), unused(table, columns) + table.notes
    )
