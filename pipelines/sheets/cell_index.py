"""Keep the shards of the cell indices in step with the sheets: index what is new, and merge what is small."""

import uuid
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from natsort import natsorted

from fonds.lake.draft import Draft
from fonds.lake.parts import keep_table, load_table
from fonds.lake.shards import BETWEEN_COLUMNS, CELL_INDICES, ROSTER, CellIndices, Quantizer, Shard, keys_in
from fonds.lake.snapshot import PUBLIC, among
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.sheets import shard_tasks as tasks
from fonds.pipelines.sheets.groups import Group, Member, grouped
from fonds.settings import IndexSettings

_ROWS = 50_000  # of the sheets that one task indexes
_RATIO = 4  # a shard takes in smaller ones when they add up to this fraction of it, so a cell is rewritten seldom
_SMALL = 1000  # cells a column: so few are always merged
_WASTE = 0.25  # the share of a shard's sheets that may have left before it is rewritten
_OUTGROWN = 4  # times the cells that a quantizer was trained for


def _roster_of(group: Group) -> pa.Table:
    sheets = group.read("sheets", ["sheet_id", "columns"]).combine_chunks()
    columns = sheets["columns"].combine_chunks()
    keys = pc.binary_join_element_wise(*columns.values.flatten(), " ")
    return pa.table(
        [sheets["sheet_id"], pc.binary_join(pa.ListArray.from_arrays(columns.offsets, keys), BETWEEN_COLUMNS)],
        schema=ROSTER,
    )


def _having(shards: list[Shard], key: str) -> list[Shard]:
    """The shards that have a column, with that column alone."""
    return [shard.model_copy(update={"columns": {key: shard.columns[key]}}) for shard in shards if key in shard.columns]


def _merges(shards: list[Shard], most: int) -> Iterator[list[Shard]]:
    """Divide the shards into those that are to become one."""
    together: list[Shard] = []
    size = 0.0
    for shard in sorted(shards, key=lambda shard: (shard.spaces, shard.size)):
        fits = size + shard.size <= most and shard.size <= max(_SMALL, _RATIO * size)
        if together and not (fits and shard.spaces == together[0].spaces):
            yield together
            together, size = [], 0
        together.append(shard)
        size += shard.size
    if together:
        yield together


