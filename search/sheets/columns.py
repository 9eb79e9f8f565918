"""A column of all the shards, as one: its cells are known by their place, and only those asked for are read."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.schema import SHEET_BITS
from fonds.lake.shards import ColumnFiles, column_key
from fonds.models.handwriting.alphabet import words
from fonds.models.indices.base import Index, Near
from fonds.models.indices.column_shard import ColumnShard
from fonds.models.indices.postings import Entries
from fonds.models.indices.references import Matrix
from fonds.models.indices.registry import index_class
from fonds.models.indices.text_index import CLEAR, UNIT, TextQuery
from fonds.models.types import Ids, Mask, Places
from fonds.search.answers import meant
from fonds.search.sheets.layout import layout_of, sheets_of
from fonds.search.view import View, per_release

Words = tuple[str, ...]
_MISSING = round(15 / UNIT)  # the most that a cell loses for lacking one of several words
_MOST_WORDS = 8  # of a query, that draw up its shortlist


class Column:
    def __init__(self, view: View, name: str, holds: str) -> None:
        self.view, self.name, self.holds = view, name, holds
        self.files = list[ColumnFiles]()
        self.shards = list[ColumnShard]()
        places = [np.zeros(0, np.intp)]
        for shard, left in layout_of(view).shards:
            if files := shard.columns.get(column_key(name, holds)):
                self.files.append(files)
                with view.reading(files.path):
                    self.shards.append(ColumnShard.load(view.on_disk(files.path)))
                tops = self.shards[-1].tops
                places.append(np.where(np.isin(tops & SHEET_BITS, left), sheets_of(view).place_of(tops), -1))
        self._firsts = np.cumsum([0, *map(len, self.shards)])
        # A run is one sheet's cells. A sheet that has left its shard, or is withheld, still has its run.
        self.run_sheets = np.concatenate(places)
        self.run_lengths = np.concatenate([np.zeros(0, np.intp), *(np.diff(shard.starts()) for shard in self.shards)])
        self._run_ends = np.cumsum(self.run_lengths)
        self._first_runs = np.cumsum([0, *(len(shard.tops) for shard in self.shards)])
        self._indices: dict[tuple[int, str], Index] = {}

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def spans(self) -> Iterator[tuple[ColumnShard, slice]]:
        return zip(self.shards, map(slice, self._firsts[:-1], self._firsts[1:]), strict=True)

    def _by_shard(self, places: Places) -> Iterator[tuple[ColumnShard, Places, Places]]:
        """Each shard, which of `places` are in it, and where they are there."""
        numbers = np.searchsorted(self._firsts, places, "right") - 1
        for number in np.unique(numbers).tolist():
            yield (
                self.shards[number],
                (which := np.flatnonzero(numbers == number)),
                places[which] - self._firsts[number],
            )

    def ids(self, places: Places) -> Ids:
        ids = np.empty(len(places), np.int64)
        for shard, which, own in self._by_shard(places):
            ids[which] = shard.ids(own)
        return ids

    def sheets(self, places: Places) -> Places:
        return self.run_sheets[np.searchsorted(self._run_ends, places, "right")]

    def table(self, places: Places, names: Sequence[str]) -> pa.Table:
        """At least one row."""
        parts = list(self._by_shard(places))
        tables = [pa.table([shard.take(name, own) for name in names], names) for shard, _, own in parts]
        table = pa.concat_tables(tables, promote_options="permissive")
        order = np.concatenate([p[1] for p in parts])
        return table.take(np.argsort(order)) if (np.diff(order) < 0).any() else table

    def vector(self, space: str, place: int) -> Matrix:
        ((shard, _, own),) = self._by_shard(np.array([place]))
        return self._having(shard, space).vectors(space, self.holds, own)[0]

    @cached_property
    def _run_of_sheet(self) -> Places:
        runs = np.full(len(sheets_of(self.view)) + 1, -1)
        runs[self.run_sheets] = np.arange(len(self.run_sheets))
        runs[-1] = -1
        return runs

    def find(self, people: Ids) -> Places:
        """The place of the cell in each person's row, or -1."""
        runs = self._run_of_sheet[sheets_of(self.view).place_of(people)]
        found = np.full(len(people), -1)
        for shard, first, first_run in zip(self.shards, self._firsts, self._first_runs, strict=False):
            which = np.flatnonzero((runs >= first_run) & (runs < first_run + len(shard.tops)))
            keys = ((runs[which] - first_run) << 8 | people[which] >> 8 & 0xFF).astype(np.uint32)
            own = np.searchsorted(shard.keys, keys).clip(max=len(shard) - 1)
            found[which] = np.where(shard.keys[own] == keys, first + own, -1)
        return found

    def _raised(self, scores: Entries, query: TextQuery) -> Entries:
        spare = np.zeros(max(map(len, self.shards), default=0), np.uint16)
        for shard, span in self.spans():
            shard.text.score(query, scores[span], spare[: len(shard)])
        return scores

    def rough(self, typed: Words, others: Mapping[str, float] = {}) -> Entries:
        """Every cell's score in the index for the `typed` words, or for `others`, each of which counts for a share."""
        scores, name = np.zeros(len(self), np.uint16), self.holds == "name"
        if len(apart := typed[:_MOST_WORDS]) > 1:
            for word in apart:
                own = self._raised(np.full(len(self), CLEAR - _MISSING, np.uint16), TextQuery.of_word(word, name=name))
                scores += own
            scores -= np.minimum(scores, (len(apart) - 1) * CLEAR, out=own)
        if typed:  # run together
            self._raised(scores, TextQuery.of_word("".join(typed), name=name))
        return self._raised(scores, TextQuery(others)) if others else scores

    def _having(self, shard: ColumnShard, space: str) -> ColumnShard:
        if space not in shard.spaces:
            raise BadInputError(
                'These sheets have no ink profiles. Ingest them again with the setting method = "profile".'
            )
        return shard

    def _index(self, number: int, space: str) -> Index:
        if (number, space) not in self._indices:
            self._having(self.shards[number], space)
            layout, file = layout_of(self.view), self.files[number].indices[space]
            settings = self.view.settings.index.model_copy(update=layout.indices.built_with)
            with self.view.reading(file.path):
                path = self.view.on_disk(file.path)
                self._indices[number, space] = index_class(settings.kind if file.quantizer else "exact").load(
                    path, settings
                )
        return self._indices[number, space]

    def nearest(self, space: str, vector: Matrix, count: int, allowed: Mask | None) -> Near:
        """Nearest first."""
        places, distances = [], []
        for number, (_, span) in enumerate(self.spans()):
            if allowed is None or allowed[span].any():
                own, far = self._index(number, space).nearest(
                    vector, count, None if allowed is None or allowed[span].all() else allowed[span]
                )
                places.append(own + span.start)
                distances.append(far)
        order = np.argsort(np.concatenate(distances), kind="stable")[:count]
        return np.concatenate(places)[order], np.concatenate(distances)[order]

    @cached_property
    def read_words(self) -> tuple[list[str], Places]:
        """Each word read in a column of names, and on how many of the view's sheets."""
        found = [pa.table({"word": pa.array([], pa.string()), "sheets": np.zeros(0)})]
        for shard, first_run in zip(self.shards, self._first_runs, strict=False):
            words, sheets = shard.read_words.flatten()
            seen = self.run_sheets[first_run + sheets.flatten().to_numpy()] >= 0
            found.append(
                pa.table({"word": words, "sheets": np.bincount(sheets.value_parent_indices(), seen, len(words))})
            )
        table = (
            pa.concat_tables(found).group_by("word").aggregate([("sheets", "sum")]).filter(pc.field("sheets_sum") > 0)
        )
        return table["word"].to_pylist(), table["sheets_sum"].to_numpy()


_column = per_release(Column)


def column_name(typed: str) -> str:
    return "_".join(words(str(typed)))


def columns_of(view: View, name: str | None) -> list[Column]:
    """The column of that name, or all. One name can be two columns, if two forms give it different vocabularies."""
    layout = layout_of(view)
    kinds = [kind for kind in layout.kinds if name is None or kind[0] in (name, column_name(name))]
    if layout.kinds and not kinds:
        raise BadInputError(f"No sheet has a column {name!r}. {meant(str(name), layout.columns, 'The columns are')}")
    return [_column(view, *kind) for kind in kinds]
