"""Write a table's Parquet files. Workers do this; only the coordinator commits them."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage

Parts = dict[str, list[str]]  # by table


def table_of(name: str, rows: Sequence[Row]) -> pa.Table:
    """Columns that a row lacks are null."""
    return pa.Table.from_pylist(rows, RELEASED[name])


def keep_table(storage: Storage, folder: str, table: pa.Table, group: int = 65536) -> str:
    """`group` is the number of rows in a row group."""
    pq.write_table(table, sink := pa.BufferOutputStream(), group, compression="zstd")
    return storage.keep(folder, sink.getvalue().to_pybytes(), ".parquet")


def load_table(storage: Storage, path: str) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(storage.read(path))).read()


def write_part(storage: Storage, name: str, table: pa.Table) -> list[str]:
    """The paths written: none for an empty table."""
    if not len(table):
        return []
    table = table.cast(RELEASED[name])
    if name == "cells":  # a search reads one column of the form, and skips the row groups that lack it
        return [keep_table(storage, "tables/cells", table.sort_by("column"), 2048)]
    return [keep_table(storage, f"tables/{name}", table)]


def write_rows(storage: Storage, tables: dict[str, list[Row]]) -> Parts:
    return {name: write_part(storage, name, table_of(name, rows)) for name, rows in tables.items()}
