"""Check a release: its files against their checksums, and its tables, logs and indices against each other."""

import io
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
from deltalake.exceptions import DeltaError

from fonds.lake import delta
from fonds.lake.contents import ORIGINALS, checksum_in, derived, is_intact, needed, sources
from fonds.lake.live import LIVE
from fonds.lake.parts import load_table
from fonds.lake.schema import SHEET_BITS
from fonds.lake.shards import CellIndices
from fonds.lake.snapshot import LISTED, Snapshot, among, dataset_of
from fonds.lake.sql import run_sql
from fonds.lake.storage import Storage
from fonds.models import arrays
from fonds.progress import Progress

Kind = Literal["file", "original", "preview", "log", "live", "rows", "catalogue", "cells", "boxes"]


@dataclass(frozen=True)
class Fault:
    kind: Kind
    what: str  # a path in the lake, or a source file
    problem: str


def _strays(table: str) -> str:
    """Rows may be withheld more strictly than their file, never less."""
    strictness = "list_position(['public', 'restricted', 'internal'], {}.visibility)"
    return (
        f"SELECT file FROM (SELECT DISTINCT file, visibility FROM {table}) AS theirs ANTI JOIN "
        "(FROM files WHERE status IN ('read', 'set aside')) AS ledger "
        f"ON theirs.file = ledger.file AND {strictness.format('theirs')} >= {strictness.format('ledger')}"
    )


# Each query gives the source files whose rows are wrong.
_RULES: dict[str, tuple[Kind, str]] = {
    **{
        f"its rows in {table} disagree with its status or visibility in files": ("rows", _strays(table))
        for table in ("scans", "sheets", "headings", "cells", "people", "entries", "pages")
    },
    "it was read as a sheet, and is not in scans": (
        "rows",
        "SELECT file FROM files WHERE format = 'sheet' AND status = 'read' EXCEPT SELECT file FROM scans",
    ),
    "it does not have exactly one row in sheets": (
        "rows",
        "SELECT scans.file FROM scans LEFT JOIN sheets USING (sheet_id) WHERE set_aside IS NULL "
        "GROUP BY scans.file, sheet_id HAVING count(sheets.file) != 1",
    ),
    "it has people, and no cells": ("rows", "SELECT file FROM people EXCEPT SELECT file FROM cells"),
    "its documents lie in a box that containers lacks": (
        "catalogue",
        "SELECT file FROM documents ANTI JOIN containers USING (box_id) WHERE box_id IS NOT NULL",
    ),
}


def _state(storage: Storage, path: str, checksum: str | None) -> str | None:
    if path.startswith("previews/"):  # named for its scan, so it has only a ZIP file's own checksums
        try:
            return "it is damaged" if zipfile.ZipFile(io.BytesIO(storage.read(path))).testzip() else None
        except zipfile.BadZipFile:
            return "it is damaged"
    try:
        return None if storage.checksum(path).startswith(checksum or "") else "it does not match its checksum"
    except FileNotFoundError:
        return "it is missing"
    except ConnectionError:
        raise
    except OSError as error:  # such as a bad sector
        return f"it cannot be read: {error.strerror or error}"


def _files(snapshot: Snapshot, progress: Progress) -> Iterator[Fault]:
    storage, release = snapshot.storage, snapshot.release
    paths, in_place = derived(release), {}
    if all(is_intact(storage, part) for part in snapshot.parts("files")):
        paths = needed(storage, [release])
        in_place = {row["original"]: row["hash"] for row in sources(storage, [release]) if row["original"]}
    checksums = {path: checksum_in(path) for path in sorted(paths)} | in_place
    with ThreadPoolExecutor(4) as pool:
        states = pool.map(lambda item: _state(storage, *item), checksums.items())
        for done, (path, problem) in enumerate(zip(checksums, states, strict=True), 1):
            progress("Checking files", done, len(checksums))
            if problem:
                is_original = path in in_place or path.startswith(ORIGINALS)
                yield Fault(
                    "original" if is_original else "preview" if path.startswith("previews/") else "file", path, problem
                )


