"""Divide sheets into groups that one task can hold, and read a group's rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.schema import SHEET_BITS
from fonds.lake.snapshot import Row, Snapshot
from fonds.paths import folder_of


class Member(NamedTuple):
    """They sort in the order of their reel: the pages of a file have ids that run on."""

    file: str
    sheet_id: int

    @classmethod
    def of(cls, sheet: Row) -> "Member":
        return cls(sheet["file"], sheet["sheet_id"])


@dataclass(frozen=True, eq=False)
class Group:
    members: list[Member]
    snapshot: Snapshot  # of their reels alone

    def read(self, table: str, columns: Sequence[str], where: pc.Expression | None = None) -> pa.Table:
        files, ids = zip(*self.members, strict=True)
        key = pc.field("cell_id" if table == "cells" else "sheet_id")
        # Parquet's statistics let these ranges pass over most of a large reel.
        theirs = (pc.field("file") >= min(files)) & (pc.field("file") <= max(files))
        theirs &= (key >= min(ids)) & (key <= max(ids) | ~SHEET_BITS) & pc.bit_wise_and(key, SHEET_BITS).isin(ids)
        return self.snapshot.read(table, columns, theirs if where is None else theirs & where)


def grouped(snapshot: Snapshot, runs: Iterable[list[Member]], most: int) -> Iterator[Group]:
    """Each run of sheets stays whole, and a group takes runs while it has room for them among its `most` sheets."""

    def group(members: list[Member]) -> Group:
        return Group(members, snapshot.of_reels({folder_of(member.file) for member in members}))

    members: list[Member] = []
    for run in runs:
        if members and len(members) + len(run) > most:
            yield group(members)
            members = []
        members += run
    if members:
        yield group(members)
