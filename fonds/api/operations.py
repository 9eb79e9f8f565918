"""Query the lake, run it and look after it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fonds.api.care import Care

if TYPE_CHECKING:
    from fonds.lake.history import Running
    from fonds.lake.sql import Session
    from fonds.pipelines.cluster import Progress
    from fonds.pipelines.records import Report
    from fonds.pipelines.schedule import Waiting


class Operations(Care):
    def sql(self, query: str, parameters: Sequence[Any] = ()) -> pa.Table:
        """Run DuckDB SQL, with `parameters` for its question marks. SQL is for staff: it sees every row."""
        from fonds.lake.sql import run_sql

        return run_sql(self._newest(), query, parameters)

    @contextmanager
    def connect(self) -> Iterator["Session"]:
        """For SQL whose temporary tables last: `table(query)` is as `sql`, and `stream(query)` gives batches."""
        from fonds.lake.sql import session

        with session(self._newest) as opened:
            yield opened

    def run(self, sources: str | Sequence[str] = (), *, progress: "Progress | None" = None) -> "Report":
        """One pass over the sources of `fonds.toml`, or over those named. Files that fail are in the report."""
        from fonds.pipelines.passes import chosen, run_pass
        from fonds.progress import terminal_progress

        wanted = chosen(self.settings, [sources] if isinstance(sources, str) else sources)
        with terminal_progress() as shown:
            return run_pass(self._storage, wanted, self.settings, progress or shown)

    def schedule(self, *, progress: "Progress | None" = None) -> Iterator["Waiting | Report | Exception"]:
        """Run passes by their schedules for as long as this is iterated. Yields each wait, report and error."""
        from fonds.pipelines.schedule import keep_running

        return keep_running(self._storage, self.settings, progress or (lambda *_: None))

    def runs(self) -> pa.Table:
        """The runs so far, newest first. `outcome` is published, unchanged, failed, stopped or died."""
        from fonds.lake.history import runs

        with self._view.reading("The table runs"):
            return runs(self._storage)

    def running(self) -> "Running | None":
        """The run in flight, on any machine: its `kind`, `started` and `host`, and `doing`, `done` and `total`."""
        from fonds.lake.history import in_flight

        with self._view.reading("The lease"):
            return in_flight(self._storage)
