"""Mend what `verify` found: fetch whole copies where there are any, and work the rest out again from the originals."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from fonds.errors import LakeError
from fonds.lake.contents import ORIGINALS, checksum_in, is_intact, paths_in, sources
from fonds.lake.draft import Draft
from fonds.lake.shards import CellIndices
from fonds.lake.snapshot import among, may_hold
from fonds.lake.storage import Storage, digest
from fonds.paths import folder_of
from fonds.pipelines.care.verifying import Fault, verify
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.execution.runs import running
from fonds.pipelines.formats.registry import FORMATS
from fonds.pipelines.formats.sheets import SHEETS
from fonds.pipelines.ingest import read_again
from fonds.pipelines.intake.ledger import holders, load_ledger
from fonds.pipelines.refresh import Stale
from fonds.pipelines.sheets.cell_index import refresh_cell_indices
from fonds.progress import Progress
from fonds.settings import Settings

_STAFFS = ("files", "corrections", "overrides")  # they hold what staff have said, which no scan does
_CATALOGUE = ("containers", "documents", "edges", "filings")


class _Auto:
    form = map = language = None


def _fetch(storage: Storage, path: str, places: Collection[str]) -> None:
    for place in places:
        with suppress(OSError):
            data = storage.read(place)
            if digest(data).startswith(checksum_in(path) or "no checksum"):
                return storage.write(path, data)
    return None


def _fetch_copies(draft: Draft, faults: list[Fault], backup: Storage | None) -> None:
    """From the backup, or from where an original was ingested."""
    storage, ingested = draft.storage, defaultdict(list)
    for fault in faults:
        if backup and fault.kind in ("file", "original") and checksum_in(fault.what):
            _fetch(storage, fault.what, [backup.url_of(fault.what)])
    if all(is_intact(storage, part) for part in draft.parts("files")):
        for row in sources(storage, [draft.release]):
            ingested[row["original"]].append(row["file"])
    for fault in faults:
        if fault.what.startswith(ORIGINALS) and not is_intact(storage, fault.what):
            _fetch(storage, fault.what, ingested[fault.what])


class _Rebuild:
    def __init__(self, draft: Draft, faults: list[Fault]) -> None:
        self.draft = draft
        self.held = list(holders(load_ledger(draft)).values())
        self.damaged = {fault.what for fault in faults if fault.kind == "file"}
        self.kinds = {fault.kind for fault in faults}
        self.lost = {name: sorted(self.damaged & {*parts}) for name, parts in draft.release.tables.items()}
        self.lost = {name: parts for name, parts in self.lost.items() if parts}
        self.wrong = {fault.what for fault in faults if fault.kind == "rows"}
        draft.detach(self.lost)

    def unread(self) -> set[str]:
        """The files whose rows were wrong, or may have been in a lost part. Only a sheet's rows always share one."""
        files = self.wrong & {record.file for record in self.held}
        for table, parts in self.lost.items():
            theirs = {record.file for record in self.held if table in FORMATS[record.format].tables}
            if table in SHEETS.tables:
                theirs -= self.draft.distinct(table, "file")
                theirs = {file for file in theirs if may_hold(parts, [folder_of(file)])}
            files |= theirs
        return files

    def drop_indices(self, settings: Settings) -> None:
        release, cells = self.draft.release, CellIndices.of(self.draft.release)
        if "cells" in self.kinds or self.damaged.intersection(paths_in(cells.model_dump()["quantizers"])):
            release.indices.pop("cells", None)
        elif self.damaged & cells.paths():
            cells.shards = [shard for shard in cells.shards if not self.damaged & shard.paths()]
            release.indices["cells"] = cells.model_dump()
        for name, entry in list(release.indices.items()):
            if name != "cells" and self.damaged.intersection(paths_in(entry)):
                del release.indices[name]
                self.kinds.add("boxes")
        for name in [name for name, path in release.models.items() if path in self.damaged]:
            if name == "reader":
                SHEETS.prepare(_Auto(), settings, self.draft)
            else:
                release.models.pop("encoder_name", None)
                self.kinds.add("boxes")

    def run(self, unread: set[str], settings: Settings, cluster: Cluster) -> None:
        draft, strays = self.draft, self.wrong - unread
        draft.storage.delete(*self.damaged)  # or a whole file of the same name would not be written
        self.drop_indices(settings)
        for table in ("people", *{table for format in FORMATS.values() for table in format.tables} - {*_STAFFS}):
            draft.delete(table, among("file", strays))
        for problem in read_again(unread, settings, draft, cluster) if unread else ():
            if problem.severity == "failed":
                raise LakeError(f"Nothing was rebuilt, since a file could not be read again. {problem}")
        sheets = draft.distinct("sheets", "file")
        stale = Stale()
        if "people" in self.lost:
            stale |= Stale.by(draft, sheets - draft.distinct("people", "file"), reread=False)
        if strays or self.kinds & {"catalogue", "boxes"} or self.lost.keys() & {*_CATALOGUE}:
            papers = frozenset(record.file for record in self.held if record.format != SHEETS.name)
            stale = (stale | Stale(papers=papers)).filed(draft)
            named = draft.distinct("entries", "collection") | draft.distinct("containers", "collection")
            stale |= Stale(collections=frozenset(named | draft.distinct("filings", "collection")))
        stale.refresh(draft, settings, cluster)
        if sheets or "cells" in draft.release.indices:
            refresh_cell_indices(draft, (), settings.index, cluster)


def repair(storage: Storage, backup: Storage | None, settings: Settings, progress: Progress) -> None:
    """Nothing is rebuilt if that would lose rows: from a damaged original, or over what staff have said."""
    with running(storage, settings, progress, "repair") as run:
        draft, progress = run.draft, run.cluster.progress
        _fetch_copies(draft, faults := verify(draft, progress), backup)
        if backup or any(fault.kind == "original" for fault in faults):
            faults = verify(draft, progress)
        storage.delete(*(fault.what for fault in faults if fault.kind == "preview"))
        faults = [fault for fault in faults if fault.kind not in ("preview", "live")]
        unusable = {fault.what for fault in faults if fault.kind in ("original", "file")}
        if {fault.kind for fault in faults} <= {"original"} or any(unusable & {*draft.parts(t)} for t in _STAFFS):
            return
        rebuild = _Rebuild(draft, faults)
        unread = rebuild.unread()
        if any(record.file in unread and record.original in unusable for record in rebuild.held):
            return
        rebuild.run(unread, settings, run.cluster)
        for fault in faults:
            if fault.kind == "log":
                storage.delete(*storage.sizes(fault.what))
        draft.publish()