class _Refresh:
    def __init__(self, draft: Draft, settings: IndexSettings, cluster: Cluster) -> None:
        self.draft = draft
        self.settings = settings
        self.cluster = cluster
        self.indices = CellIndices.of(draft.release)
        self.run = uuid.uuid4().hex[:8]
        self.sheets = draft.read("sheets", ["sheet_id", "file", "reel", "rows", "visibility"])
        self.waste = _WASTE
        self.rebuilding = self.indices.built_with not in ({}, settings.for_building)
        if self.indices.built_with != settings.for_building:
            self.indices.built_with, self.indices.quantizers = settings.for_building, {}

    def _each(
        self, doing: str, step: Callable[..., list[Any]], items: list[Any], most: int, *more: Any
    ) -> Iterator[Any]:
        """Each item with its result."""
        job = tasks.Job(self.draft.storage, self.settings, self.indices.model_copy(update={"shards": []}), self.run)
        for batch, results in self.cluster.each(doing, step, items, most, job, *more, gpu=True):
            yield from zip(batch, results, strict=True)

    def _shard(self, roster: pa.Table) -> Shard:
        return Shard(roster=keep_table(self.draft.storage, CELL_INDICES, roster), sheets=len(roster), left=len(roster))

    def drop(self, reread: Collection[int]) -> pa.Table:
        """Strike from the rosters the sheets that are gone or were read again. Returns the sheets that none has."""
        good = self.sheets.filter(~among("sheet_id", reread))["sheet_id"].to_numpy()
        indexed = [np.zeros(0, np.int64)]
        for shard in self.indices.shards:
            roster = load_table(self.draft.storage, shard.roster)
            roster = roster.filter(np.isin(roster["sheet_id"].to_numpy(), good))
            if len(roster) < shard.left:
                shard.roster = self._shard(roster).roster
                shard.left = len(roster)
            indexed.append(roster["sheet_id"].to_numpy())
        self.indices.shards = [shard for shard in self.indices.shards if shard.left]
        return self.sheets.filter(~np.isin(self.sheets["sheet_id"].to_numpy(), np.concatenate(indexed)))

    def add(self, sheets: pa.Table) -> None:
        """A reel becomes a shard, or several if it is large. Small reels share one."""
        most = max(1, min(_ROWS, self.settings.shard) // (pc.max(sheets["rows"]).as_py() or 1))
        items = []
        rows = natsorted(sheets.to_pylist(), key=lambda sheet: (sheet["reel"], *Member.of(sheet)))
        reels = ([*map(Member.of, theirs)] for _, theirs in groupby(rows, itemgetter("reel")))
        runs = (members[n : n + most] for members in reels for n in range(0, len(members), most))
        for group in grouped(self.draft, runs, most):
            roster = _roster_of(group)
            items += [(len(self.indices.shards), group, key) for key in keys_in(roster["layout"].unique().to_pylist())]
            self.indices.shards.append(self._shard(roster))
        for (number, _, key), files in self._each("Indexing columns", tasks.build_columns, items, 255):
            self.indices.shards[number].columns |= {key: files} if files else {}

    def train(self) -> None:
        withheld = self.sheets.filter(~PUBLIC)["sheet_id"].to_numpy()
        counts = Counter[tuple[str, str]]()
        items = []
        for shard in self.indices.shards:
            roster = load_table(self.draft.storage, shard.roster)["sheet_id"].to_numpy() if len(withheld) else []
            public = (shard.left - np.isin(roster, withheld).sum()) / shard.sheets
            for key, files in shard.columns.items():
                counts.update({(key, space): round(public * files.cells) for space in files.indices})
        for (key, space), count in counts.items():
            old = self.indices.quantizers.get(key, {}).get(space, Quantizer(path=None, trained_for=0))
            is_enough = old.path and old.trained_for >= self.settings.shard
            if count >= max(self.settings.trained_from, _OUTGROWN * old.trained_for) and not is_enough:
                items.append((key, space, count, _having(self.indices.shards, key)))
        for (key, space, *_), quantizer in self._each(
            "Training quantizers", tasks.train_quantizers, items, 1, withheld
        ):
            self.indices.quantizers.setdefault(key, {})[space] = quantizer

    def _is_sound(self, shard: Shard) -> bool:
        unquantized = (
            index.quantizer != self.indices.quantizer(key, space) and (index.quantizer is None or not self.waste)
            for key, files in shard.columns.items()
            for space, index in files.indices.items()
        )
        return not self.rebuilding and shard.left >= (1 - self.waste) * shard.sheets and not any(unquantized)

    def merge(self) -> None:
        merged, items = list[Shard](), []
        for parts in _merges(self.indices.shards, self.settings.shard):
            if len(parts) == 1 and self._is_sound(parts[0]):
                merged += parts
                continue
            keys = sorted({key for part in parts for key in part.columns})
            items += [(len(merged), _having(parts, key), key) for key in keys]
            merged.append(self._shard(pa.concat_tables([load_table(self.draft.storage, p.roster) for p in parts])))
        for (number, _, key), files in self._each("Merging indices", tasks.merge_columns, items, 16):
            merged[number].columns |= {key: files} if files else {}
        passing, self.indices.shards = self.indices.paths(), merged
        for path in passing - self.indices.paths():
            if f".{self.run}." in path:
                self.draft.storage.delete(path)

    def all(self, reread: Collection[int]) -> None:
        self.add(self.drop(reread))
        self.train()
        self.merge()
        self.draft.release.indices["cells"] = self.indices.model_dump()


def expunge(draft: Draft, settings: IndexSettings, cluster: Cluster) -> None:
    """Leave no trace of sheets that are gone: shards keep their cells, and quantizers may have learned from them."""
    if "cells" in draft.release.indices:
        refresh = _Refresh(draft, settings, cluster)
        refresh.waste, refresh.indices.quantizers = 0, {}
        refresh.all(())


def refresh_cell_indices(draft: Draft, reread: Collection[int], settings: IndexSettings, cluster: Cluster) -> None:
    """`reread` are the sheets whose cells have been replaced."""
    _Refresh(draft, settings, cluster).all(reread)
