"""The Delta logs of the lake's tables."""

import json
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, Schema
from deltalake.exceptions import CommitFailedError, DeltaError
from deltalake.transaction import AddAction, RemoveAction

from fonds.lake.live import LIVE
from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import Row, dataset_of
from fonds.lake.storage import Storage, sync

_WRITERS = 200  # that may get their rows in ahead of one append
_TRIES = 5  # of a commit that another process's creating or widening of the table can overtake


def _has_version(storage: Storage, name: str, version: int) -> bool:
    return storage.exists(f"tables/{name}/_delta_log/{version:020d}.json")


def _opened(storage: Storage, name: str) -> DeltaTable:
    return DeltaTable(storage.url_of(f"tables/{name}"))


def _writable(storage: Storage, name: str) -> DeltaTable:
    """The table, created or given the columns that it lacks. Its older files read as null in those."""
    url, schema = storage.url_of(f"tables/{name}"), (RELEASED | LIVE)[name]
    if _has_version(storage, name, 0):
        table = _opened(storage, name)
        present = {field.name for field in table.schema().fields}
        if missing := [field.with_nullable(True) for field in schema if field.name not in present]:
            table.alter.add_columns(Schema.from_arrow(pa.schema(missing)).fields)
        return table
    # Old releases pin old versions, so the log must never be trimmed by age.
    settings = {"delta.enableExpiredLogCleanup": "false", "delta.appendOnly": str(name in LIVE).lower()}
    return DeltaTable.create(url, schema, "ignore", None, name, "A table of a fonds lake", settings)


def _parts(table: DeltaTable, name: str) -> list[str]:
    return [f"tables/{name}/{url.rpartition('/')[2]}" for url in table.file_uris()]


def _flush(storage: Storage, name: str, table: DeltaTable) -> None:
    """Delta leaves what it writes to a disk in the system's cache."""
    log = f"tables/{name}/_delta_log"
    for path in (f"{log}/{table.version():020d}.json", log) if storage.is_local else ():
        sync(storage.path(path))


def _addition(storage: Storage, part: str, now: int) -> AddAction:
    with storage.fs.open(storage.path(part)) as file:
        statistics = json.dumps({"numRecords": pq.read_metadata(file).num_rows})
        return AddAction(part.rpartition("/")[2], file.size, {}, now, True, statistics)


def is_at(storage: Storage, name: str, version: int) -> bool:
    """False if a run committed past `version` and never published, or if the log is lost."""
    return _has_version(storage, name, version) and not _has_version(storage, name, version + 1)


def commit(storage: Storage, name: str, parts: Sequence[str]) -> int:
    """Make the table's head hold exactly `parts`, whatever an unfinished run left there. Returns its version."""
    table = _writable(storage, name)
    now = int(time.time() * 1000)
    head = set(_parts(table, name))
    wanted = set(parts)
    actions: list[AddAction | RemoveAction] = [_addition(storage, part, now) for part in sorted(wanted - head)]
    actions += [RemoveAction(part.rpartition("/")[2], name not in LIVE, now) for part in sorted(head - wanted)]
    if actions:
        table.create_write_transaction(actions, "append", table.schema())
        table.update_incremental()
    _flush(storage, name, table)
    return table.version()


def _add_live(storage: Storage, name: str, rows: pa.Table, replacing: Sequence[str] = ()) -> None:
    """Delta's own writer does not sync its files, and fails in a folder with a bracket in its name."""
    pq.write_table(rows, sink := pa.BufferOutputStream(), compression="zstd")
    file = f"part-{uuid.uuid4()}.parquet"
    data = memoryview(sink.getvalue())
    now = int(time.time() * 1000)
    storage.write(f"tables/{name}/{file}", data)
    added = AddAction(file, len(data), {}, now, not replacing, json.dumps({"numRecords": len(rows)}))
    actions: list[AddAction | RemoveAction] = [added]
    actions += [RemoveAction(part.rpartition("/")[2], False, now) for part in replacing]
    patient = CommitProperties(max_commit_retries=_WRITERS)
    for left in reversed(range(_TRIES)):
        with suppress(*[CommitFailedError] * bool(left)):
            table = _writable(storage, name)
            table.create_write_transaction(actions, "append", table.schema(), commit_properties=patient)
            table.update_incremental()
            return _flush(storage, name, table)
    return None


def append(storage: Storage, name: str, rows: Sequence[Row]) -> None:
    """Add to a live table. Any number of processes may do so at once."""
    _add_live(storage, name, pa.Table.from_pylist(rows, LIVE[name]))


def merge_live(storage: Storage, name: str, many: int, small: int) -> None:
    """Merge its files of under `small` bytes once they are `many`. They stay a week for readers, and appends go on.

    Only the holder of the lease may: two merges of the same files would double their rows.
    """
    if _has_version(storage, name, many - 1) and len(parts := live_parts(storage, name)) >= many:
        sizes = storage.sizes(f"tables/{name}")
        if len(parts := [part for part in parts if sizes.get(part, small) < small]) >= many:
            _add_live(storage, name, dataset_of(storage, parts, LIVE[name]).to_table().combine_chunks(), parts)
            _opened(storage, name).vacuum(dry_run=False)


def parts_at(storage: Storage, name: str, version: int) -> list[str]:
    return _parts(DeltaTable(storage.url_of(f"tables/{name}"), version), name)


def live_parts(storage: Storage, name: str) -> list[str]:
    try:
        return _parts(_opened(storage, name), name) if _has_version(storage, name, 0) else []
    except DeltaError as error:
        raise OSError(str(error)) from error
