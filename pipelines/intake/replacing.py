"""Bring the tables into line with the ledger: drop the rows of old contents, and add those of new ones."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.schema import BETWEEN_FILES, for_audience, strictest
from fonds.lake.snapshot import PUBLIC, among
from fonds.paths import folder_of
from fonds.pipelines.formats.registry import FORMATS
from fonds.pipelines.intake.ledger import Ledger, Record, differences, holders, save_ledger, settled
from fonds.pipelines.intake.reading import Harvest
from fonds.pipelines.refresh import Stale
from fonds.pipelines.sheets.headings import finder_of


def _restamp(draft: Draft, tables: Iterable[str], now: dict[str, Record]) -> None:
    """Give the rows of each file the path and visibility of the record that now holds them."""

    def change(rows: pa.Table) -> pa.Table:
        records = [now[file] for file in rows["file"].to_pylist()]
        stamps: dict[str, list[str]] = {
            "file": [r.file for r in records],
            "visibility": [r.visibility for r in records],
        }
        if "audience" in rows.column_names:
            stamps["visibility"] = [*map(for_audience, (r.visibility for r in records), rows["audience"].to_pylist())]
        stamps["original"] = [r.original for r in records]
        stamps["reel"] = [folder_of(file) for file in stamps["file"]]
        return pa.table({name: stamps.get(name, rows[name]) for name in rows.column_names}, rows.schema)

    for table in tables if now else ():
        draft.update(table, among("file", now), change, set(map(folder_of, now)))


def _stamp(record: Record) -> tuple[str, ...]:
    return record.file, record.visibility, record.original


def replace_rows(draft: Draft, before: Ledger, after: Ledger, fresh: dict[str, Record], harvest: Harvest) -> Stale:
    """Saves the ledger too, and returns what must now be worked out again."""
    save_ledger(draft, before, after)
    held, holds = holders(before), holders(after)
    dropped = {record.file for content, record in held.items() if content not in holds or content in fresh}
    stamped = {
        record.file: holds[content]
        for content, record in (held | fresh).items()
        if content in holds and _stamp(record) != _stamp(holds[content])
    }
    stale = Stale.by(draft, dropped, reread=True) | Stale.by(draft, stamped, reread=False)
    for format in FORMATS.values():  # staff's corrections name a scan too, and outlive its rows
        theirs = {file for file in dropped if before[file].format == format.name}
        for table in format.tables if theirs else ():
            draft.delete(table, among("file", theirs), set(map(folder_of, theirs)))
    tables = {table for format in FORMATS.values() for table in format.tables}
    # Rows that stay take their new path first: a fresh file may now have their old one.
    _restamp(draft, tables, {file: record for file, record in stamped.items() if record.content not in fresh})
    for parts in harvest.parts:
        draft.attach(parts)
    _restamp(draft, tables, {file: record for file, record in stamped.items() if record.content in fresh})
    stale |= Stale.by(draft, {holds[content].file for content in fresh if content in holds}, reread=True)
    changed = differences(before, after) | {record.file for record in fresh.values()}
    stale |= Stale(
        papers=frozenset(f for f in changed if any(r and r.format != "sheet" for r in (before.get(f), after.get(f))))
    )
    return stale | Stale.by(draft, {record.file for record in stamped.values()}, reread=False)


def withhold_named_scans(draft: Draft, ledger: Ledger) -> tuple[Ledger, Stale]:
    """A sheet that an inventory lists as a withheld document is withheld like it. So is a copy of a document's scan."""
    named = draft.rows(
        "documents", ["document_file", "scans", "visibility"], ~PUBLIC & pc.field("document_file").is_valid()
    )
    if not named:
        return ledger, Stale()
    find = finder_of(file for file, record in ledger.items() if record.format == "sheet")
    raised = dict(ledger)
    copied = {record.content for record in ledger.values() if record.status == "duplicate"}
    for document in named:
        files = [*map(find, document["document_file"].split(BETWEEN_FILES))]
        for file in filter(None, files + [scan for scan in document["scans"] or () if ledger[scan].content in copied]):
            raised[file] = replace(raised[file], visibility=strictest(raised[file].visibility, document["visibility"]))
    raised = settled(raised, holders(ledger))
    return raised, replace_rows(draft, ledger, raised, {}, Harvest())
