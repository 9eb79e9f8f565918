"""The `files` table: which bytes each path held, and which path answers for bytes that several share."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Literal

import fsspec

from fonds.lake.schema import Visibility, strictest
from fonds.lake.snapshot import Row, Snapshot
from fonds.pipelines.formats.registry import FORMATS

Status = Literal["read", "set aside", "duplicate", "failed"]


@dataclass(frozen=True)
class Record:
    file: str
    visibility: Visibility
    status: Status
    format: str
    form: str | None
    collection: str | None
    hash: str
    original: str
    recipe: str
    size: int
    modified: float

    @property
    def content(self) -> str:
        """Files with the same content have one set of rows between them."""
        return self.hash if FORMATS[self.format].portable else f"{self.hash} {self.collection} {self.file}"

    @property
    def has_rows(self) -> bool:
        return self.status in ("read", "set aside")


Ledger = dict[str, Record]  # by file


def load_ledger(snapshot: Snapshot) -> Ledger:
    return {row["file"]: Record(**row) for row in snapshot.rows("files")}


def rows_of(records: Iterable[Record]) -> list[Row]:
    return [asdict(record) for record in records]


def holders(ledger: Ledger) -> dict[str, Record]:
    """For each content, the record whose path its rows name."""
    return {record.content: record for record in ledger.values() if record.has_rows}


def _is_gone(file: str) -> bool:
    fs, path = fsspec.url_to_fs(file)
    return not fs.exists(path)


def amended(before: Ledger, records: list[Record], read: dict[str, Record]) -> Ledger:
    """A file that fails keeps what its earlier version said. A file that has moved leaves its old path."""
    after, arrived = dict(before), {}
    for record in records:
        old = before.get(record.file)
        if record.content not in read or read[record.content].status != "failed":
            after[record.file] = arrived[record.hash] = record
        elif old is None or old.status == "failed":
            after[record.file] = replace(record, status="failed")
        elif record.visibility != "public":  # withholding must not wait for the file to be mended
            after[record.file] = replace(old, visibility=record.visibility)
    for old in before.values():
        new = arrived.get(old.hash)
        if new and old.collection == new.collection and after[old.file] is old and _is_gone(old.file):
            after[new.file] = new = replace(new, visibility=strictest(new.visibility, old.visibility))
            arrived[old.hash] = new
            del after[old.file]
    return after


def settled(ledger: Ledger, readings: dict[str, Record]) -> Ledger:
    """Give each content one holder, and all its copies the strictest of their visibilities.

    `readings` has, for each content, the record under which it was last read.
    """
    copies: dict[str, list[Record]] = {}
    for record in ledger.values():
        if record.status != "failed":
            copies.setdefault(record.content, []).append(record)
    result = dict(ledger)
    for content, records in copies.items():
        read, visibility = readings[content], strictest(*(record.visibility for record in records))
        holder = next((record for record in records if record.file == read.file), records[0])
        for record in records:
            status = read.status if record is holder else "duplicate"
            result[record.file] = replace(
                record, status=status, visibility=visibility, recipe=read.recipe, form=read.form
            )
    return result
