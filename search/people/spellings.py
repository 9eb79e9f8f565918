"""What a sheet may have in place of a typed name: another spelling, a short form or an initial."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import jellyfish
from rapidfuzz import process
from rapidfuzz.distance import OSA

from fonds.models.handwriting.vocabulary import variants
from fonds.search.people.roll import Written, written_in
from fonds.search.view import View, per_release

_RESPELLED, _SHORTENED, _INITIAL = 0.1, 0.15, 0.04  # how often each happens
_MOST_SPELLINGS = 4


class Form(NamedTuple):
    word: str
    share: float  # how often it is written instead
    sameness: float  # how far it counts as the typed word


def _spellings(written: Written, word: str) -> list[str]:
    """Words read on the sheets that are one slip of the pen from `word`, or two and sound the same."""
    if len(word) < 4:
        return []
    sound = jellyfish.metaphone(word)
    costs = {}
    sheets = Counter[str]()
    for read, counts in (column.read_words for column in written.columns):
        for other, distance, place in process.extract(word, read, scorer=OSA.distance, score_cutoff=2, limit=None):
            if distance and (cost := distance + (jellyfish.metaphone(other) != sound)) <= 2:
                costs[other] = cost
                sheets[other] += counts[place]
    return sorted(costs, key=lambda other: (costs[other], -sheets[other], other))[:_MOST_SPELLINGS]


@per_release
def _remembered(view: View, name: str) -> Callable[[str], list[str]]:
    """A query asks for each word's spellings several times."""
    return lru_cache(maxsize=256)(partial(_spellings, written_in(view, name)))


def _respelled(spellings: list[str]) -> list[Form]:
    return [Form(spelling, _RESPELLED / len(spellings), 0.5) for spelling in spellings]


def surname_forms(written: Written, word: str) -> list[Form]:
    return _respelled(_remembered(written.view, written.name)(word))


def given_forms(written: Written, word: str) -> list[Form]:
    short = [form for form in variants("given_name", word) if form != word]
    respelled = _respelled([form for form in _remembered(written.view, written.name)(word) if form not in short])
    return [
        *(Form(form, _SHORTENED / len(short) ** 0.5, 0.9) for form in short),
        *respelled,
        Form(word[0], _INITIAL, 0.1),
    ]
