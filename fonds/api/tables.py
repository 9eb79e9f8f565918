"""Query the lake's tables, and export them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fonds.api.opened import Opened, Path

if TYPE_CHECKING:
    from fonds.lake.sql import Session


class Tables(Opened):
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

    def select(self, query: str) -> pa.Table:
        """Like `sql`, for a query from a web page: it cannot write, read files or take much time or memory."""
        from fonds.lake.guarded import run_guarded

        return run_guarded(self._newest(), query)

    def export(self, what: str, out: Path, *, overwrite: bool = False) -> int:
        """Write a table to a .csv, .xlsx, .parquet or .jsonl file, or `page-xml` to a folder. Returns how many.

        It writes what the public sees, unless the archive was opened for staff.
        """
        from fonds.search.exporting import export

        return export(self._newest(), what, out, overwrite=overwrite)
