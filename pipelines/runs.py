"""A run: it holds the lease and a cluster, and is recorded in `runs`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from fonds.lake import delta
from fonds.lake.draft import Draft, writing
from fonds.lake.storage import Storage
from fonds.pipelines.cluster import Cluster, Progress
from fonds.pipelines.records import Report
from fonds.settings import Settings


@dataclass
class Run:
    draft: Draft
    cluster: Cluster
    report: Report = field(default_factory=Report)


@contextmanager
def running(storage: Storage, settings: Settings, progress: Progress) -> Iterator[Run]:
    started, clock = datetime.now(UTC), time.monotonic()
    with (
        writing(storage, settings.lease_wait_seconds, lambda: progress("Waiting for another run", 0, 1)) as draft,
        Cluster(settings, progress) as cluster,
    ):
        start = draft.release.number
        yield (run := Run(draft, cluster))
    run.report.seconds, run.report.release = time.monotonic() - clock, draft.release.number
    if run.report.release != start:
        counts = {name: len(getattr(run.report, name)) for name in ("read", "unchanged", "set_aside", "failed")}
        row = {"started": started, "seconds": run.report.seconds, "release": run.report.release}
        delta.append(storage, "runs", [row | counts])
