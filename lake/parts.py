"""Write a table's Parquet files. Workers do this; only the coordinator commits them."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import Row, reel_prefix
from fonds.lake.storage import Storage

Parts = dict[str, list[str]]  # by table
# A hit reads the row group that holds its sheet or its person, so those are small.
_GROUPS = {"sheets": 128, "people": 1024}
_ENCODINGS = dict.fromkeys(("cell_id", "x0", "y0", "x1", "y1"), "DELTA_BINARY_PACKED")
_ENCODINGS |= dict.fromkeys(
    ("corners.list.element", "unlisted", "guesses.list.element.probability"), "BYTE_STREAM_SPLIT"
)
_REPEATING = ["reel", "column", "holds", "reading", "reader", "file", "visibility", "guesses.list.element.text"]
_REPEATING += ["columns.list.element.name", "columns.list.element.holds"]


def table_of(name: str, rows: Sequence[Row]) -> pa.Table:
    """Columns that a row lacks are null."""
    return pa.Table.from_pylist(rows, RELEASED[name])


def keep_table(storage: Storage, folder: str, table: pa.Table, group: int = 65536, prefix: str = "") -> str:
    """`group` is the number of rows in a row group."""
    encodings = {path: how for path, how in _ENCODINGS.items() if path.partition(".")[0] in table.column_names}
    options = {"column_encoding": encodings, "use_dictionary": _REPEATING} if encodings else {}
    pq.write_table(table, sink := pa.BufferOutputStream(), group, compression="zstd", **options)
    return storage.keep(folder, memoryview(sink.getvalue()), ".parquet", prefix)


def load_table(storage: Storage, path: str, dictionary: Sequence[str] = ()) -> pa.Table:
    """The columns in `dictionary` keep each distinct value once."""
    return pq.ParquetFile(pa.BufferReader(storage.read(path)), read_dictionary=list(dictionary)).read()


def write_part(storage: Storage, name: str, table: pa.Table) -> list[str]:
    """The paths written: none for an empty table."""
    table = table.cast(RELEASED[name])
    folder = f"tables/{name}"
    group = _GROUPS.get(name, 65536)
    if "reel" not in table.column_names:
        return [keep_table(storage, folder, table, group)] if len(table) else []
    if name == "cells":  # like values compress better together
        table = table.sort_by("column")
    return [
        keep_table(storage, folder, table.filter(pc.field("reel") == reel), group, reel_prefix(reel))
        for reel in table["reel"].unique().to_pylist()
    ]


def write_rows(storage: Storage, tables: dict[str, list[Row]]) -> Parts:
    return {name: write_part(storage, name, table_of(name, rows)) for name, rows in tables.items()}