def _logs(snapshot: Snapshot) -> Iterator[Fault]:
    storage = snapshot.storage
    for name, version in snapshot.release.versions.items():
        try:
            agrees = sorted(delta.parts_at(storage, name, version)) == sorted(snapshot.parts(name))
        except (DeltaError, FileNotFoundError):
            agrees = False
        if not agrees:
            yield Fault("log", f"tables/{name}/_delta_log", f"its version {version} does not list the release's files")
    for name, schema in LIVE.items():
        try:
            for _ in dataset_of(storage, delta.live_parts(storage, name), schema).to_batches():
                pass
        except (DeltaError, OSError, pa.ArrowException) as error:
            yield Fault("live", f"tables/{name}", f"it cannot be read: {error}")


def _cell_index(snapshot: Snapshot) -> Iterator[Fault]:
    """The two sides' cells are compared by their number and the sum of their ids, which takes no memory."""
    from fonds.models.indices.column_shard import ColumnShard

    rosters, count, total = [np.zeros(0, np.int64)], 0, 0
    for shard in CellIndices.of(snapshot.release).shards:
        rosters.append(load_table(snapshot.storage, shard.roster)["sheet_id"].to_numpy())
        for files in shard.columns.values():
            with tempfile.TemporaryDirectory() as folder:
                ids = ColumnShard.load(snapshot.storage.on_disk(files.path, folder)).ids()
            ids = ids[np.isin(ids & SHEET_BITS, rosters[-1])]
            count = count + len(ids)
            total = total + int(ids.astype(np.uint64).sum())
    sheets = np.sort(snapshot.read("sheets", ["sheet_id"])["sheet_id"].to_numpy())
    (cells,) = run_sql(snapshot, "SELECT count(*) AS n, coalesce(sum(cell_id), 0)::TEXT AS sum FROM cells").to_pylist()
    if not np.array_equal(np.sort(indexed := np.concatenate(rosters)), sheets):
        yield Fault("cells", "indices/cells", f"its {len(indexed):,} sheets are not the {len(sheets):,} of the table")
    elif count != cells["n"] or (total - int(cells["sum"])) % 2**64:
        yield Fault("cells", "indices/cells", f"its {count:,} cells are not the {cells['n']:,} of the table")


def _box_index(snapshot: Snapshot) -> Iterator[Fault]:
    def named(boxes: pa.Table) -> list[str]:
        return sorted(map(repr, zip(boxes["collection"].to_pylist(), boxes["box"].to_pylist(), strict=True)))

    indices, boxes = snapshot.release.indices, among("level", ["box"])
    for view, shown in (("public", boxes & LISTED), ("staff", boxes)):
        wanted = named(snapshot.read("containers", ["collection", "box"], shown))
        found = []
        if entry := indices.get(f"boxes/{view}") or (view == "staff" and indices.get("boxes/public")):
            with tempfile.TemporaryDirectory() as folder:
                saved = arrays.Mapped(snapshot.storage.on_disk(entry["path"], folder))
            found = named(pa.Table.from_struct_array(saved["shown.box"]))
        if found != wanted:
            problem = f"its {len(found):,} boxes are not the {len(wanted):,} of the table, for the {view} view"
            yield Fault("boxes", "indices/boxes", problem)


def verify(snapshot: Snapshot, progress: Progress) -> list[Fault]:
    """Tables and indices are compared only if their files are whole."""
    with snapshot.reading("The files"):
        faults = [*_files(snapshot, progress), *_logs(snapshot)]
        if any(fault.kind == "file" and not fault.what.startswith("models/") for fault in faults):
            return faults
        progress("Comparing tables and indices", 0, 1)
        for problem, (kind, query) in _RULES.items():
            faults += [Fault(kind, file, problem) for file in sorted({*run_sql(snapshot, query)["file"].to_pylist()})]
        return [*faults, *_cell_index(snapshot), *_box_index(snapshot)]
