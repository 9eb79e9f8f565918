"""A run: it holds the lease and a cluster, cleans up after itself, and is recorded in `runs`."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fonds.errors import FondsError, LakeError
from fonds.lake import history
from fonds.lake.cleaning import clean, expired
from fonds.lake.draft import Draft, writable, writing
from fonds.lake.lease import Lease
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.records import Report
from fonds.progress import Progress
from fonds.settings import Settings

log = logging.getLogger(__name__)
PASS = "run"  # the kind of run that is recorded even when it finds nothing to do
_FAILURES_KEPT = 100  # `problems` has them all


class _Steps:
    """Passes progress on, and times the steps by it: each lasts until the next is heard of."""

    def __init__(self, lease: Lease, progress: Progress) -> None:
        self._lease = lease
        self._progress = progress
        self._since = time.monotonic()
        self._step: Row = {"step": "Looking for changes", "seconds": 0.0, "items": None}
        self._steps = {self._step["step"]: self._step}

    def timings(self) -> list[Row]:
        self._step["seconds"] += (now := time.monotonic()) - self._since
        self._since = now
        return list(self._steps.values())

    def begin(self, doing: str, done: int = 0, total: int = 1) -> None:
        self.timings()
        self._step = self._steps.setdefault(doing, {"step": doing, "seconds": 0.0, "items": None})
        self._lease.claim["progress"] = doing, done, total

    def __call__(self, doing: str, done: int, total: int) -> None:
        before = self._lease.claim.get("progress", ("", 0, 0))
        self.begin(doing, done, total)
        so_far = before[1] if before[0] == doing and before[1] <= done else 0
        self._step["items"] = (self._step["items"] or 0) + done - so_far
        self._progress(doing, done, total)


@dataclass
class Run:
    draft: Draft
    cluster: Cluster
    begin: Callable[[str], None]  # names a step that reports no progress
    report: Report = field(default_factory=Report)
    sources: list[str] = field(default_factory=list)  # of `fonds.toml`, that it has been through


def _row(run: Run) -> Row:
    report = run.report
    counts = {name: len(getattr(report, name)) for name in ("read", "updated", "unchanged", "set_aside", "failed")}
    failures = [{"file": p.file, "place": p.place, "cause": p.cause} for p in report.failed[:_FAILURES_KEPT]]
    return counts | {"failures": failures, "sources": run.sources, "release": report.release, "seconds": report.seconds}


def _tidy(draft: Draft, settings: Settings, *, has_published: bool) -> None:
    """The run's work is published, so a failure here must not pass for the run's."""
    try:
        with writable(draft.storage):
            dropped = expired(draft, settings.keep_releases, settings.keep_days)
            if dropped or has_published:
                clean(draft, dropped)
    except LakeError as error:
        log.warning("%s", error)


@contextmanager
def running(storage: Storage, settings: Settings, progress: Progress, kind: str = "ingest") -> Iterator[Run]:
    """`kind` is the command, as `runs` and the list of releases name it."""
    with writing(
        storage, settings.lease_wait_seconds, lambda: progress("Waiting for another run", 0, 1), kind
    ) as draft:
        lease = draft.lease
        assert lease
        start = draft.release.number
        clock = time.monotonic()
        steps = _Steps(lease, progress)
        run = Run(draft, Cluster(settings, steps), steps.begin)
        ending = {"outcome": "unchanged"}
        draft.on_publishing = lambda: steps.begin("Publishing")
        try:
            with writable(storage), run.cluster:
                yield run
            if has_published := draft.release.number != start:
                ending = {"outcome": "published"}
            if has_published or kind == PASS:
                steps.begin("Cleaning up")
                _tidy(draft, settings, has_published=has_published)
        except KeyboardInterrupt:
            ending = {"outcome": "stopped"}
            raise
        except BaseException as error:
            ending = {"outcome": "failed", "error": str(error) if isinstance(error, FondsError) else repr(error)}
            raise
        finally:
            run.report.seconds = time.monotonic() - clock
            run.report.release = draft.start.number
            if ending["outcome"] != "unchanged" or kind == PASS:
                try:
                    with writable(storage):
                        lease.renew()  # which finds out that the lake is gone far sooner than Delta does
                        history.record(storage, lease.claim, _row(run) | ending | {"timings": steps.timings()})
                except LakeError:
                    lease.is_abandoned = True
