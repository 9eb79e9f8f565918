"""The Delta logs of the lake's tables."""

import json
import time
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
from deltalake.transaction import AddAction, RemoveAction

from fonds.lake.live import LIVE
from fonds.lake.schema import FORMAT_VERSION, RELEASED
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage


def _has_version(storage: Storage, name: str, version: int) -> bool:
    return storage.exists(f"tables/{name}/_delta_log/{version:020d}.json")


def _opened(storage: Storage, name: str) -> DeltaTable:
    url = storage.url_of(f"tables/{name}")
    if DeltaTable.is_deltatable(url):
        return DeltaTable(url)
    # Old releases pin old versions, so the log must never be trimmed by age.
    settings = {"delta.enableExpiredLogCleanup": "false", "delta.appendOnly": str(name in LIVE).lower()}
    description = f"fonds lake format {FORMAT_VERSION}"
    return DeltaTable.create(url, (RELEASED | LIVE)[name], "ignore", None, name, description, settings)


def _parts(table: DeltaTable, name: str) -> list[str]:
    return [f"tables/{name}/{url.rpartition('/')[2]}" for url in table.file_uris()]


def _addition(storage: Storage, part: str, now: int) -> AddAction:
    with storage.fs.open(storage.path(part)) as file:
        statistics = json.dumps({"numRecords": pq.read_metadata(file).num_rows})
        return AddAction(part.rpartition("/")[2], file.size, {}, now, True, statistics)


def is_ahead(storage: Storage, name: str, version: int) -> bool:
    """Whether a run committed past `version` and never published."""
    return _has_version(storage, name, version + 1)


def commit(storage: Storage, name: str, parts: Sequence[str]) -> int:
    """Make the table's head hold exactly `parts`, whatever an unfinished run left there. Returns its version."""
    table, now = _opened(storage, name), int(time.time() * 1000)
    head, wanted = set(_parts(table, name)), set(parts)
    actions: list[AddAction | RemoveAction] = [_addition(storage, part, now) for part in sorted(wanted - head)]
    actions += [RemoveAction(part.rpartition("/")[2], True, now) for part in sorted(head - wanted)]
    if actions:
        table.create_write_transaction(actions, "append", RELEASED[name])
        table.update_incremental()
    return table.version()


def append(storage: Storage, name: str, rows: Sequence[Row]) -> None:
    """Add to a live table. Any number of processes may do so at once."""
    write_deltalake(_opened(storage, name), pa.Table.from_pylist(rows, LIVE[name]), mode="append")


def live_parts(storage: Storage, name: str) -> list[str]:
    return _parts(_opened(storage, name), name) if _has_version(storage, name, 0) else []
