"""Publish an earlier release's contents again."""

import logging
from dataclasses import replace

from fonds.errors import BadInputError, LakeError
from fonds.lake.contents import is_intact, needed
from fonds.lake.draft import Draft
from fonds.lake.parts import write_part
from fonds.lake.release import load_release, release_numbers
from fonds.lake.schema import strictest
from fonds.lake.snapshot import PUBLIC, Snapshot, among
from fonds.lake.storage import Storage
from fonds.pipelines.care.removing import withdraw
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.execution.runs import running
from fonds.pipelines.formats.registry import FORMATS
from fonds.pipelines.intake.ledger import holders, load_ledger, settled
from fonds.pipelines.intake.reading import Harvest
from fonds.pipelines.intake.replacing import replace_rows
from fonds.pipelines.refresh import Stale
from fonds.progress import Progress
from fonds.settings import Settings

log = logging.getLogger(__name__)


def _carry_withdrawals(draft: Draft, current: Snapshot, settings: Settings, cluster: Cluster) -> None:
    """Make a draft that holds an older release keep out what is removed now, and withhold what is withheld now."""
    before = load_ledger(draft)
    now = load_ledger(current)
    by_hash = {record.hash: record for record in sorted(now.values(), key=lambda record: record.status != "removed")}
    after = {file: record for file, record in now.items() if record.status == "removed"}
    for file, old in before.items():
        later = [record for record in (now.get(file), by_hash.get(old.hash) if old.hash else None) if record]
        status = "removed" if any(record.status == "removed" for record in later) else old.status
        visibility = strictest(old.visibility, *(record.visibility for record in later))
        after[file] = replace(old, status=status, visibility=visibility)
    overridden = draft.distinct("overrides", "collection") | current.distinct("overrides", "collection")
    draft.replace("overrides", current.rows("overrides"))
    withdraw(
        draft, before, settled(after, holders(before)), Stale(collections=frozenset(overridden)), settings, cluster
    )


def _reopened(draft: Draft, current: Snapshot) -> set[str]:
    """The collections in which the draft shows a box, a folder or a document more openly than is done now."""
    collections = set()
    for table, key in (("containers", "container_id"), ("documents", "document_id")):
        closed = {row[key]: row["visibility"] for row in current.rows(table, [key, "visibility"], ~PUBLIC)}
        for row in draft.rows(table, [key, "visibility", "collection"], among(key, closed)):
            if strictest(row["visibility"], closed[row[key]]) != row["visibility"]:
                collections.add(row["collection"])
    return collections


def _keep_description(
    draft: Draft, current: Snapshot, collections: set[str], settings: Settings, cluster: Cluster
) -> None:
    """Put back the present version of each file that describes them."""
    before = load_ledger(draft)
    now = load_ledger(current)
    files = current.distinct("entries", "file", among("collection", collections))
    tables = {table for file in files for table in FORMATS[now[file].format].tables}
    for table in tables:
        draft.delete(table, among("file", files))
    rows = {
        table: write_part(draft.storage, table, current.read(table, where=among("file", files))) for table in tables
    }
    after = before | {file: now[file] for file in files}
    stale = replace_rows(draft, before, after, {now[file].content: now[file] for file in files}, Harvest([rows]))
    withdraw(draft, after, after, stale | Stale(collections=frozenset(collections)), settings, cluster)


def roll_back(storage: Storage, number: int, settings: Settings, progress: Progress) -> int:
    """Returns the new release's number. What has been removed or withheld since stays so."""
    if number not in (kept := release_numbers(storage)):
        those = f"It keeps {kept[0]} to {kept[-1]}: see fonds releases." if kept else "It is empty."
        raise BadInputError(f"{storage.url} has no release {number}. {those}")
    with running(storage, settings, progress, f"rollback to {number}") as run:
        draft, current = run.draft, run.draft.snapshot()
        if number == current.release.number:
            return number
        if not (release := load_release(storage, number)):
            raise LakeError(f"Release {number} of {storage.url} is damaged, or has just been cleaned up.")
        wanted = needed(storage, [release]) - needed(storage, [current.release])
        if lost := [path for path in sorted(wanted) if not is_intact(storage, path)]:
            raise LakeError(
                f"Release {number} cannot be brought back: {len(lost):,} files are damaged, such as {lost[0]}."
            )
        draft.hold(release)
        _carry_withdrawals(draft, current, settings, run.cluster)
        if reopened := _reopened(draft, current):
            _keep_description(draft, current, reopened, settings, run.cluster)
            if still := _reopened(draft, current):
                raise BadInputError(
                    f"Release {number} would show records of {min(still)} that have been withheld since, so nothing "
                    "was changed. Withhold them with fonds access, and roll back again."
                )
            names = ", ".join(sorted(reopened))
            log.warning("The description of %s stays as it is now, since it withholds more than it did.", names)
        draft.publish()
    return run.report.release
