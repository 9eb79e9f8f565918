"""On a worker: build, train for and merge one column of the shards."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.parts import load_table
from fonds.lake.schema import SHEET_BITS
from fonds.lake.shards import CELL_INDICES, CellIndices, ColumnFiles, Quantizer, Shard, VectorFile
from fonds.lake.snapshot import among
from fonds.lake.storage import Storage
from fonds.models import arrays
from fonds.models.indices.base import Index
from fonds.models.indices.column_shard import NEEDED, ColumnShard
from fonds.models.indices.registry import index_class
from fonds.models.types import Floats, Ids, Mask
from fonds.pipelines.sheets.groups import Group
from fonds.settings import IndexSettings

_SAMPLE = 60_000  # vectors that a quantizer is trained on


@dataclass(frozen=True)
class Job:
    storage: Storage
    settings: IndexSettings
    indices: CellIndices  # for its quantizers
    run: str  # marks this run's files, so that it can delete those that it merged without harming any release

    def keep(self, data: memoryview, kind: str) -> str:
        return self.storage.keep(CELL_INDICES, data, f".{self.run}.{kind}")

    @contextmanager
    def on_disk(self, path: str) -> Iterator[str]:
        """What is mapped stays readable after a copy is deleted."""
        with tempfile.TemporaryDirectory() as folder:
            yield self.storage.on_disk(path, folder)

    def open(self, shard: Shard, key: str, without: Ids | None = None) -> tuple[ColumnShard, Mask]:
        """A column, and which of its cells are of sheets that the shard still has."""
        with self.on_disk(shard.columns[key].path) as path:
            column = ColumnShard.load(path)
        left = load_table(self.storage, shard.roster)["sheet_id"].to_numpy()
        left = left if without is None else np.setdiff1d(left, without)
        return column, np.isin(column.tops & SHEET_BITS, left)[column.keys >> 8]

    def quantizer(self, key: str, space: str) -> tuple[type[Index], Floats, str | None]:
        if not (path := self.indices.quantizer(key, space)):
            return index_class("exact"), np.zeros((0, 0), np.float32), None
        with self.on_disk(path) as local:
            return index_class(self.settings.kind), arrays.numbers(arrays.Mapped(local)["quantizer"]), path


def _built(cells: pa.Table, key: str, job: Job) -> ColumnFiles:
    column = ColumnShard.build(cells, names=key.endswith(" name"))
    indices = {}
    for space in column.spaces:
        kind, quantizer, path = job.quantizer(key, space)
        index = kind.build(column.vectors(space, key.split()[1]), quantizer, job.settings)
        indices[space] = VectorFile(path=job.keep(index.to_bytes(), "index"), quantizer=path)
    readers = sorted(cells["reader"].unique().to_pylist())
    return ColumnFiles(path=job.keep(column.to_bytes(), "arrow"), cells=len(column), readers=readers, indices=indices)


def build_columns(items: list[tuple[int, Group, str]], job: Job) -> list[ColumnFiles | None]:
    """An item is a new shard's number, its sheets and a column. A column that nobody wrote in has no files."""
    built = []
    for _, same in groupby(items, lambda item: item[0]):
        _, (group, *_), keys = zip(*same, strict=True)
        wanted = among("column", [key.split()[0] for key in keys])
        cells = group.read("cells", [*NEEDED, "column", "holds", "reader"], wanted)
        for key in keys:
            name, holds = key.split()
            theirs = cells.filter((pc.field("column") == name) & (pc.field("holds") == holds))
            built.append(_built(theirs, key, job) if len(theirs) else None)
    return built


def _trained(key: str, space: str, count: int, shards: list[Shard], job: Job, withheld: Ids) -> Quantizer:
    rng, samples, public = np.random.default_rng(0), [], 0
    for shard in shards:
        column, usable = job.open(shard, key, withheld)
        if space in column.spaces and len(places := np.flatnonzero(usable)):
            wanted = min(len(places), -(-_SAMPLE * len(places) // count))
            samples.append(column.vectors(space, key.split()[1], np.sort(rng.choice(places, wanted, replace=False))))
            public += len(places)
    kind = index_class(job.settings.kind)
    if public < job.settings.trained_from:
        return Quantizer(path=None, trained_for=count)
    quantizer = kind.train(np.concatenate(samples), min(public, job.settings.shard), job.settings)
    return Quantizer(path=job.keep(arrays.to_bytes({"quantizer": quantizer}), "arrow"), trained_for=count)


def train_quantizers(items: list[tuple[str, str, int, list[Shard]]], job: Job, withheld: Ids) -> list[Quantizer]:
    """An item is a column, a kind of vector, about how many are public, and the shards that have it."""
    return [_trained(*item, job, withheld) for item in items]


def _merged(shards: list[Shard], key: str, job: Job) -> ColumnFiles | None:
    opened = [(shard.columns[key], *job.open(shard, key)) for shard in shards]
    if not (parts := [(files, column, kept) for files, column, kept in opened if kept.any()]):
        return None
    (first, column, _), kept = parts[0], np.concatenate([kept for _, _, kept in parts])
    path, indices = first.path, {}
    if len(parts) > 1 or not kept.all():
        path = job.keep(
            ColumnShard.merge([c for _, c, _ in parts], kept, names=key.endswith(" name")).to_bytes(), "arrow"
        )
    for space in column.spaces:
        (kind, quantizer, trained), pieces = job.quantizer(key, space), []
        for files, column, own in parts:
            if own.all() and files.indices[space].quantizer == trained:
                with job.on_disk(files.indices[space].path) as local:
                    pieces.append(kind.load(local, job.settings))
            else:
                vectors = column.vectors(space, key.split()[1], None if own.all() else np.flatnonzero(own))
                pieces.append(kind.build(vectors, quantizer, job.settings))
        indices[space] = VectorFile(path=job.keep(kind.merge(pieces, quantizer).to_bytes(), "index"), quantizer=trained)
    readers = sorted({reader for files, _, _ in parts for reader in files.readers})
    return ColumnFiles(path=path, cells=int(kept.sum()), readers=readers, indices=indices)


def merge_columns(items: list[tuple[int, list[Shard], str]], job: Job) -> list[ColumnFiles | None]:
    """An item is a merged shard's number, those of its parts that have the column, and the column."""
    return [_merged(shards, key, job) for _, shards, key in items]
