"""One ingest: files in, a release out."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fonds.errors import FondsError
from fonds.lake.draft import Draft
from fonds.lake.schema import sheet_id
from fonds.lake.storage import Storage
from fonds.pipelines.cluster import Cluster, Progress
from fonds.pipelines.discovery import discover
from fonds.pipelines.encoding import pin_encoder
from fonds.pipelines.formats.registry import FORMATS
from fonds.pipelines.ledger import Ledger, Record, amended, differences, holders, load_ledger, save_ledger, settled
from fonds.pipelines.problems import load_problems, save_problems, still_standing, unmatched_corrections
from fonds.pipelines.reading import Harvest, read_sources
from fonds.pipelines.records import Problem, Report, Source
from fonds.pipelines.refresh import is_outdated
from fonds.pipelines.replacing import replace_rows, withhold_named_scans
from fonds.pipelines.runs import running
from fonds.pipelines.staging import Options, Staged, stage
from fonds.settings import Settings

Paths = Iterable[str | os.PathLike[str]]
_CLASH = "its hash starts like another file's, so their cell ids would clash; save it again to change its bytes"


def _read(
    staged: Staged, held: dict[str, Record], settings: Settings, draft: Draft, cluster: Cluster
) -> tuple[dict[str, Record], Harvest]:
    """Read each content that is new or has a new recipe, once. Returns their records, with the outcome as status."""
    wanted: dict[str, Record] = {}
    for record in staged.records:
        if record.content not in held or held[record.content].recipe != record.recipe:
            wanted.setdefault(record.content, record)
    harvest, keep = Harvest(), {record.hash for record in held.values() if record.status == "read"}
    owner = {sheet_id(record.hash): record.hash for record in (*wanted.values(), *held.values())}
    clashing = {record for record in wanted.values() if owner[sheet_id(record.hash)] != record.hash}
    harvest.problems += [Problem(record.file, "failed", _CLASH) for record in clashing]
    for recipe, step in staged.steps.items():
        if not (records := [r for r in wanted.values() if r.recipe == recipe and r not in clashing]):
            continue
        format = FORMATS[records[0].format]
        try:
            if "entries" in format.tables:
                pin_encoder(draft, settings)
        except FondsError as error:
            harvest.problems += [Problem(record.file, "failed", str(error)) for record in records]
            continue
        sources = [Source(r.file, r.hash, r.original, r.visibility, r.collection) for r in records]
        more = read_sources(cluster, draft.storage, format, step, sources, keep)
        harvest.parts += more.parts
        harvest.problems += more.problems
    outcome = {p.file: p.severity for p in harvest.problems if p.severity in ("failed", "set aside")}
    return {c: replace(r, status=outcome.get(r.file, "read")) for c, r in wanted.items()}, harvest


def _failed_copies(staged: Staged, read: dict[str, Record], harvest: Harvest) -> Iterator[Problem]:
    """A copy of a file that failed has failed too."""
    causes = {problem.file: problem for problem in harvest.problems if problem.severity == "failed"}
    for record in staged.records:
        if (first := read.get(record.content)) and first.file in causes and first.file != record.file:
            yield replace(causes[first.file], file=record.file)


def _discard_unused(storage: Storage, staged: Staged, *ledgers: Ledger) -> None:
    """The lake keeps no copy of what it could not read."""
    used = {record.original for ledger in ledgers for record in ledger.values() if record.status != "failed"}
    for original in {record.original for record in staged.records} - used:
        storage.delete(original)


def take_in(paths: Paths, options: Options, settings: Settings, draft: Draft, cluster: Cluster) -> Report:
    found, problems = discover(paths, draft.storage.url)
    before, seen = load_ledger(draft), {file.file for file in found}
    staged = stage(found, options, before, settings, draft, cluster)
    read, harvest = _read(staged, holders(before), settings, draft, cluster)
    fresh = {content: record for content, record in read.items() if record.status != "failed"}
    after = settled(amended(before, staged.records, read), holders(before) | fresh)

    problems += [*staged.problems, *harvest.problems, *_failed_copies(staged, read, harvest)]
    old, renewed = load_problems(draft), {record.file for record in fresh.values()}
    standing = still_standing(old, renewed | (before.keys() - after.keys()), seen)
    if fresh or differences(before, after) or set(old) != {*standing, *problems} or is_outdated(draft, settings):
        replace_rows(draft, before, after, fresh, harvest).refresh(draft, settings, cluster)
        after, stale = withhold_named_scans(draft, after)
        stale.refresh(draft, settings, cluster)
        problems += unmatched_corrections(draft, renewed)
        save_ledger(draft, before, after)
        save_problems(draft, list(dict.fromkeys(standing + problems)), after, options.visibility or "public")
        draft.publish()
        for part in {part for parts in harvest.parts for part in parts.get("sheets", ())} - {*draft.parts("sheets")}:
            draft.storage.delete(part)  # it was written again with its headings, so no release has ever had it
    _discard_unused(draft.storage, staged, before, after)

    problems += [problem for problem in standing if problem.file in seen]
    usable = seen - {problem.file for problem in problems if problem.severity in ("failed", "set aside", "skipped")}
    updated = (usable - renewed) & differences(before, after)
    return Report(
        sorted(usable & renewed), sorted(updated), sorted(usable - renewed - updated), problems, draft.release.number
    )


def ingest(storage: Storage, paths: Paths, options: Options, settings: Settings, progress: Progress) -> Report:
    with running(storage, settings, progress) as run:
        run.report = take_in(paths, options, settings, run.draft, run.cluster)
    return run.report
