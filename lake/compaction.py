"""Merge small Parquet files, of which many small runs leave many."""

from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa

from fonds.lake import delta
from fonds.lake.contents import is_intact
from fonds.lake.draft import Draft
from fonds.lake.live import LIVE
from fonds.lake.parts import write_part
from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import dataset_of
from fonds.lake.storage import Storage

_SMALL, _FULL = 2**20, 2**23  # bytes: of a part that is worth merging, and of what several become
MANY = 8  # small parts of one table and reel; fewer are left alone
_MANY_LIVE = 32


def _merges(draft: Draft, table: str) -> Iterator[list[str]]:
    """Parts are merged whole and within their reel, so that rows that stood together still do."""
    reels = defaultdict(list)
    for part in draft.parts(table):
        reels[part.rpartition("-")[0]].append(part)
    crowded = [parts for parts in reels.values() if len(parts) >= MANY]
    sizes = draft.storage.sizes(f"tables/{table}") if crowded else {}
    for parts in crowded:
        small = [part for part in parts if sizes.get(part, _SMALL) < _SMALL]
        together = list[str]()
        size = 0
        for part in small if len(small) >= MANY else ():
            together.append(part)
            if (size := size + sizes[part]) >= _FULL:
                yield together
                together, size = [], 0
        if len(together) > 1:
            yield together


def compact(draft: Draft) -> bool:
    """Whether anything was merged. A damaged part is never merged, as that would give it a good checksum."""
    merges = [(table, parts) for table in RELEASED for parts in _merges(draft, table)]
    merges = [(table, parts) for table, parts in merges if all(is_intact(draft.storage, part) for part in parts)]
    for table, parts in merges:
        with draft.reading(f"The table {table}"):
            rows: pa.Table = dataset_of(draft.storage, parts, RELEASED[table]).to_table()
        draft.detach({table: parts})
        draft.attach({table: write_part(draft.storage, table, rows.sort_by("sheet_id") if table == "sheets" else rows)})
    return bool(merges)


def compact_live(storage: Storage) -> None:
    for name in LIVE:
        delta.merge_live(storage, name, _MANY_LIVE, _SMALL)
