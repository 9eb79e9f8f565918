"""Tables as CSV and XLSX, in which users' text stays text: a spreadsheet runs none of it as a formula."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import IO, TYPE_CHECKING, Any

from fonds.errors import BadInputError

if TYPE_CHECKING:
    import pyarrow as pa

Values = tuple[Any, ...]
_Column = Callable[[str, "pa.Array"], list[Any]]  # its values, given its name
_FORMULA = re.compile(r"(?![-+]?[\d.]*\Z)(?:\s*[=+@-]|[\t\r])")
_SHEET_ROWS, _CELL = 1_048_575, 32_767  # Excel's limits, with a row for the header


def plain(value: Any) -> Any:
    """As JSON can hold it."""
    match value:
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [*map(plain, value)]
        case bytes():
            return value.hex()
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
    return value if isinstance(value, str | int | None) else str(value)


def _python(name: str, column: "pa.Array") -> list[Any]:
    try:
        return list(column.to_pylist(maps_as_pydicts="lossy"))
    except (OverflowError, TypeError, ValueError) as error:
        raise BadInputError(f"The column {name} cannot be printed ({error}). Cast it to TEXT.") from error


def _flat(name: str, column: "pa.Array") -> list[Any]:
    """With lists, maps and structs as JSON, which DuckDB writes many times as fast as Python."""
    import pyarrow as pa

    if pa.types.is_nested(column.type):
        import duckdb

        with duckdb.cursor() as cursor:
            column = cursor.from_arrow(pa.table({"v": column})).select("to_json(v)").to_arrow_table()[0]
    if column.type == pa.float32():  # or 0.98 would be written as 0.9800000190734863
        column = column.cast(pa.string()).cast(pa.float64())
    values = _python(name, column)
    return values if pa.types.is_string(column.type) or pa.types.is_integer(column.type) else [*map(plain, values)]


def _inert(values: list[Any]) -> list[Any]:
    return [f"'{value}" if type(value) is str and _FORMULA.match(value) else value for value in values]


def rows_of(table: "pa.Table | pa.RecordBatchReader", values: _Column = _python) -> Iterator[Values]:
    for batch in table.to_batches(10_000) if hasattr(table, "to_batches") else table:
        yield from zip(*map(values, batch.column_names, batch.columns), strict=True)


def write_csv(table: "pa.Table | pa.RecordBatchReader", file: IO[str]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(_inert(table.schema.names))
    writer.writerows(rows_of(table, lambda name, column: _inert(_flat(name, column))))


def _cells(row: Iterable[Any]) -> Iterator[Any]:
    for value in row:
        if isinstance(value, str) and len(value) > _CELL:
            value = f"{value[: _CELL - 40]} [cut: {len(value):,} characters in all]"
        yield str(value) if isinstance(value, int) and abs(value) >= 10**15 else value  # Excel would round an id


def write_xlsx(table: "pa.Table | pa.RecordBatchReader", file: IO[bytes]) -> None:
    """Rows that one worksheet cannot hold go on in the next."""
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True})

        def write(sheet: Any, number: int, row: Iterable[Any], style: Any = None) -> None:
            for column, value in enumerate(_cells(row)):  # `write` would take some texts for formulas or links
                (sheet.write_string if isinstance(value, str) else sheet.write)(number, column, value, style)

        def headed() -> Any:
            write(sheet := book.add_worksheet(), 0, table.schema.names, bold)
            sheet.freeze_panes(1, 0)
            return sheet

        sheet = headed()
        for number, row in enumerate(rows_of(table, _flat)):
            sheet = headed() if number and not number % _SHEET_ROWS else sheet
            write(sheet, 1 + number % _SHEET_ROWS, row)


def to_csv(table: "pa.Table") -> bytes:
    """With the mark by which Excel knows UTF-8."""
    write_csv(table, text := io.StringIO())
    return text.getvalue().encode("utf-8-sig")


def to_xlsx(table: "pa.Table") -> bytes:
    write_xlsx(table, data := io.BytesIO())
    return data.getvalue()
