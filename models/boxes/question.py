"""A query, and what it makes of each passage of a scene."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.encoder import Encode
from fonds.models.boxes.holdings import LABEL, SCALE, TITLE, Counted, Holdings, unit
from fonds.models.boxes.products import dot
from fonds.models.boxes.scene import FIRST_YEAR, YEARS, Scene
from fonds.models.boxes.terms import YEAR, pairs_of, stems_of, subjects_of
from fonds.models.types import Floats, Places
from fonds.models.years import Span, years_in

Values = NDArray[np.floating]
_SHARPNESS = 10  # how much more a close passage counts than a middling one
_DOUBT = 0.3  # that a year in a query is that of the document
_FITTED_SPREAD = 16  # years, which the collections that the weights were fitted on do not exceed
_NEAR_YEARS = 0.15 ** np.abs(np.arange(-6, 7))  # many dates are a little off


@dataclass
class Query:
    terms: dict[int, float]  # how much each counts
    pairs: dict[int, float]  # of its phrasing; together with those that no title has, they count 1
    vector: Floats
    edge: Floats  # as Edgeformer embeds it
    years: Span | None
    typed: bool = False  # the years are from its text, which may be about them and not of them
    unknown: int = 0  # of its words, that no passage has
    _words: dict[Counted, Floats] = field(default_factory=dict, init=False)

    def centred(self, holdings: Holdings) -> Floats:
        return unit(self.vector - holdings.meanings.centre)

    def bm25(self, holdings: Holdings, counted: Counted) -> Floats:
        """For all that the holdings have. A query is put to one holdings only."""
        if counted not in self._words:
            # A long question would otherwise drown every other signal.
            scale = min(1, (6 / max(1, sum(self.terms.values()))) ** 0.5)
            asked = (self.pairs, 1) if counted == "phrasing" else (self.terms, scale)
            self._words[counted] = holdings.words[counted].scores(*asked)
        return self._words[counted]


def query_of(
    text: str,
    vocabulary: Mapping[str, int],
    era: Span,
    encode: Encode,
    embed: Encode | None = None,
    years: Span | None = None,
) -> tuple[Query, dict[int, str]]:
    """The query, and the word that each of its terms was typed as. Without `years`, those in the text count."""
    subjects = subjects_of(text)
    numbers = re.findall(YEAR, text)
    dates = [number for number in numbers if era[0] <= int(number[:4]) <= era[1]]
    typed = " ".join([*subjects, *(number for number in numbers if number not in dates)])  # as in Resolution 1514
    stems = stems_of(typed)
    known = [(vocabulary[stem], word) for stem, word in stems if stem in vocabulary]
    vector = unit(encode(subjects).mean(0, np.float32))
    edge = unit(embed(subjects).mean(0, np.float32)) if embed else vector
    terms = {term: min(count, 2.0) for term, count in Counter(term for term, _ in known).items()}
    phrasing = pairs_of(text)
    pairs = {vocabulary[pair]: 1 / len(phrasing) for pair in sorted(phrasing) if pair in vocabulary}
    named = years_in(text if dates == numbers else " ".join(dates)) if dates else None
    return Query(terms, pairs, vector, edge, years or named, typed=not years, unknown=len(stems) - len(known)), dict(
        known
    )


@dataclass
class Question:
    scene: Scene
    query: Query
    stands_for: Values | None = None  # how many boxes each does, where the scene has only some
    lead: Values = field(default_factory=lambda: np.zeros(0))  # each box's score from the signals before

    def bm25(self, counted: Counted) -> Floats:
        return self.query.bm25(self.scene.holdings, counted)

    @cached_property
    def likeness(self) -> Floats:
        """The cosine between the question and each passage."""
        return dot(self.scene.vectors, self.query.centred(self.scene.holdings) / np.float32(SCALE))

    @cached_property
    def closeness(self) -> Values:
        """About 1 for an unrelated passage."""
        return np.exp(_SHARPNESS * (self.likeness - self.scene.hubs), dtype=np.float64)

    @cached_property
    def relevance(self) -> Values:
        """As `closeness`, but broader, and with shared words counted in."""
        return np.exp(
            6 * self.likeness + 0.35 * np.minimum(self.bm25("passage")[self.scene.passages], 12), dtype=np.float64
        )

    def share_held(self, passages: Places) -> Values:
        """How much of its words each of these passages of the holdings has."""
        return self.scene.holdings.words["passage"].share_held(self.query.terms, self.query.unknown, passages)

    @cached_property
    def quoted(self) -> Values:
        """The score of each label that holds all, or very nearly all, of the question's words. Others have 0."""
        scene = self.scene
        scores = self.bm25("passage")[scene.passages] * (scene.kind == LABEL)
        some = np.flatnonzero(scores)
        scores[some] *= self.share_held(scene.passages[some]) ** 8
        return scores

    def _timeliness(self, chances: Values) -> Values:
        """How much likelier than usual each passage's years are, given the `chances` of each year. 0 if it has none."""
        first, after, dated = self.scene.spans
        below = np.append(0, np.cumsum(np.convolve(chances / (chances.sum() + 1e-300), _NEAR_YEARS, "same")))
        shares = dated * (below[after] - below[first]) / (after - first)
        ratios = shares / (shares.sum() / max(1, dated.sum()) + 0.005)
        # Over a century every year is rare, and would outweigh the subject.
        return ratios ** min(1, (_FITTED_SPREAD / self.scene.spread) ** 0.6)

    @cached_property
    def timeliness(self) -> Values | None:
        """For the years that were asked, if any were."""
        if not self.query.years:
            return None
        years = np.arange(FIRST_YEAR, FIRST_YEAR + YEARS)
        timeliness = self._timeliness(1.0 * ((years >= self.query.years[0]) & (years <= self.query.years[1])))
        return timeliness + _DOUBT * self.query.typed * (self.scene.spans[2] - timeliness)

    @cached_property
    def likely_timeliness(self) -> Values | None:
        """For the years of like documents, if none were asked."""
        first, after, dated = self.scene.spans
        if self.query.years:
            return None
        weights = self.relevance**1.3 * dated * (self.scene.kind == TITLE)
        return self._timeliness(np.bincount((first + after - 1) // 2, weights, YEARS).astype(np.float64))
