"""A column's cells, loaded for searching, and the probability that each holds a typed text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.lake.arrays import bytes_of
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Packed, Pattern, Scores
from fonds.models.handwriting.names import name_chance
from fonds.search.scope import Ids, sheets_of
from fonds.search.view import View, per_release

Places = NDArray[np.intp]
SHOWN = ("cell_id", "row", "reading", "x0", "y0", "x1", "y1")


def _matches(pattern: Pattern, text: tuple[str, ...]) -> bool:
    """Gaps between the words of either are optional."""
    wanted = "".join(pattern.words)
    starts, ends = (0,) if pattern.first else range(len(text)), (len(text),) if pattern.last else range(len(text) + 1)
    return any("".join(text[start:end]) == wanted for start in starts for end in ends)


@dataclass(frozen=True)
class Column:
    name: str
    holds: str
    table: pa.Table  # by cell_id
    ids: Ids
    sheets: Places
    packed: Packed

    @cached_property
    def repeats(self) -> Scores:
        return self.table["repeats"].to_numpy().astype(np.float64)

    @cached_property
    def _guesses(self) -> tuple[Places, Places, Scores, list[tuple[str, ...]]]:
        """Each guess's cell, the number of its text and its probability; and the texts."""
        guesses = self.table["guesses"].combine_chunks()
        texts = guesses.flatten().field("text").dictionary_encode()
        chances = guesses.flatten().field("probability").to_numpy().astype(np.float64)
        spelled = [tuple(words(text)) for text in texts.dictionary.to_pylist()]
        return pc.list_parent_indices(guesses).to_numpy(), texts.indices.to_numpy(), chances, spelled

    def guessed(self, worth: Callable[[tuple[str, ...]], float]) -> Scores:
        """For each cell, the sum over its guesses of their probability times their `worth`."""
        cells, texts, chances, spelled = self._guesses
        worths = np.array([worth(text) for text in spelled], float)
        return np.bincount(cells, chances * worths[texts], len(self.ids)).astype(np.float64)

    def chance(self, pattern: Pattern, cells: Places) -> Scores:
        """The probability that each of `cells` holds `pattern`, before anything is known of who asks for it."""
        if self.holds == "name":
            return name_chance(self.packed, pattern, cells, self.repeats[cells])
        seen = self.packed.score(pattern, cells)
        guessed = self.guessed(lambda text: _matches(pattern, text))[cells]
        return np.minimum(guessed + np.minimum(seen * self.table["unlisted"].to_numpy()[cells], 1) * (1 - guessed), 1)


@per_release
def _column(view: View, name: str, holds: str) -> Column:
    theirs = view.readable & (pc.field("column") == name) & (pc.field("holds") == holds)
    table = view.read("cells", [*SHOWN, "repeats", "guesses", "unlisted", "probabilities"], theirs).sort_by("cell_id")
    table, ids = table.combine_chunks(), table["cell_id"].to_numpy()
    packed = Packed(*bytes_of(table["probabilities"]))
    return Column(name, holds, table.drop_columns("probabilities"), ids, sheets_of(view).place_of(ids), packed)


def column_name(typed: str) -> str:
    return "_".join(words(str(typed)))


def columns_of(view: View, name: str | None) -> list[Column]:
    """The column of that name, or all. One name can be two columns, if two forms give it different vocabularies."""
    sheets = sheets_of(view)
    kinds = [kind for kind in sheets.kinds if name is None or kind[0] in (name, column_name(name))]
    if sheets.rows and not kinds:
        raise BadInputError(f"No sheet has a column {name!r}. The columns are {', '.join(sheets.columns)}.")
    return [_column(view, *kind) for kind in kinds]
