"""Query the lake, run it and look after it."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from fonds.api.opened import Opened


class Operations(Opened):
    def sql(self, query: str, parameters: Sequence[Any] = ()) -> pa.Table:
        """Run DuckDB SQL, with `parameters` for its question marks. SQL is for staff: it sees every row."""
        from fonds.lake.sql import run_sql

        return run_sql(self._newest(), query, parameters)
