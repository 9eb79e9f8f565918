"""A release's entry for the indices of cells. Sheets are divided among shards, which have files for each column."""

from collections.abc import Iterable

import pyarrow as pa
from pydantic import BaseModel

from fonds.lake.release import Release

CELL_INDICES = "indices/cells"
# A shard's files never change. A sheet leaves it by leaving its roster, which also has the sheet's columns.
ROSTER = pa.schema({"sheet_id": pa.int64(), "layout": pa.string()})
BETWEEN_COLUMNS = ","


def column_key(name: str, holds: str) -> str:
    """One name can be two columns, if two forms give it different vocabularies."""
    return f"{name} {holds}"


def keys_in(layouts: Iterable[str]) -> list[str]:
    """The columns that are written in, in the order of the forms."""
    keys = dict.fromkeys(key for layout in layouts for key in layout.split(BETWEEN_COLUMNS))
    return [key for key in keys if not key.endswith(" print")]


class VectorFile(BaseModel):
    path: str
    quantizer: str | None  # with none, the index is exact


class ColumnFiles(BaseModel):
    path: str
    cells: int
    readers: list[str]
    indices: dict[str, VectorFile]  # by kind of vector


class Shard(BaseModel):
    roster: str
    sheets: int  # that its files hold
    left: int  # that its roster still has
    columns: dict[str, ColumnFiles] = {}

    @property
    def size(self) -> float:
        """About how many cells are left in its fullest column."""
        return max((column.cells for column in self.columns.values()), default=0) * self.left / self.sheets

    @property
    def spaces(self) -> list[str]:
        """The kinds of vector that its cells have."""
        return sorted({space for column in self.columns.values() for space in column.indices})

    def paths(self) -> set[str]:
        columns = self.columns.values()
        return {self.roster, *(c.path for c in columns), *(index.path for c in columns for index in c.indices.values())}


class Quantizer(BaseModel):
    path: str | None  # none if too few cells were public
    trained_for: int  # cells


class CellIndices(BaseModel):
    built_with: dict[str, str | int] = {}  # the settings that shape the vector indices
    shards: list[Shard] = []
    quantizers: dict[str, dict[str, Quantizer]] = {}  # by column and kind of vector

    @classmethod
    def of(cls, release: Release) -> "CellIndices":
        return cls.model_validate(release.indices.get("cells", {}))

    def quantizer(self, key: str, space: str) -> str | None:
        found = self.quantizers.get(key, {}).get(space)
        return found.path if found else None

    def paths(self) -> set[str]:
        return {path for shard in self.shards for path in shard.paths()}
