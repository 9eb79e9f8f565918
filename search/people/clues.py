"""What one field of a query says about each person."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fonds.errors import BadInputError
from fonds.models.handwriting import belief, priors
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Pattern, Scores
from fonds.models.handwriting.vocabulary import frequencies, variants
from fonds.models.types import Mask, Places
from fonds.models.years import years_in
from fonds.search.cells.hits import query_words
from fonds.search.people.fields import Field
from fonds.search.people.roll import Written, roll_of
from fonds.search.people.sifting import Evidence, passed_down, sifted
from fonds.search.sheets.columns import Words
from fonds.search.sheets.layout import sheets_of

_WRONG = 0.04  # how often the searcher, or the enumerator, has a field wrong
_BLANK = 0.3  # an empty cell speaks against a value, but less than another value does
_ROUGHLY = r"about|around|approx\.?|approximately|abt\.?|circa|ca?\.?|~"
_BORN = r"(?:born|b\.?)\s*(?:in\s*)?"
_SPREAD = r"(s)|\s*(?:-|–|to)\s*(\d{1,4})|\s*(?:\+/?-|±)\s*(\d{1,2})"  # 30s, 25-35, 30 ± 2
_AGE = re.compile(rf"({_BORN})?({_ROUGHLY})?\s*(\d{{1,4}})(?:\.0)?(?:{_SPREAD})?(?: years?(?: old)?)?(\?)?")
_MONTHS = re.compile(r"(?:(\d) )?\d{1,2} ?/ ?12|\d{1,2} (?:months?|weeks?|days?)|infant")


@dataclass(frozen=True)
class Crowd:
    """The people within the scope. Of a great many, only a shortlist and a sample are scored."""

    population: int
    typical: Mask  # which of those scored are the sample

    def usual(self, chances: Scores) -> float:
        sample = chances[self.typical]
        return max(belief.usual(chances, self.population), belief.usual(sample, len(sample)))

    def only(self, these: Mask) -> "Crowd":
        share = these[self.typical].mean() if self.typical.any() else these.mean()
        return Crowd(max(round(share * self.population), int(these.sum())), self.typical[these])


@dataclass(frozen=True)
class Clue:
    chances: Scores  # that the person's row says what was typed
    ratios: Scores  # how many times likelier that makes them to be the one sought

    @classmethod
    def of(cls, chances: Scores, expected: float, crowd: Crowd) -> "Clue":
        return cls(chances, belief.evidence(chances, expected, crowd.usual(chances)))

    def __and__(self, other: "Clue") -> "Clue":
        return Clue(self.chances * other.chances, self.ratios * other.ratios)

    def __or__(self, other: "Clue") -> "Clue":
        return Clue(np.maximum(self.chances, other.chances), self.ratios + other.ratios)

    def weighted(self, share: float) -> "Clue":
        return Clue(self.chances, self.ratios * share)

    def forgiving(self, wrong: float | Scores = _WRONG) -> "Clue":
        return Clue(self.chances, (1 - wrong) * self.ratios + wrong)


class Sought(Protocol):
    """One field of a query."""

    written: Written

    def rough(self) -> Evidence:
        """For everyone, quickly."""

    def clue(self, field: Field, crowd: Crowd) -> Clue:
        """For the people of `field`, exactly."""


class Value:
    """`Penn` and `Pennsylvania` are one value, and `Virginia` is not `West Virginia`."""

    def __init__(self, written: Written, text: object) -> None:
        kind = "place" if written.holds == "state" else written.holds
        self.written = written
        self.typed = query_words(text)
        self.forms = [tuple(words(form)) for form in variants(kind, " ".join(self.typed))]
        self.within = 0.1 if kind in ("place", "relation") else 0.8
        self.expected = sum(priors.expected_share(written.holds, form) for form in self.forms)

    def rough(self) -> Evidence:
        others = dict.fromkeys(map("".join, self.forms), 1.0)
        return passed_down(self.written, sifted(self.written, self.typed, others, 1 / self.expected / _WRONG))

    def _own(self, field: Field) -> Scores:
        whole = sum(field.chance(Pattern(form, first=True, last=True)) for form in self.forms)
        return np.minimum(np.maximum(whole, self.within * field.chance(Pattern(self.typed))), 1)

    def clue(self, field: Field, crowd: Crowd) -> Clue:
        return Clue.of(field.resolved(self._own), self.expected, crowd).forgiving(np.where(field.blank, _BLANK, _WRONG))


def _years_old(text: tuple[str, ...]) -> int | None:
    """`7/12` is an infant, and `1 6/12` is one."""
    return None if not text or not text[0].isdigit() else 0 if len(text) == 2 else int(text[0])


@dataclass(frozen=True)
class Span:
    first: int
    last: int
    slack: float  # the years over which a miss becomes e times less likely
    born: bool  # the numbers are years of birth


def parse_age(text: object, *, born: bool = False) -> Span:
    typed = " ".join(str(text).lower().split())
    if (child := _MONTHS.fullmatch(typed)) and not born:
        return Span(int(child[1] or 0), int(child[1] or 0), 0.4, False)
    if found := _AGE.fullmatch(typed):
        roughly, number, decade, last, around, unsure = found.groups()[1:]
        years = years_in(typed)
        slack = 2.5 if roughly or unsure else 0.7
        first, last = years or sorted((int(number), int(last or number) + 9 * bool(decade)))
        if years or (last <= 130 and not (born or found[1])):
            return Span(first - int(around or 0), last + int(around or 0), slack, bool(years))
    examples = "1910, about 1910 or 1905-1915" if born else "30, about 30, 25-35, 7/12 or born 1910"
    raise BadInputError(f"{text!r} is not {'a year of birth' if born else 'an age'}. Write it as {examples}.")


@dataclass(frozen=True)
class _Ages:
    """What was asked, as ages in one census."""

    first: int
    last: int
    slack: float

    def miss(self, text: Words) -> float:
        return np.inf if (age := _years_old(text)) is None else max(0, self.first - age, age - self.last)

    def fit(self, text: Words) -> float:
        return float(np.exp(-self.miss(text) / self.slack))

    @property
    def expected(self) -> float:
        return max(0.002, sum(share * self.fit(tuple(words(age))) for age, share in frequencies("age").items()))

    def rough(self, written: Written) -> Evidence:
        fits = {"".join(text): fit for age in frequencies("age") if (fit := self.fit(text := tuple(words(age)))) > 1e-3}
        return sifted(written, (), fits, 1 / self.expected / (2 * _WRONG))

    def clue(self, field: Field, crowd: Crowd, theirs: Mask) -> Clue:
        chances = field.gather(lambda cells: cells.guessed(lambda text: self.miss(text) <= self.slack))
        fits = field.gather(lambda cells: cells.guessed(self.fit))
        return Clue(chances[theirs], Clue.of(fits[theirs], self.expected, crowd.only(theirs)).ratios)


@dataclass
class Age:
    written: Written
    span: Span

    def _by_census(self, people: Places | slice) -> Iterator[tuple[_Ages, Mask]]:
        """A year of birth is another age in each census, and says nothing where a form has no year."""
        span, sheets = self.span, roll_of(self.written.view).sheets[people]
        if not span.born:
            yield _Ages(span.first, span.last, span.slack), np.full(len(sheets), True)
            return
        years = np.append(sheets_of(self.written.view).table["year"].fill_null(0).to_numpy(), 0)
        for year in np.unique(years[years > 0]).tolist():
            if (theirs := (years == year)[sheets]).any():
                yield _Ages(year - span.last - 1, year - span.first, span.slack), theirs

    def rough(self) -> Evidence:
        evidence = np.zeros(len(roll_of(self.written.view)), np.int16)
        for ages, theirs in self._by_census(slice(None)):
            np.copyto(evidence, ages.rough(self.written), where=theirs)
        return evidence

    def clue(self, field: Field, crowd: Crowd) -> Clue:
        clue = Clue(np.zeros(len(field.people)), np.ones(len(field.people)))
        for ages, theirs in self._by_census(field.people):
            found = ages.clue(field, crowd, theirs)
            clue.chances[theirs], clue.ratios[theirs] = found.chances, found.ratios
        return clue.forgiving(np.where(field.blank, _BLANK, 2 * _WRONG))
