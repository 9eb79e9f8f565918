"""The ranking signals. Each gives every box, or every folder, a number; the mix weighs them.

To add one, write a function and name it in `SIGNALS` with the weight that it has until an archive's own
documents say otherwise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.holdings import Grouping, Holdings, Level
from fonds.models.boxes.terms import Floats

Values = NDArray[np.floating]
_SHARPNESS = 10  # how much more a close passage counts than a middling one
_YEARS_OFF = 0.125  # each year of distance keeps this share of a date's weight


@dataclass
class Question:
    holdings: Holdings
    terms: Sequence[int]
    vector: Floats
    years: tuple[int, int] | None

    @cached_property
    def likeness(self) -> Floats:
        """The cosine between the question and each passage."""
        return self.holdings.vectors @ self.vector

    @cached_property
    def closeness(self) -> Values:
        return np.exp(_SHARPNESS * self.likeness)

    @cached_property
    def timeliness(self) -> Values:
        """For each passage, the chance that a document of its years is of the asked ones. 0 if it is undated."""
        first, last = self.holdings.passages.years.T
        start, end = self.years or (np.nan, np.nan)
        overlap = np.minimum(last, end) - np.maximum(first, start) + 1
        return np.nan_to_num(
            np.where(overlap > 0, overlap, _YEARS_OFF ** (1 - np.minimum(overlap, 0))) / (last - first + 1)
        )

    def bm25(self, grouping: Grouping) -> Floats:
        # A long question would otherwise drown every other signal.
        scale = min(1, (6 / max(1, len(self.terms))) ** 0.5)
        return scale * self.holdings.words[grouping].scores(self.terms, self.holdings.size(grouping))


def _spread(question: Question, values: Values, grouping: Grouping, level: Level) -> Values:
    """Give each folder the value of its box or code, and each box the value of its best folder."""
    holdings = question.holdings
    if grouping == level:
        return values
    by_folder = {"box": holdings.box, "code": holdings.code}.get(grouping)
    values = values if by_folder is None else values[by_folder]
    if level == "folder":
        return values
    best = np.full(holdings.size("box"), values.min(), values.dtype)
    np.maximum.at(best, holdings.box, values)
    return best


def _chosen(question: Question, documents: bool) -> NDArray[np.bool_]:
    return question.holdings.passages.is_document == documents


def words(grouping: Grouping, question: Question, level: Level) -> Values:
    return _spread(question, question.bm25(grouping), grouping, level)


def meaning(grouping: Grouping, documents: bool, question: Question, level: Level) -> Values:
    """How close the documents, or the descriptions, are. A mean, so that much scanning crowds nothing out."""
    chosen, total = _chosen(question, documents), partial(question.holdings.total, grouping)
    usual = np.exp(_SHARPNESS * question.likeness[chosen].mean()) if chosen.any() else 1
    return _spread(
        question, np.log((total(question.closeness * chosen) + usual) / (total(chosen) + 1)), grouping, level
    )


def dates(grouping: Grouping, documents: bool, question: Question, level: Level) -> Values:
    """Undated containers count as average, so that a year never filters."""
    dated = _chosen(question, documents) & ~np.isnan(question.holdings.passages.years[:, 0])
    if not (question.years and dated.any()):
        return np.zeros(question.holdings.size(level))
    total, usual = partial(question.holdings.total, grouping), question.timeliness[dated].mean() + 0.01
    share = (total(question.timeliness * dated) + 0.3 * usual) / (total(dated) + 0.3)
    return _spread(question, np.log(share / usual), grouping, level)


def amount(documents: bool, question: Question, level: Level) -> Values:
    return np.log1p(question.holdings.total(level, _chosen(question, documents)))


@dataclass(frozen=True)
class Signal:
    measure: Callable[[Question, Level], Values]
    box: float  # its default weight at each level
    folder: float
    leeway: float = 0.2  # how far an archive's own documents are expected to move that


SIGNALS = {
    "words in the box": Signal(partial(words, "box"), 0.25, 0.1, 0.1),
    "words in the folder": Signal(partial(words, "folder"), 0.1, 0.2, 0.1),
    "words under the filing code": Signal(partial(words, "code"), 0.0, 0.1, 0.1),
    "meaning of the box's documents": Signal(partial(meaning, "box", True), 0.5, 0.3),
    "meaning of the box's labels": Signal(partial(meaning, "box", False), 0.4, 0.1),
    "meaning of the folder's documents": Signal(partial(meaning, "folder", True), 0.0, 0.3),
    "meaning of the folder's label": Signal(partial(meaning, "folder", False), 0.1, 0.5),
    "meaning under the filing code": Signal(partial(meaning, "code", True), 0.0, 0.2),
    "dates of the box's documents": Signal(partial(dates, "box", True), 0.6, 0.4, 0.3),
    "dates on the box's labels": Signal(partial(dates, "box", False), 0.4, 0.2, 0.3),
    "dates on the folder's label": Signal(partial(dates, "folder", False), 0.0, 0.4, 0.3),
    "number of labels": Signal(partial(amount, False), 0.0, 0.0),
}


def measure(question: Question, level: Level) -> Floats:
    """Container x signal."""
    return np.stack([signal.measure(question, level) for signal in SIGNALS.values()], 1).astype(np.float32)
