"""Read the tables of one release."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from pyarrow import fs

from fonds.errors import LakeError
from fonds.lake.release import Release
from fonds.lake.schema import RELEASED
from fonds.lake.storage import Storage

Row = dict[str, Any]


def among(column: str, values: Collection[Any]) -> pc.Expression:
    return pc.field(column).isin(list(values)) if values else pc.scalar(False)


PUBLIC = pc.field("visibility") == "public"
LISTED = pc.field("visibility") != "internal"


def dataset_of(storage: Storage, parts: Sequence[str], schema: pa.Schema) -> ds.Dataset:
    system = fs.LocalFileSystem() if storage.is_local else storage.fs
    return ds.dataset([storage.path(part) for part in parts], schema, "parquet", system)


@dataclass
class Snapshot:
    storage: Storage
    release: Release

    def parts(self, table: str) -> list[str]:
        return self.release.tables.get(table, [])

    def read(self, table: str, columns: Sequence[str] | None = None, where: pc.Expression | None = None) -> pa.Table:
        try:
            return dataset_of(self.storage, self.parts(table), RELEASED[table]).to_table(
                columns and list(columns), where
            )
        except (OSError, pa.ArrowInvalid) as error:
            raise LakeError(f"The table {table} of {self.storage.url} cannot be read: {error}") from error

    def rows(self, table: str, columns: Sequence[str] | None = None, where: pc.Expression | None = None) -> list[Row]:
        return list(self.read(table, columns, where).to_pylist())

    def distinct(self, table: str, column: str, where: pc.Expression | None = None) -> set[Any]:
        return set(self.read(table, [column], where)[column].unique().to_pylist())
