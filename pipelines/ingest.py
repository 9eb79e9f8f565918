"""One ingest: files in, a release out."""

import os
import tempfile
from collections.abc import Collection, Iterable
from dataclasses import replace

import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.parts import write_part
from fonds.lake.release import current_release
from fonds.lake.snapshot import Snapshot, among
from fonds.lake.storage import Storage
from fonds.pipelines.catalogue.containers import refresh_collections
from fonds.pipelines.catalogue.overrides import follow_renames, keep_out
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.execution.runs import running
from fonds.pipelines.intake import ocr
from fonds.pipelines.intake.discovery import listed
from fonds.pipelines.intake.gathering import Gathering
from fonds.pipelines.intake.ledger import UNREAD, Ledger, amended, differences, is_gone, settled
from fonds.pipelines.intake.options import Options
from fonds.pipelines.intake.problems import load_problems, save_problems, still_standing, unmatched_corrections
from fonds.pipelines.intake.replacing import replace_rows, withhold_named_scans
from fonds.pipelines.intake.staging import Staged, Stager
from fonds.pipelines.intake.summaries import summaries_of
from fonds.pipelines.records import MAY_RESTRICT, Problem, Report
from fonds.pipelines.refresh import Stale, is_outdated
from fonds.progress import Progress
from fonds.settings import Settings

Paths = Iterable[str | os.PathLike[str]]


class _Change:
    """What a gathering does to the ledger and to the problems."""

    def __init__(self, gathering: Gathering, unlisted: list[Problem]) -> None:
        self.gathering, stager, staged = gathering, gathering.stager, gathering.staged
        self.fresh = gathering.fresh
        self.before = stager.ledger if staged.records else {}
        self.after = settled(amended(self.before, staged.records, gathering.read), gathering.held | self.fresh)
        self.renewed = {record.file for record in self.fresh.values()}
        self.new = [*unlisted, *staged.problems, *gathering.harvest.problems]
        self.old = load_problems(stager.known)
        gone = self.before.keys() - self.after.keys()
        tried = staged.tried | {problem.file for problem in unlisted}
        self.standing = still_standing(self.old, self.renewed | gone, tried)

    @property
    def is_any(self) -> bool:
        # A schedule keeps even new times, so that it need not hash those files again each night.
        times = self.gathering.stager.options.watched and self.before != self.after
        return bool(
            self.fresh or times or differences(self.before, self.after) or set(self.old) != {*self.standing, *self.new}
        )

    def _save_problems(self) -> None:
        stager = self.gathering.stager
        everything = list(dict.fromkeys(self.standing + self.new))
        save_problems(stager.draft, everything, self.after or stager.ledger, stager.options.visibility or "public")

    def attach(self, before: Ledger, after: Ledger) -> Stale:
        stager = self.gathering.stager
        draft, options = stager.draft, stager.options
        earlier = stager.known if stager.is_dry else draft.snapshot()
        stale = replace_rows(draft, before, after, self.fresh, self.gathering.harvest)
        if no_forms := self.gathering.no_forms:
            draft.delete("scans", among("file", no_forms) & pc.field("set_aside").is_valid())
        # Where scans are filed depends on which descriptions have failed.
        self._save_problems()
        doubts = {p.file for p in {*self.old} ^ {*self.standing, *self.new} if p.cause.endswith(MAY_RESTRICT)}
        stale = (stale | Stale(papers=frozenset(doubts))).filed(draft)
        if stale.collections:
            follow_renames(draft, earlier)
        self.new += keep_out(draft, self.renewed, restore=options.restore)
        return stale

    def apply(self, settings: Settings, cluster: Cluster) -> None:
        stager = self.gathering.stager
        draft, stale = stager.draft, self.attach(self.before, self.after)
        read, problems = ocr.read_waiting(draft, settings, cluster)
        (stale | Stale(papers=frozenset(read))).refresh(draft, settings, cluster)
        self.after, stale = withhold_named_scans(draft, self.after or stager.ledger)
        stale.refresh(draft, settings, cluster)
        self.standing = [problem for problem in self.standing if problem.severity != "waiting"]
        self.new += [*problems, *unmatched_corrections(draft, self.renewed)]
        self._save_problems()

    def report(self, files: list[str]) -> Report:
        staged = self.gathering.staged
        seen = set(files) if self.standing else set()
        problems = list(dict.fromkeys([*self.new, *(problem for problem in self.standing if problem.file in seen)]))
        unusable = {p.file for p in problems if p.severity in UNREAD or (p.severity == "set aside" and not p.place)}
        unusable.update(staged.unsettled, staged.left_out)
        read = self.renewed - unusable
        updated = (differences(self.before, self.after) & staged.tried) - unusable - read
        others = unusable | read | updated
        report = Report(sorted(read), sorted(updated), [file for file in files if file not in others], problems)
        mappings = self.gathering.harvest.mappings
        return replace(report, unsettled=staged.unsettled, left_out=staged.left_out, mappings=mappings)


