"""Divide sheets into groups that one task can hold, and read a group's rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.snapshot import Snapshot, among
from fonds.paths import folder_of


@dataclass(frozen=True, eq=False)
class Group:
    files: list[str]
    snapshot: Snapshot  # of their reels alone

    def read(self, table: str, columns: Sequence[str], where: pc.Expression | None = None) -> pa.Table:
        # Parquet's statistics let a range of files pass over most of a large reel.
        theirs = (
            (pc.field("file") >= min(self.files)) & (pc.field("file") <= max(self.files)) & among("file", self.files)
        )
        return self.snapshot.read(table, columns, theirs if where is None else theirs & where)


def grouped(snapshot: Snapshot, runs: Iterable[list[str]], most: int) -> Iterator[Group]:
    """Each run of files stays whole, and a group takes runs while it has room for them among its `most` files."""

    def group(files: list[str]) -> Group:
        return Group(files, snapshot.of_reels(set(map(folder_of, files))))

    files: list[str] = []
    for run in runs:
        if files and len(files) + len(run) > most:
            yield group(files)
            files = []
        files += run
    if files:
        yield group(files)
