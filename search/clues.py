"""What one field of a query says about each person."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.models.handwriting import belief, priors
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Pattern, Scores
from fonds.models.handwriting.vocabulary import frequencies, variants
from fonds.models.years import years_in
from fonds.search.cells import query_words
from fonds.search.roll import Field

Chosen = NDArray[np.bool_]  # the people within the scope
_WRONG = 0.04  # how often the searcher, or the enumerator, has a field wrong
_BLANK = 0.3  # an empty cell speaks against a value, but less than another value does
_ROUGHLY = r"about|around|approx\.?|approximately|abt\.?|circa|ca?\.?|~"
_BORN = r"(?:born|b\.?)\s*(?:in\s*)?"
_SPREAD = r"(s)|\s*(?:-|–|to)\s*(\d{1,4})|\s*(?:\+/?-|±)\s*(\d{1,2})"  # 30s, 25-35, 30 ± 2
_AGE = re.compile(rf"({_BORN})?({_ROUGHLY})?\s*(\d{{1,4}})(?:\.0)?(?:{_SPREAD})?(?: years?(?: old)?)?(\?)?")
_MONTHS = re.compile(r"(?:(\d) )?\d{1,2} ?/ ?12|\d{1,2} (?:months?|weeks?|days?)|infant")


@dataclass(frozen=True)
class Clue:
    chances: Scores  # that the person's row says what was typed
    ratios: Scores  # how many times likelier that makes them to be the one sought

    @classmethod
    def of(cls, chances: Scores, expected: float, chosen: Chosen) -> "Clue":
        ratios = np.zeros(len(chances))
        ratios[chosen] = belief.evidence(chances[chosen], expected)
        return cls(chances, ratios)

    def __and__(self, other: "Clue") -> "Clue":
        return Clue(self.chances * other.chances, self.ratios * other.ratios)

    def __or__(self, other: "Clue") -> "Clue":
        return Clue(np.maximum(self.chances, other.chances), self.ratios + other.ratios)

    def weighted(self, share: float) -> "Clue":
        return Clue(self.chances, self.ratios * share)

    def forgiving(self, wrong: float | Scores = _WRONG) -> "Clue":
        return Clue(self.chances, (1 - wrong) * self.ratios + wrong)


def value_clue(field: Field, text: object, chosen: Chosen) -> Clue:
    """`Penn` and `Pennsylvania` are one value, and `Virginia` is not `West Virginia`."""
    kind, typed = "place" if field.holds == "state" else field.holds, query_words(text)
    forms = [tuple(words(form)) for form in variants(kind, " ".join(typed))]
    whole = sum(field.chance(Pattern(form, first=True, last=True)) for form in forms)
    within = 0.1 if kind in ("place", "relation") else 0.8
    chances = field.resolved(np.minimum(np.maximum(whole, within * field.chance(Pattern(typed))), 1))
    clue = Clue.of(chances, sum(priors.expected_share(field.holds, form) for form in forms), chosen)
    return clue.forgiving(np.where(field.blank, _BLANK, _WRONG))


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
        years, slack = years_in(typed), 2.5 if roughly or unsure else 0.7
        first, last = years or sorted((int(number), int(last or number) + 9 * bool(decade)))
        if years or (last <= 130 and not (born or found[1])):
            return Span(first - int(around or 0), last + int(around or 0), slack, bool(years))
    examples = "1910, about 1910 or 1905-1915" if born else "30, about 30, 25-35, 7/12 or born 1910"
    raise BadInputError(f"{text!r} is not {'a year of birth' if born else 'an age'}. Write it as {examples}.")


def age_clue(field: Field, span: Span, years: Scores, chosen: Chosen) -> Clue:
    """`years` is each person's census year, or 0 where the form has none."""
    chances, ratios = np.zeros(len(years)), np.ones(len(years))
    for year in np.unique(years[years > 0]).tolist() if span.born else [None]:
        first, last = (span.first, span.last) if year is None else (year - span.last - 1, year - span.first)

        def miss(text: tuple[str, ...], first: float = first, last: float = last) -> float:
            return np.inf if (age := _years_old(text)) is None else max(0, first - age, age - last)

        def fit(text: tuple[str, ...]) -> float:
            return float(np.exp(-miss(text) / span.slack))

        def guessed(worth: Callable[[tuple[str, ...]], float]) -> Scores:
            return field.gather(lambda column, cells: column.guessed(worth)[cells])

        theirs = np.full(len(years), True) if year is None else years == year
        usual = sum(share * fit(tuple(words(age))) for age, share in frequencies("age").items())
        chances[theirs] = guessed(lambda text: miss(text) <= span.slack)[theirs]
        ratios[theirs] = Clue.of(guessed(fit), max(usual, 0.002), chosen & theirs).ratios[theirs]
    return Clue(chances, ratios).forgiving(np.where(field.blank, _BLANK, 2 * _WRONG))
