"""The rows of Excel, OpenDocument and Parquet files, as the text that a CSV file would hold."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from typing import Any

from fonds.pipelines.formats.tabular import Grid, tidied
from fonds.pipelines.records import UnreadableError

MAX_UNPACKED = 2**31  # bytes
_MAX_CELLS = 200_000_000


def text_of(value: Any) -> str:
    match value:
        case str():
            return tidied(value).strip()
        case bool():
            return str(value).upper()
        case float():
            return (
                ""
                if value != value
                else f"{value:.0f}"
                if value.is_integer() and abs(value) < 1e15
                else f"{value:.15G}"
            )
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case datetime.time():  # which is what a spreadsheet makes of 2:1
            return f"{value.hour}:{value.minute}"
        case datetime.timedelta():
            return "{}:{}".format(*divmod(round(value.total_seconds() / 60), 60))
        case list():
            return "; ".join(map(text_of, value))
        case bytes():
            return value.decode(errors="replace")
    return "" if value is None else str(value)


def _refuse_past(unpacked: int) -> None:
    if unpacked > MAX_UNPACKED:
        raise UnreadableError(
            f"it unpacks to {unpacked >> 20:,} MiB, and the limit is {MAX_UNPACKED >> 20:,}; split it"
        )


def _sheet_rows(sheet: Any) -> Grid:
    """A value in cells that are merged down a column holds for each of their rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if top < len(rows) and left < len(rows[top]) else ():
            row[left] = rows[top][left]
    return ((number, [*map(text_of, row)]) for number, row in enumerate(rows, 1))


def worksheets(data: bytes) -> Iterator[tuple[str, Grid | None]]:
    """Each with its name. A hidden one has no rows."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    try:
        if data.startswith(b"PK"):
            _refuse_past(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        elif "EncryptedPackage".encode("utf-16-le") in data:
            raise PasswordError
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in book.sheets_metadata:
            is_shown = about.visible == SheetVisibleEnum.Visible
            yield (
                about.name,
                _sheet_rows(book.get_sheet_by_name(about.name, load_merged_cells=True)) if is_shown else None,
            )
    except PasswordError as error:
        raise UnreadableError("it is encrypted; save a copy with no password") from error
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UnreadableError(f"it is damaged, or is not a workbook ({error})") from error


def parquet_rows(data: bytes) -> Grid:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file, number = pq.ParquetFile(pa.BufferReader(data)), 0
        _refuse_past(sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        if file.metadata.num_rows * file.metadata.num_columns > _MAX_CELLS:
            raise UnreadableError(f"it has more than {_MAX_CELLS:,} values; split it")
        yield 0, file.schema_arrow.names
        for batch in file.iter_batches(2000):
            for row in zip(*(map(text_of, column.to_pylist()) for column in batch.columns), strict=True):
                yield (number := number + 1), list(row)
    except (pa.ArrowException, OSError) as error:
        raise UnreadableError(f"it is damaged, or is not a Parquet file ({error})") from error
