"""Run the lake, and see how it is doing."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from fonds.api.opened import Opened
from fonds.lake.lease import Running, in_flight
from fonds.progress import Progress, quietly, shown

if TYPE_CHECKING:
    from fonds.pipelines.records import Report
    from fonds.pipelines.schedule import Waiting


class Operations(Opened):
    def status(self) -> pa.Table:
        """One row: the release, and how many files, sheets, people, boxes and failures it has, withheld ones too."""
        from fonds.lake.counting import counts_of

        view = self._newest()
        with view.reading("The tables"):
            counts = counts_of(view.storage, view.release, view.release)
        return pa.Table.from_pylist([{"release": view.release.number} | counts])

    def failures(self) -> pa.Table:
        """The `file`, `place` and `cause` of each file, row or page that could not be read and still stands."""
        from fonds.lake.counting import FAILURES

        found = self._newest().read("problems", ["file", "place", "cause"], FAILURES)
        return found.sort_by("file")

    def run(self, sources: str | Sequence[str] = (), *, progress: Progress | None = None) -> "Report":
        """One pass over the sources of `fonds.toml`, or over those named. Files that fail are in the report."""
        from fonds.pipelines.passes import chosen, run_pass

        wanted = chosen(self.settings, [sources] if isinstance(sources, str) else sources)
        with shown(progress) as progress:
            return run_pass(self._storage, wanted, self.settings, progress)

    def schedule(self, *, progress: Progress | None = None) -> Iterator["Waiting | Report | Exception"]:
        """Run passes by their schedules for as long as this is iterated. Yields each wait, report and error."""
        from fonds.pipelines.schedule import keep_running

        return keep_running(self._storage, self.settings, progress or quietly)

    def runs(self) -> pa.Table:
        """The runs so far, newest first. `outcome` is published, unchanged, failed, stopped or died."""
        from fonds.lake.history import runs

        with self._view.reading("The table runs"):
            return runs(self._storage)

    def running(self) -> Running | None:
        """The run in flight, on any machine: its `kind`, `started` and `host`, and `doing`, `done` and `total`."""
        return in_flight(self._storage)
