"""Cells gathered from a column, and the exact probability that each holds a typed text."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
import pyarrow.compute as pc

from fonds.lake.schema import PERSON_BITS
from fonds.models.arrays import bytes_of
from fonds.models.handwriting.alphabet import DASH, DITTO, fold, words
from fonds.models.handwriting.frames import CERTAIN, Packed, Pattern, Scores
from fonds.models.handwriting.names import name_chance
from fonds.models.types import Ids, Places
from fonds.search.feedback.heard import heard_by
from fonds.search.sheets.columns import Column, Words


@lru_cache(maxsize=2**16)
def _words(text: str) -> Words:
    return tuple(words(text))


def _matches(pattern: Pattern, text: Words) -> bool:
    """Gaps between the words of either are optional."""
    if (wanted := "".join(pattern.words)) not in "".join(text):
        return False
    starts = (0,) if pattern.first else range(len(text))
    ends = (len(text),) if pattern.last else range(len(text) + 1)
    agrees = str.startswith if pattern.unfinished else str.__eq__
    return any(agrees("".join(text[start:end]), wanted) for start in starts for end in ends)


class Cells:
    def __init__(self, column: Column, places: Places) -> None:
        """At least one."""
        self.column, self.places, self.holds = column, places, column.holds
        self.table = column.table(
            places, ["probabilities", "repeats", *["guesses", "unlisted"] * (self.holds != "name")]
        )
        self._read_repeats = self.table["repeats"].to_numpy().astype(np.float64)
        # A pattern is often asked for twice running: anywhere in a name, and first.
        self._scores = lru_cache(maxsize=1)(Packed(*bytes_of(self.table["probabilities"])).scores)

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def ids(self) -> Ids:
        return self.column.ids(self.places)

    @cached_property
    def sheets(self) -> Places:
        return self.column.sheets(self.places)

    def _corrected(self, read: Scores, worth: Callable[[str], float]) -> Scores:
        """What staff say that a cell holds replaces what was `read`."""
        if corrections := heard_by(self.column.view).corrections(self.column.name):
            read, rows = read.copy(), self.ids & PERSON_BITS
            for n in np.flatnonzero(np.isin(rows, [*corrections])).tolist():
                read[n] = CERTAIN * worth(corrections[rows[n]])
        return read

    @property
    def repeats(self) -> Scores:
        return self._corrected(self._read_repeats, lambda text: fold(text).startswith((DASH, DITTO)))

    @cached_property
    def _guesses(self) -> tuple[Places, Places, Scores, list[Words]]:
        """Each guess's cell, the number of its text and its probability; and the texts."""
        guesses = self.table["guesses"].combine_chunks()
        texts = guesses.flatten().field("text").dictionary_encode()
        chances = guesses.flatten().field("probability").to_numpy().astype(np.float64)
        spelled = [*map(_words, texts.dictionary.to_pylist())]
        return pc.list_parent_indices(guesses).to_numpy(), texts.indices.to_numpy(), chances, spelled

    def guessed(self, worth: Callable[[Words], float]) -> Scores:
        """For each cell, the sum over its guesses of their probability times their `worth`."""
        cells, texts, chances, spelled = self._guesses
        worths = np.array([worth(text) for text in spelled], float)
        read = np.bincount(cells, chances * worths[texts], len(self)).astype(np.float64)
        return self._corrected(read, lambda text: worth(_words(text)))

    def chance(self, pattern: Pattern) -> Scores:
        """The probability that each holds `pattern`, before anything is known of who asks for it."""
        return self._corrected(self._as_read(pattern), lambda text: _matches(pattern, _words(text)))

    def _as_read(self, pattern: Pattern) -> Scores:
        scores = self._scores(Pattern(pattern.words, last=pattern.last, unfinished=pattern.unfinished))
        if self.holds == "name":
            return name_chance(scores, pattern, self._read_repeats)
        guessed = self.guessed(lambda text: _matches(pattern, text))
        unlisted = np.minimum(scores[int(pattern.first)] * self.table["unlisted"].to_numpy(), 1)
        return np.minimum(guessed + unlisted * (1 - guessed), CERTAIN)
