"""Pick rows of a table by their place in it, reading only the row groups that hold them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import Snapshot, dataset_of


class Picker:
    """Places count through the table as `Snapshot.read` gives it."""

    def __init__(self, snapshot: Snapshot, table: str, columns: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._schema = pa.schema(map(RELEASED[table].field, columns))
        parts = snapshot.parts(table)
        self._groups, sizes = list[tuple[str, int]](), [0]
        for part in parts:
            (file,) = dataset_of(snapshot.storage, [part], RELEASED[table]).get_fragments()
            self._groups += [(part, number) for number in range(file.metadata.num_row_groups)]
            sizes += [file.metadata.row_group(number).num_rows for number in range(file.metadata.num_row_groups)]
        self._firsts = np.cumsum(sizes)
        self._group = lru_cache(maxsize=64)(self._read)

    def _read(self, group: int) -> pa.Table:
        (part, number), storage = self._groups[group], self._snapshot.storage
        with self._snapshot.reading(part), storage.fs.open(storage.path(part)) as file:
            rows = pq.ParquetFile(file).read_row_group(number, self._schema.names, use_threads=False)
        for name in set(self._schema.names) - set(rows.column_names):  # the part is older than the column
            rows = rows.append_column(name, pa.nulls(len(rows)))
        return rows.select(self._schema.names).cast(self._schema)

    def span(self, start: int, stop: int) -> pa.Table:
        """Rows `start` to `stop`, of which there is at least one."""
        first, last = np.searchsorted(self._firsts, [start, stop - 1], "right") - 1
        return pa.concat_tables(map(self._group, range(first, last + 1))).slice(
            start - self._firsts[first], stop - start
        )
