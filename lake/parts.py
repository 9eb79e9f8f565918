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


def write_part(storage: Storage, name: str, table: pa.Table) -> list[str]:
    """The paths written: none for an empty table."""
    if not len(table):
        return []
    is_cells = name == "cells"
    if is_cells:  # a search reads one column of the form, and skips the row groups that lack it
        table = table.sort_by("column")
    sink = pa.BufferOutputStream()
    pq.write_table(table.cast(RELEASED[name]), sink, 2048 if is_cells else 65536, compression="zstd")
    return [storage.keep(f"tables/{name}", sink.getvalue().to_pybytes(), ".parquet")]


def write_rows(storage: Storage, tables: dict[str, list[Row]]) -> Parts:
    return {name: write_part(storage, name, table_of(name, rows)) for name, rows in tables.items()}
