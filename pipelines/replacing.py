"""Bring the tables into line with the ledger: drop the rows of old contents, and add those of new ones."""

from collections.abc import Iterable

import pyarrow as pa

from fonds.lake.draft import Draft
from fonds.lake.snapshot import among
from fonds.pipelines.formats.registry import FORMATS
from fonds.pipelines.ledger import Ledger, Record, holders
from fonds.pipelines.reading import Harvest
from fonds.pipelines.records import folder_of
from fonds.pipelines.refresh import Stale


def _restamp(draft: Draft, tables: Iterable[str], now: dict[str, Record]) -> None:
    """Give the rows of each file the path and visibility of the record that now holds them."""

    def change(rows: pa.Table) -> pa.Table:
        records = [now[file] for file in rows["file"].to_pylist()]
        stamps: dict[str, list[str]] = {
            "file": [r.file for r in records],
            "visibility": [r.visibility for r in records],
        }
        stamps["reel"] = [folder_of(file) for file in stamps["file"]]
        return pa.table({name: stamps.get(name, rows[name]) for name in rows.column_names}, rows.schema)

    for table in tables if now else ():
        draft.update(table, among("file", now), change)


def replace_rows(draft: Draft, before: Ledger, after: Ledger, fresh: dict[str, Record], harvest: Harvest) -> Stale:
    held, holds = holders(before), holders(after)
    dropped = {record.file for content, record in held.items() if content not in holds or content in fresh}
    stamped = {
        record.file: holds[content]
        for content, record in (held | fresh).items()
        if content in holds and (record.file, record.visibility) != (holds[content].file, holds[content].visibility)
    }
    touched = dropped | set(stamped)
    formats = {record.format for record in (*held.values(), *fresh.values()) if record.file in touched}
    tables = {table for format in formats for table in FORMATS[format].tables}
    stale = Stale.by(draft, touched)
    for table in tables:
        draft.delete(table, among("file", dropped))
    # Rows that stay take their new path first: a fresh file may now have their old one.
    _restamp(draft, tables, {file: record for file, record in stamped.items() if record.content not in fresh})
    for parts in harvest.parts:
        draft.attach(parts)
    _restamp(draft, tables, {file: record for file, record in stamped.items() if record.content in fresh})
    return stale | Stale.by(draft, {record.file for record in (*fresh.values(), *stamped.values())})
