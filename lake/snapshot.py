"""Read the tables of one release."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from pyarrow import fs

from fonds.errors import LakeError
from fonds.lake.release import Release
from fonds.lake.schema import RELEASED
from fonds.lake.storage import Storage, as_os_errors, digest

Row = dict[str, Any]


def among(column: str, values: Collection[Any]) -> pc.Expression:
    return pc.field(column).isin(list(values)) if values else pc.scalar(False)


PUBLIC = pc.field("visibility") == "public"
LISTED = pc.field("visibility") != "internal"


def reel_prefix(reel: str) -> str:
    """A part that holds one reel's rows says so in its name, so that other reels need not open it."""
    return f"{digest(reel.encode())[:16]}-"


def may_hold(parts: Sequence[str], reels: Collection[str]) -> list[str]:
    prefixes = set(map(reel_prefix, reels))
    return [part for part in parts if "-" not in (name := part.rpartition("/")[2]) or name[:17] in prefixes]


def dataset_of(storage: Storage, parts: Sequence[str], schema: pa.Schema) -> ds.Dataset:
    system = fs.LocalFileSystem() if storage.is_local else storage.fs
    return ds.dataset([storage.path(part) for part in parts], schema, "parquet", system)


@dataclass
class Snapshot:
    storage: Storage
    release: Release

    def parts(self, table: str) -> list[str]:
        return self.release.tables.get(table, [])

    def of_reels(self, reels: Collection[str]) -> "Snapshot":
        """Without the parts that have no rows of `reels`. Rows of other reels may remain."""
        tables = {name: may_hold(parts, reels) for name, parts in self.release.tables.items()}
        return Snapshot(self.storage, replace(self.release, tables=tables, indices={}))

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        try:
            with as_os_errors():
                yield
        except (OSError, pa.ArrowInvalid, RuntimeError) as error:  # the last is what FAISS raises
            raise LakeError(f"{what} of {self.storage.url} cannot be read: {error}") from error

    def read(self, table: str, columns: Sequence[str] | None = None, where: pc.Expression | None = None) -> pa.Table:
        with self.reading(f"The table {table}"):
            return dataset_of(self.storage, self.parts(table), RELEASED[table]).to_table(
                columns and list(columns), where
            )

    def rows(self, table: str, columns: Sequence[str] | None = None, where: pc.Expression | None = None) -> list[Row]:
        return list(self.read(table, columns, where).to_pylist())

    def distinct(self, table: str, column: str, where: pc.Expression | None = None) -> set[Any]:
        return set(self.read(table, [column], where)[column].unique().to_pylist())

    def distinct_rows(self, table: str, columns: list[str], where: pc.Expression | None = None) -> list[Row]:
        return list(self.read(table, columns, where).group_by(columns).aggregate([]).to_pylist())
