"""Withdraw files, folders, reels or collections from the lake."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.cleaning import purge
from fonds.lake.draft import Draft
from fonds.lake.schema import strictest
from fonds.lake.snapshot import PUBLIC, among
from fonds.lake.storage import Storage
from fonds.paths import folder_of
from fonds.pipelines.catalogue.filings import page_key
from fonds.pipelines.catalogue.overrides import REMOVED, add_override, removed_collections
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.execution.runs import running
from fonds.pipelines.intake.discovery import file_name
from fonds.pipelines.intake.ledger import Ledger, load_ledger
from fonds.pipelines.intake.reading import Harvest
from fonds.pipelines.intake.replacing import replace_rows, withhold_named_scans
from fonds.pipelines.refresh import Stale
from fonds.progress import Progress
from fonds.settings import Settings

Name = str | os.PathLike[str]


def files_named(files: Mapping[str, bool], name: Name) -> set[str]:
    """Those at or under a path, or else the sheets of the reel of that name. `files` tells which are sheets."""
    path = file_name(name)
    reel = os.fspath(name).strip("/")
    found = {file for file in files if f"{file}/".startswith(f"{path}/")}
    return found or {file for file, is_sheet in files.items() if is_sheet and folder_of(file) == reel}


def _files_of(draft: Draft, ledger: Ledger, collection: str, *, purging: bool) -> set[str]:
    """Those that hold nothing but this collection. From the others only its rows go."""
    theirs = pc.field("collection") == collection
    files = set[str]()
    shared = set[str]()
    for table in ("entries", "filings", "totals"):
        files |= draft.distinct(table, "file", theirs)
        shared |= draft.distinct(table, "file", ~theirs)
    if purging and files & shared:
        raise BadInputError(
            f"{min(files & shared)} holds other collections too, so its bytes cannot be erased. "
            f"Take {collection} out of that file and ingest it, then purge. Nothing was removed."
        )
    named = (file for file, record in ledger.items() if record.collection == collection and record.status == "removed")
    return (files - shared).union(named)


def _with_companions(ledger: Ledger, files: set[str]) -> set[str]:
    """A copy under another path, or a scan's transcript, would keep the same pages searchable."""
    contents = {ledger[file].content for file in files if ledger[file].hash}
    files = files | {file for file, record in ledger.items() if record.content in contents}
    pages = {page_key(file) for file in files if ledger[file].format == "document"}
    return files | {file for file, record in ledger.items() if record.format == "markup" and page_key(file) in pages}


def _orphans(draft: Draft, ledger: Ledger, removed: set[str]) -> Ledger:
    """Withheld scans of the collections that `removed` describe. Losing their description must not open them."""
    theirs = among("collection", draft.distinct("entries", "collection", among("file", removed)))
    documents = draft.rows("documents", ["scans", "visibility"], theirs & ~PUBLIC)
    pairs = ((ledger[file], row["visibility"]) for row in documents for file in row["scans"] or ())
    return {old.file: replace(old, visibility=strictest(old.visibility, visibility)) for old, visibility in pairs}


def withdraw(draft: Draft, before: Ledger, after: Ledger, stale: Stale, settings: Settings, cluster: Cluster) -> None:
    stale |= replace_rows(draft, before, after, {}, Harvest())
    for table in ("entries", "totals"):
        draft.delete(table, among("collection", removed_collections(draft)))
    draft.delete("problems", among("file", [file for file, record in after.items() if record.status == "removed"]))
    stale.refresh(draft, settings, cluster, urgent=True)
    withhold_named_scans(draft, after)[1].refresh(draft, settings, cluster, urgent=True)


def remove(
    storage: Storage, names: Iterable[Name], settings: Settings, progress: Progress, *, erase: bool
) -> list[str]:
    with running(storage, settings, progress, "remove") as run:
        draft = run.draft
        before = load_ledger(run.draft)
        removed = set[str]()
        collections = set[str]()
        known = {
            file: record.format == "sheet" for file, record in before.items() if erase or record.status != "removed"
        }
        described = draft.distinct("containers", "collection") | (removed_collections(draft) if erase else set())
        for name in names:
            files, is_collection = files_named(known, name), name in described
            if not files and not is_collection:
                raise BadInputError(
                    f"No file, folder, reel or collection in the lake is named {os.fspath(name)}. Nothing was removed."
                )
            theirs = _files_of(draft, before, str(name), purging=erase) if is_collection else set()
            if files and theirs and files.isdisjoint(theirs):
                raise BadInputError(
                    f"{name} is a collection, and the folder of {min(files)}. Give whole paths. Nothing was removed."
                )
            removed |= files | theirs
            collections.update([str(name)] * is_collection)
        if not (removed := _with_companions(before, removed)) and not collections:
            return []
        for collection in collections:
            add_override(draft, {"collection": collection}, REMOVED)
        # Their records stay, which is what keeps them out of later runs.
        after = before | _orphans(draft, before, removed)
        after |= {file: replace(after[file], status="removed") for file in removed}
        withdraw(draft, before, after, Stale(collections=frozenset(collections)), settings, run.cluster)
        if erase:
            from fonds.pipelines.sheets.cell_index import expunge

            draft.delete("corrections", among("scan_file", removed))
            expunge(draft, settings.index, run.cluster)
        draft.publish()
        if erase:
            purge(draft)
    return sorted(removed)
