"""One ingest: files in, a release out."""

import os
import time
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import UTC, datetime

from fonds.errors import FondsError
from fonds.lake import delta
from fonds.lake.draft import Draft, writing
from fonds.lake.snapshot import among
from fonds.lake.storage import Storage
from fonds.pipelines.box_index import pin_encoder
from fonds.pipelines.cluster import Cluster, Progress
from fonds.pipelines.discovery import discover
from fonds.pipelines.formats.registry import FORMATS
from fonds.pipelines.ledger import Ledger, Record, amended, holders, load_ledger, rows_of, settled
from fonds.pipelines.reading import Harvest, read_sources
from fonds.pipelines.records import Problem, Report, Source
from fonds.pipelines.replacing import replace_rows
from fonds.pipelines.staging import Options, Staged, stage
from fonds.settings import Settings


def _read(
    staged: Staged, held: dict[str, Record], settings: Settings, draft: Draft, cluster: Cluster
) -> tuple[dict[str, Record], Harvest]:
    """Read each content that is new or has a new recipe, once. Returns their records, with the outcome as status."""
    wanted: dict[str, Record] = {}
    for record in staged.records:
        if record.content not in held or held[record.content].recipe != record.recipe:
            wanted.setdefault(record.content, record)
    harvest, keep = Harvest(), {record.hash for record in held.values() if record.status == "read"}
    for recipe, step in staged.steps.items():
        if not (records := [record for record in wanted.values() if record.recipe == recipe]):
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


def _run(
    paths: Iterable[str | os.PathLike[str]], options: Options, settings: Settings, draft: Draft, cluster: Cluster
) -> Report:
    found, problems = discover(paths, draft.storage.url)
    before = load_ledger(draft)
    staged = stage(found, options, before, settings, draft, cluster.progress)
    read, harvest = _read(staged, holders(before), settings, draft, cluster)
    fresh = {content: record for content, record in read.items() if record.status != "failed"}
    after = settled(amended(before, staged.records, read), holders(before) | fresh)

    problems += staged.problems + harvest.problems
    causes = {problem.file: problem for problem in harvest.problems if problem.severity == "failed"}
    for record in staged.records:  # a copy of a file that failed has failed too
        if (first := read.get(record.content)) and first.file in causes and first.file != record.file:
            problems.append(replace(causes[first.file], file=record.file))
    tried = (
        {problem.file for problem in problems} | {record.file for record in fresh.values()} | (set(before) - set(after))
    )
    seen = {file.file for file in found}
    old = [Problem(row["file"], row["severity"], row["cause"], row["place"]) for row in draft.rows("problems")]
    # What was said of a file's rows holds for as long as they do; a failure holds until the file is seen again.
    standing = [p for p in old if p.file not in tried and not (p.file in seen and p.severity in ("failed", "skipped"))]

    def significant(ledger: Ledger) -> set[Record]:
        return {replace(record, modified=0) for record in ledger.values()}

    if fresh or significant(before) != significant(after) or set(old) != {*standing, *problems}:
        replace_rows(draft, before, after, fresh, harvest).refresh(draft, settings, cluster)
        changed = {file for file in before | after if before.get(file) != after.get(file)}
        draft.delete("files", among("file", changed))
        draft.add("files", rows_of(after[file] for file in sorted(changed & set(after))))
        draft.replace(
            "problems",
            [
                asdict(p)
                | {"visibility": after[p.file].visibility if p.file in after else options.visibility or "public"}
                for p in standing + problems
            ],
        )
        draft.publish()
    for original in {record.original for record in staged.records} - {
        r.original for r in (*before.values(), *after.values()) if r.status != "failed"
    }:
        draft.storage.delete(original)

    problems += [problem for problem in standing if problem.file in seen]
    unusable = {problem.file for problem in problems if problem.severity in ("failed", "set aside", "skipped")}
    was_read = [record.file for record in fresh.values() if record.status == "read"]
    return Report(was_read, sorted(seen - unusable - set(was_read)), problems, draft.release.number)


def ingest(
    storage: Storage, paths: Iterable[str | os.PathLike[str]], options: Options, settings: Settings, progress: Progress
) -> Report:
    started, clock = datetime.now(UTC), time.monotonic()
    with (
        writing(storage, settings.lease_wait_seconds, lambda: progress("Waiting for another run", 0, 1)) as draft,
        Cluster(settings.workers, progress) as cluster,
    ):
        start = draft.release.number
        report = _run(paths, options, settings, draft, cluster)
    report.seconds = time.monotonic() - clock
    if report.release != start:
        counts = {name: len(getattr(report, name)) for name in ("read", "unchanged", "set_aside", "failed")}
        delta.append(
            storage, "runs", [{"started": started, "seconds": report.seconds, "release": report.release} | counts]
        )
    return report
