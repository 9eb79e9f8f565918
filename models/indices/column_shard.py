"""One column of some sheets, as searches read it: a file that is mapped from disk, never loaded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fonds.models import arrays
from fonds.models.arrays import bytes_of, matrix_of
from fonds.models.handwriting.frames import Packed
from fonds.models.handwriting.vectors import vectors_of
from fonds.models.indices.references import Matrix
from fonds.models.indices.text_index import TextIndex
from fonds.models.types import Ids, Mask, Places

BOUNDS = ("x0", "y0", "x1", "y1")
_AS_GIVEN = ("reading", "repeats", "unlisted", "guesses", "probabilities")
NEEDED = ("cell_id", *_AS_GIVEN, *BOUNDS, "words", "profile")  # of the table `cells`
_ROW = 0xFF00  # its bits in a cell_id


def _narrowed(values: NDArray[np.integer]) -> NDArray[np.integer]:
    return values.astype(np.uint16 if values.max(initial=0) < 2**16 else np.int32)


def _read_words(readings: pa.Array, sheets: Places) -> pa.StructArray:
    """Each word of the readings, with the numbers of the sheets on which it was read."""
    split = pc.split_pattern_regex(pc.utf8_lower(readings), "[^a-z]+")
    found = pa.table({"word": split.flatten(), "sheets": sheets[pc.list_parent_indices(split)].astype(np.uint32)})
    grouped = found.filter(pc.utf8_length(pc.field("word")) > 2).group_by("word", use_threads=False)
    return (
        grouped.aggregate([("sheets", "distinct")])
        .rename_columns(["word", "sheets"])
        .to_struct_array()
        .combine_chunks()
    )


@dataclass(frozen=True)
class ColumnShard:
    """Its cells stand sheet by sheet and row by row, and are known by their place."""

    tops: Ids  # for each sheet, the id that a cell of the column would have in row 0
    keys: NDArray[np.uint32]  # for each cell, 256 times the number of its sheet plus its row
    cells: pa.RecordBatch
    text: TextIndex
    read_words: pa.StructArray  # of names
    file: arrays.Mapped | None = None

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def _of(cls, ids: Ids, cells: pa.Table, text: TextIndex, *, names: bool) -> "ColumnShard":
        opens = np.diff(ids & ~_ROW, prepend=-1) != 0
        sheets = np.cumsum(opens) - 1
        (batch,) = cells.combine_chunks().to_batches()
        keys = (sheets << 8 | (ids & _ROW) >> 8).astype(np.uint32)
        return cls(ids[opens] & ~_ROW, keys, batch, text, _read_words(batch["reading"][: None if names else 0], sheets))

    @classmethod
    def build(cls, cells: pa.Table, *, names: bool) -> "ColumnShard":
        """`cells` has the `NEEDED` columns, and at least one row."""
        cells = cells.sort_by("cell_id")
        kept = {name: cells[name] for name in _AS_GIVEN} | {name: _narrowed(cells[name].to_numpy()) for name in BOUNDS}
        kept |= {"profile": cells["profile"]} if not cells["profile"].null_count else {}
        guesses = cells["words" if names else "guesses"].fill_null([]).combine_chunks()
        text = TextIndex.build(
            Packed(*bytes_of(cells["probabilities"])), cells["unlisted"].to_numpy(), guesses, names=names
        )
        return cls._of(cells["cell_id"].to_numpy(), pa.table(kept), text, names=names)

    @classmethod
    def merge(cls, parts: Sequence["ColumnShard"], kept: Mask, *, names: bool) -> "ColumnShard":
        """The parts have the same `spaces`, and at least one cell is `kept`."""
        cells = pa.concat_tables([pa.table(part.cells) for part in parts], promote_options="permissive")
        ids = np.concatenate([part.ids() for part in parts])
        text = TextIndex.merge([p.text for p in parts], kept)
        return cls._of(ids[kept], cells if kept.all() else cells.filter(kept), text, names=names)

    @classmethod
    def load(cls, path: str) -> "ColumnShard":
        saved = arrays.Mapped(path)
        cells = pa.RecordBatch.from_struct_array(saved["cells"])
        text = TextIndex.load(saved)
        return cls(saved["tops"].to_numpy(), saved["keys"].to_numpy(), cells, text, saved["read_words"], saved)

    def to_bytes(self) -> memoryview:
        own = {
            "tops": self.tops,
            "keys": self.keys,
            "cells": self.cells.to_struct_array(),
            "read_words": self.read_words,
        }
        return arrays.to_bytes(own | self.text.arrays())

    def ids(self, places: Places | slice = slice(None)) -> Ids:
        keys = self.keys[places]
        return self.tops[keys >> 8] | (keys & 0xFF) << 8

    def take(self, name: str, places: Places) -> pa.Array:
        column = self.cells[name]
        return self.file.take(column, places) if self.file and column.type == pa.binary() else column.take(places)

    def starts(self) -> Places:
        """Where each sheet's cells start, and where the last one's end."""
        return np.searchsorted(self.keys, np.arange(len(self.tops) + 1, dtype=np.uint32) << 8)

    @property
    def spaces(self) -> tuple[str, ...]:
        """The kinds of vector that its cells have."""
        return ("vector", "profile") if "profile" in self.cells.column_names else ("vector",)

    def vectors(self, space: str, holds: str, places: Places | None = None) -> Matrix:
        name = "profile" if space == "profile" else "probabilities"
        column = pa.chunked_array([self.cells[name] if places is None else self.take(name, places)])
        return matrix_of(column, np.float32) if space == "profile" else vectors_of(Packed(*bytes_of(column)), holds)
