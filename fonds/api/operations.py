"""Query the lake, run it and look after it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fonds.api.opened import Opened

if TYPE_CHECKING:
    from fonds.lake.history import Running


class Operations(Opened):
    def sql(self, query: str, parameters: Sequence[Any] = ()) -> pa.Table:
        """Run DuckDB SQL, with `parameters` for its question marks. SQL is for staff: it sees every row."""
        from fonds.lake.sql import run_sql

        return run_sql(self._newest(), query, parameters)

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