def _change(paths: Paths, stager: Stager, cluster: Cluster) -> tuple[_Change, list[str]]:
    found, problems = listed(paths, stager.known.storage.url)
    change = _Change(Gathering(stager, stager.stage(found, cluster), cluster), problems)
    return change, [each.file for each in found]


def take_in(paths: Paths, options: Options, settings: Settings, draft: Draft, cluster: Cluster) -> Report:
    """Publishes, if anything has changed."""
    change, files = _change(paths, Stager(options, settings, draft, draft), cluster)
    is_waiting = any(problem.severity == "waiting" for problem in change.standing)
    if change.is_any or is_outdated(draft, settings) or (is_waiting and ocr.is_due(draft, settings)):
        change.apply(settings, cluster)
        draft.publish()
    return replace(change.report(files), release=draft.release.number)


def read_again(files: Collection[str], settings: Settings, draft: Draft, cluster: Cluster) -> list[Problem]:
    """From the lake's own copies, with what each was read with. It does not publish."""
    stager = Stager(Options(afresh=True), settings, draft, draft)
    records = [stager.with_recipe(replace(stager.ledger[file], status="read")) for file in sorted(files)]
    change = _Change(Gathering(stager, Staged(records, tried=set(files)), cluster), [])
    change.apply(settings, cluster)
    return change.new


def ingest(storage: Storage, paths: Paths, options: Options, settings: Settings, progress: Progress) -> Report:
    with running(storage, settings, progress) as run:
        run.report = take_in(paths, options, settings, run.draft, run.cluster)
    return run.report


def retry(storage: Storage, settings: Settings, progress: Progress) -> Report:
    """The files that failed or had rows or pages rejected, and no others, each with the options that it had."""
    with running(storage, settings, progress, "retry") as run:
        failed = run.draft.distinct("problems", "file", pc.field("severity").isin(["failed", "rejected"]))
        failed = {file for file in failed if not is_gone(file)}
        known = run.draft.distinct("files", "file", among("file", failed))
        run.report = take_in(sorted(known), Options(afresh=True), settings, run.draft, run.cluster)
        cause = "it was never reached, so its options are not known; ingest it again as you did before"
        run.report.problems += [Problem(file, "failed", cause) for file in sorted(failed - known)]
    return run.report


def rehearse(storage: Storage, paths: Paths, options: Options, settings: Settings, progress: Progress) -> Report:
    """A dry run. Files are read where they lie, on this machine, into a lake that is thrown away."""
    known = Snapshot(storage, current_release(storage))
    settings = settings.model_copy(update={"scheduler": None})
    with tempfile.TemporaryDirectory(prefix="fonds-") as scratch, Cluster(settings, progress) as cluster:
        draft = Draft(Storage(scratch))
        draft.add("overrides", known.rows("overrides"))
        change, files = _change(paths, Stager(options, settings, known, draft), cluster)
        fresh = {record.file: record for record in change.fresh.values()}
        if any(record.format == "document" for record in fresh.values()):  # what is described already decides its box
            draft.attach(
                {"entries": write_part(draft.storage, "entries", known.read("entries", where=~among("file", fresh)))}
            )
        refresh_collections(draft, change.attach({}, fresh).collections, cluster)
        change.new += ocr.obstacles(draft, settings)
        pages = change.gathering.harvest.pages
        sheets = {file: pages.get(file, 1) for file, record in fresh.items() if record.format == "sheet"}
        report, summaries = change.report(files), summaries_of(draft, sheets)
    summaries = {file: summaries[file] for file in report.read if file in summaries}
    return replace(report, release=known.release.number, summaries=summaries, dry=True)
