"""What a typed name says about each person: either order, initials, short forms and other spellings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

import numpy as np

from fonds.errors import BadInputError
from fonds.models.handwriting import priors
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Pattern, Scores
from fonds.models.handwriting.names import PARTICLES
from fonds.search.cells.hits import query_words
from fonds.search.people.clues import Clue, Crowd
from fonds.search.people.fields import Field
from fonds.search.people.roll import Written, roll_of
from fonds.search.people.sifting import Evidence, passed_down, sifted, units
from fonds.search.people.spellings import Form, given_forms, surname_forms
from fonds.search.sheets.columns import Words

_TITLES = ("mr", "mrs", "miss", "dr", "rev", "jr", "sr")
_MOST_WORDS = 8
_OTHER = 0.01  # how often the sheet has something else in place of the typed word
_OUT_OF_PLACE = 0.1  # a surname that is not written first
_UNSEEN_DASH, _SAME_INITIAL = 0.01, 0.08
_NAMESAKE = 0.2  # how often a word of the name is on the sheets although its bearer is not
_LIVES_APART, _MOST_FROM_HOUSEMATE = 0.1, 3000


def _expected(typed: Words) -> float:
    return priors.expected_share("name", typed)


def _surname_chance(field: Field, surname: Words) -> Scores:
    def own(field: Field) -> Scores:
        leading = field.chance(Pattern(surname, first=True)) * (1 - np.minimum(field.repeats, 0.95))
        return np.maximum(leading, _OUT_OF_PLACE * field.chance(Pattern(surname)))

    return field.resolved(own, _UNSEEN_DASH)


def _given_chance(field: Field, given: Words, *, unfinished: bool = False) -> Scores:
    anywhere, leading = (field.chance(Pattern(given, first=first, unfinished=unfinished)) for first in (False, True))
    return np.maximum(anywhere - leading * (1 - np.maximum(field.repeats, _OUT_OF_PLACE)), 0)


def _either(
    chance: Callable[[Field, Words], Scores], field: Field, typed: Words, forms: list[Form], crowd: Crowd
) -> Clue:
    """The typed words, or other forms of them."""
    clue = Clue.of(chance(field, typed), _expected(typed), crowd)
    for form in forms:  # none can be better evidence than the typed word would be
        other = Clue.of(chance(field, (form.word,)), _expected((form.word,)), crowd)
        ratios = np.minimum(other.ratios * form.share, form.sameness * other.chances / _expected(typed))
        clue |= Clue(other.chances * form.sameness, ratios)
    # However rare a name, a relative or a namesake may be here when the person is not.
    return Clue(clue.chances, np.minimum(clue.ratios, crowd.population / _NAMESAKE))


def _roughly(written: Written, typed: Words, forms: list[Form], wrong: float) -> Evidence:
    shares = {f.word: min(f.sameness, f.share * _expected(typed) / _expected((f.word,))) for f in forms}
    return sifted(written, typed, shares, min(1 / _expected(typed), len(roll_of(written.view)) / _NAMESAKE) / wrong)


@dataclass
class Surname:
    written: Written
    typed: Words

    def rough(self) -> Evidence:
        forms = surname_forms(self.written, "".join(self.typed))
        return passed_down(self.written, _roughly(self.written, self.typed, forms, _OTHER), _UNSEEN_DASH)

    def clue(self, field: Field, crowd: Crowd) -> Clue:
        forms = surname_forms(self.written, "".join(self.typed))
        return _either(_surname_chance, field, self.typed, forms, crowd).forgiving(_OTHER)


@dataclass
class Given:
    written: Written
    typed: Words

    def _rough_word(self, word: str, wrong: float) -> Evidence:
        if len(word) == 1:
            return sifted(self.written, (), {f"{word}*": 1}, 1 / _SAME_INITIAL / wrong)
        return _roughly(self.written, (word,), given_forms(self.written, word), wrong)

    def rough(self) -> Evidence:
        evidence = self._rough_word(self.typed[0], _OTHER)
        for middle in self.typed[1:]:
            evidence += np.maximum(self._rough_word(middle, 2), self._rough_word(middle[0], 2))
        return evidence

    def _word_clue(self, field: Field, word: str, crowd: Crowd) -> Clue:
        if len(word) == 1:
            return Clue.of(_given_chance(field, (word,), unfinished=True), _SAME_INITIAL, crowd)
        return _either(_given_chance, field, (word,), given_forms(self.written, word), crowd)

    def clue(self, field: Field, crowd: Crowd) -> Clue:
        clue = self._word_clue(field, self.typed[0], crowd).forgiving(_OTHER)
        for middle in self.typed[1:]:  # often left out, or cut to its initial
            ratios = self._word_clue(field, middle, crowd).ratios + self._word_clue(field, middle[0], crowd).ratios
            clue = Clue(clue.chances, clue.ratios * (0.5 + 0.25 * ratios))
        return clue


def name_words(text: object) -> Words:
    typed = query_words(text)
    if len(typed) > _MOST_WORDS:
        raise BadInputError(f"The name {text!r} has more than {_MOST_WORDS} words.")
    return tuple(word for word in typed if word not in _TITLES) or typed


def _orders(text: object) -> list[tuple[Words, Words, float]]:
    """Each way to take a name as a surname and given names, and how likely it is meant so."""
    typed = name_words(text)
    if len(typed) == 1:
        return [(typed, (), 0.5), ((), typed, 0.5)]
    before = len([word for word in words(str(text).partition(",")[0]) if word not in _TITLES])
    if 0 < before < len(typed):
        orders = [(typed[:before], typed[before:], 0.95), (typed[before:], typed[:before], 0.05)]
    else:
        orders = [(typed[-1:], typed[:-1], 0.6), (typed[:1], typed[1:], 0.4)]
        for cut in range(1, len(typed) - 1):  # surnames of several words
            orders.append((typed[cut:], typed[:cut], 0.5 if typed[cut] in PARTICLES else 0.05))
        orders += [(typed[:2], typed[2:], 0.4)] * (typed[0] in PARTICLES)
    return [order for order in orders if len("".join(order[0])) > 1 or all(len(word) == 1 for word in typed)]


class Name:
    def __init__(self, written: Written, text: object) -> None:
        self.written = written
        self._orders: list[tuple[list[Surname | Given], float]] = [
            ([part for part in (Surname(written, surname), Given(written, given)) if part.typed], share)
            for surname, given, share in _orders(text)
        ]

    def rough(self) -> Evidence:
        best = max(share for _, share in self._orders)
        each = (reduce(np.add, (p.rough() for p in parts)) + units(share / best) for parts, share in self._orders)
        return reduce(np.maximum, each)

    def clue(self, field: Field, crowd: Crowd) -> Clue:
        each = (reduce(and_, (p.clue(field, crowd) for p in parts)).weighted(share) for parts, share in self._orders)
        return reduce(or_, each)


class Housemate:
    """Someone else in the household has this name."""

    def __init__(self, written: Written, text: object) -> None:
        self.written = written
        self._name = Name(written, text)
        self._roll = roll_of(written.view)

    def rough(self) -> Evidence:
        named, starts = self._name.rough(), self._roll.households
        # One word of a name, such as the family's surname, is worth less than the whole.
        best = np.maximum.reduceat(named, starts[:-1]) * (
            units(_MOST_FROM_HOUSEMATE / _LIVES_APART) / max(1, named.max())
        )
        return np.repeat(best.astype(np.int16), np.diff(starts))

    def clue(self, field: Field, crowd: Crowd) -> Clue:
        chosen = np.unique(self._roll.household_of(field.people))
        starts = self._roll.households[chosen]
        sizes = np.diff(self._roll.households)[chosen]
        households = np.repeat(np.arange(len(chosen)), sizes)
        members = np.arange(sizes.sum()) + (starts - np.cumsum(sizes) + sizes)[households]
        everyone = Crowd(int(np.count_nonzero(self._roll.sheets >= 0)), np.zeros(len(members), bool))
        named = self._name.clue(Field(self.written, members), everyone)

        def others(values: Scores) -> Scores:
            return np.maximum(np.bincount(households, values)[households] - values, 0)[
                np.searchsorted(members, field.people)
            ]

        # With the clue in hand, one housemate explains it; the family's shared surname is no second proof.
        chances = np.minimum(others(named.chances), 1)
        shared = others(named.ratios) / np.maximum(others(np.ones(len(members))), 1)
        return Clue(chances, np.minimum(shared, _MOST_FROM_HOUSEMATE * (chances + 1e-3))).forgiving(_LIVES_APART)
