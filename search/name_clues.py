"""What a typed name says about each person: either order, initials, short forms and other spellings."""

from functools import reduce
from operator import or_

import jellyfish
import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from fonds.errors import BadInputError
from fonds.models.handwriting import priors
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Pattern, Scores
from fonds.models.handwriting.names import PARTICLES
from fonds.models.handwriting.vocabulary import variants
from fonds.search.cells import query_words
from fonds.search.clues import Chosen, Clue
from fonds.search.roll import Field

Words = tuple[str, ...]
_TITLES = ("mr", "mrs", "miss", "dr", "rev", "jr", "sr")
_MOST_WORDS, _MOST_SPELLINGS = 8, 4
# How often the sheet has, in place of the typed word: another spelling, a short form, an initial, something else.
_RESPELLED, _SHORTENED, _INITIAL, _OTHER = 0.1, 0.15, 0.04, 0.01
_OUT_OF_PLACE = 0.1  # a surname that is not written first
_UNSEEN_DASH, _SAME_INITIAL = 0.01, 0.08
_NAMESAKE = 0.2  # how often a word of the name is on the sheets although its bearer is not


def _spellings(field: Field, word: str) -> list[str]:
    """Words read on the sheets that are one slip of the pen from `word`, or two and sound the same."""
    if len(word) < 4:
        return []
    near = process.extract(word, field.words, scorer=OSA.distance, score_cutoff=2, limit=200)
    sound = jellyfish.metaphone(word)
    ranked = sorted(
        (distance + (jellyfish.metaphone(other) != sound), other) for other, distance, _ in near if distance
    )
    return [other for cost, other in ranked if cost <= 2 and len(other) > 2][:_MOST_SPELLINGS]


def _surname_chance(field: Field, surname: Words) -> Scores:
    leading = field.chance(Pattern(surname, first=True))
    own = leading * (1 - np.minimum(field.repeats, 0.95))
    return field.resolved(np.maximum(own, _OUT_OF_PLACE * field.chance(Pattern(surname))), _UNSEEN_DASH)


def _given_chance(field: Field, word: str, *, unfinished: bool = False) -> Scores:
    anywhere, leading = (field.chance(Pattern((word,), first=first, unfinished=unfinished)) for first in (False, True))
    return np.maximum(anywhere - leading * (1 - np.maximum(field.repeats, _OUT_OF_PLACE)), 0)


def _either(typed: Clue, others: list[tuple[Clue, float, float]], expected: float, chosen: Chosen) -> Clue:
    """The typed word, or other forms of it, each with how often it is written instead and how much it is the same."""
    clue = typed
    for other, share, sameness in others:  # none can be better evidence than the typed word would be
        ratios = np.minimum(other.ratios * share, sameness * other.chances / expected)
        clue |= Clue(other.chances * sameness, ratios)
    # However rare a name, a relative or a namesake may be here when the person is not.
    return Clue(clue.chances, np.minimum(clue.ratios, np.count_nonzero(chosen) / _NAMESAKE))


def surname_clue(field: Field, surname: Words, chosen: Chosen) -> Clue:
    def clue(*form: str) -> Clue:
        return Clue.of(_surname_chance(field, form), priors.expected_share("name", form), chosen)

    spellings = _spellings(field, "".join(surname))
    others = [(clue(form), _RESPELLED / len(spellings), 0.5) for form in spellings]
    return _either(clue(*surname), others, priors.expected_share("name", surname), chosen).forgiving(_OTHER)


def _word_clue(field: Field, word: str, chosen: Chosen) -> Clue:
    def clue(form: str) -> Clue:
        return Clue.of(_given_chance(field, form), priors.expected_share("name", (form,)), chosen)

    if len(word) == 1:
        return Clue.of(_given_chance(field, word, unfinished=True), _SAME_INITIAL, chosen)
    short = [form for form in variants("given_name", word) if form != word]
    spellings = [form for form in _spellings(field, word) if form not in short]
    others = [(clue(form), _SHORTENED / len(short) ** 0.5, 0.9) for form in short]
    others += [(clue(form), _RESPELLED / len(spellings), 0.5) for form in spellings]
    others.append((clue(word[0]), _INITIAL, 0.1))
    return _either(clue(word), others, priors.expected_share("name", (word,)), chosen)


def given_clue(field: Field, given: Words, chosen: Chosen) -> Clue:
    clue = _word_clue(field, given[0], chosen).forgiving(_OTHER)
    for middle in given[1:]:  # often left out, or cut to its initial
        ratios = _word_clue(field, middle, chosen).ratios + _word_clue(field, middle[0], chosen).ratios
        clue = Clue(clue.chances, clue.ratios * (0.5 + 0.25 * ratios))
    return clue


def name_words(text: object) -> Words:
    typed = query_words(text)
    if len(typed) > _MOST_WORDS:
        raise BadInputError(f"The name {text!r} has more than {_MOST_WORDS} words.")
    return tuple(word for word in typed if word not in _TITLES) or typed


def name_clue(field: Field, text: object, chosen: Chosen) -> Clue:
    typed = name_words(text)
    if len(typed) == 1:
        return (surname_clue(field, typed, chosen) | given_clue(field, typed, chosen)).weighted(0.5)
    before = len([word for word in words(str(text).partition(",")[0]) if word not in _TITLES])
    if 0 < before < len(typed):
        orders = [(typed[:before], typed[before:], 0.95), (typed[before:], typed[:before], 0.05)]
    else:
        orders = [(typed[-1:], typed[:-1], 0.6), (typed[:1], typed[1:], 0.4)]
        for cut in range(1, len(typed) - 1):  # surnames of several words
            orders.append((typed[cut:], typed[:cut], 0.5 if typed[cut] in PARTICLES else 0.05))
        orders += [(typed[:2], typed[2:], 0.4)] * (typed[0] in PARTICLES)
    found = []
    for surname, given, share in orders:
        if len("".join(surname)) > 1 or all(len(word) == 1 for word in typed):
            clue = surname_clue(field, surname, chosen)
            found.append((clue & given_clue(field, given, chosen) if given else clue).weighted(share))
    return reduce(or_, found)


def housemate_clue(field: Field, text: object, chosen: Chosen) -> Clue:
    """Someone else in the household has this name."""
    named, households = name_clue(field, text, np.full(len(chosen), True)), field.roll.households

    def others(values: Scores) -> Scores:
        return np.maximum(np.bincount(households, values)[households] - values, 0)

    # With the clue in hand, one housemate explains it; the family's shared surname is no second proof.
    chances = np.minimum(others(named.chances), 1)
    ratios = np.minimum(others(named.ratios) / np.maximum(others(np.ones(len(chosen))), 1), 3000 * (chances + 1e-3))
    return Clue(chances, ratios).forgiving(0.1)
