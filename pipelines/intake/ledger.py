"""The `files` table: which bytes each path held, and which path answers for bytes that several share."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

import fsspec

from fonds.lake.draft import Draft
from fonds.lake.schema import Visibility, strictest
from fonds.lake.snapshot import Snapshot, among
from fonds.lake.storage import as_os_errors
from fonds.pipelines.formats.registry import FORMATS
from fonds.pipelines.records import Source

Status = Literal["read", "set aside", "duplicate", "failed", "skipped", "removed"]
UNREAD = ("failed", "skipped")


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
    modified: float  # 0 makes even a scheduled pass try it again
    map: str | None = None  # JSON
    language: str | None = None
    named: bool | None = None  # its collection was given
    ingested: datetime | None = None

    @property
    def content(self) -> str:
        """Files with the same content have one set of rows between them."""
        where = "" if FORMATS[self.format].portable else f"{self.collection} {bool(self.named)} {self.file}"
        return f"{self.hash} {self.format} {where}"

    @property
    def source(self) -> Source:
        return Source(self.file, self.hash, self.original, self.visibility, self.collection, bool(self.named))

    @property
    def is_in_place(self) -> bool:
        return bool(self.original) and not self.original.startswith("originals/")

    @property
    def is_in(self) -> bool:
        return self.status not in (*UNREAD, "removed")

    @property
    def has_rows(self) -> bool:
        return self.status in ("read", "set aside")


Ledger = dict[str, Record]  # by file


def load_ledger(snapshot: Snapshot) -> Ledger:
    return {row["file"]: Record(**row) for row in snapshot.rows("files")}


def _changed(before: Ledger, after: Ledger) -> set[str]:
    pairs = ((file, before.get(file), after.get(file)) for file in before | after)
    return {file for file, old, new in pairs if old is not new and old != new}


def save_ledger(draft: Draft, before: Ledger, after: Ledger) -> None:
    changed = _changed(before, after)
    draft.delete("files", among("file", changed))
    draft.add("files", [vars(after[file]) for file in sorted(changed & after.keys())])


def differences(before: Ledger, after: Ledger) -> set[str]:
    """The files whose records differ in more than their time."""

    def timeless(record: Record | None) -> Record | None:
        return record and replace(record, modified=0)

    return {file for file in _changed(before, after) if timeless(before.get(file)) != timeless(after.get(file))}


def holders(ledger: Ledger) -> dict[str, Record]:
    """For each content, the record whose path its rows name."""
    return {record.content: record for record in ledger.values() if record.has_rows}


def is_gone(file: str) -> bool:
    try:
        fs, path = fsspec.url_to_fs(file, use_listings_cache=False)
        with as_os_errors():
            return not fs.info(path)  # `exists` would take a store that is down for an empty one
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (ImportError, ValueError):  # it never was a path
        return True
    except OSError:  # out of reach is not gone
        return False


def amended(before: Ledger, records: list[Record], read: dict[str, Record]) -> Ledger:
    """A file that fails keeps what its earlier version said. A file that has moved leaves its old path."""
    after, arrived = dict(before), set()
    for record in records:
        old = before.get(record.file)
        outcome = read.get(record.content, record)
        if outcome.status not in UNREAD:
            after[record.file] = record
            arrived.add(record.hash)
        elif old is None or old.status in UNREAD:
            after[record.file] = replace(
                record, status=outcome.status, ingested=None, modified=outcome.modified and record.modified
            )
        else:  # withholding must not wait for the file to be mended
            after[record.file] = replace(old, visibility=strictest(old.visibility, record.visibility))
    for old in before.values():
        has_left = old.status in UNREAD or (old.hash in arrived and old.status != "removed")
        if has_left and after[old.file] is old and is_gone(old.file):
            del after[old.file]
    return after


def settled(ledger: Ledger, readings: dict[str, Record]) -> Ledger:
    """Give each content one holder, and all its copies the strictest of their visibilities.

    `readings` has, for each content, the record under which it was last read.
    """
    copies: dict[str, list[Record]] = {}
    for record in ledger.values():
        if record.is_in:
            copies.setdefault(record.content, []).append(record)
    result = dict(ledger)
    for content, records in copies.items():
        if len(records) == 1 and records[0] is readings[content]:  # as most of a large lake is
            continue
        read = readings[content]
        visibility = strictest(*(record.visibility for record in records))
        holder = next((record for record in records if record.file == read.file), records[0])
        for record in records:
            status = read.status if record is holder else "duplicate"
            shared = {name: getattr(read, name) for name in ("recipe", "form", "language", "ingested")}
            result[record.file] = replace(record, status=status, visibility=visibility, **shared)
    return result
