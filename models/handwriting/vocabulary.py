"""What a column usually holds, with frequencies: census words, numbers and names."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from itertools import chain, islice
from typing import Any

import names

from fonds.models.handwriting.alphabet import squeezed

Frequencies = dict[str, float]


def _shares(weights: Mapping[str, float]) -> Frequencies:
    total = sum(weights.values())
    return {text: weight / total for text, weight in weights.items()}


def _census_names(kind: str) -> Frequencies:
    """The Census Bureau's 1990 lists. Their rounding shows rare names as 0, so those fall off by rank."""
    with open(names.FILES[kind], encoding="ascii") as file:
        rows = [line.split() for line in file]
    return {name.lower(): float(share) or 10 / int(rank) for name, share, _, rank in rows}


def _ages() -> Frequencies:
    years = {str(age): min(1.0, 1.04 - (age / 100) ** 0.5 + 0.4 * (age < 60)) for age in range(1, 105)}
    return years | {f"{months}/12": 1 / 12 for months in range(12)}


def _numbers() -> Frequencies:
    round_ones = [*range(1000, 10000, 10), *range(10000, 50001, 500)]
    return {str(n): (5 if n % 10 == 0 else 1) / (n + 10) for n in [*range(1000), *round_ones]}


@cache
def _read(file: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(file).read_text(encoding="utf-8"))


def _entries(listed: str) -> list[str]:
    return [" ".join(entry.split()) for entry in listed.split(";")]


@cache
def counties() -> dict[str, list[str]]:
    return {state: _entries(listed) for state, listed in _read("counties.toml").items()}


@cache
def _groups(kind: str) -> dict[str, list[list[str]]]:
    """Each spelling's groups in `variants.toml`."""
    groups = defaultdict(list)
    for group in _entries(_read("variants.toml")[kind]) if kind in _read("variants.toml") else []:
        members = re.split(r"[:,] ", group)
        for member in members:
            groups[squeezed(member)].append(members)
    return dict(groups)


def variants(kind: str, folded: str) -> list[str]:
    """The ways to write `folded`, itself among them, with the full form first."""
    groups = _groups(kind).get(squeezed(folded), [[folded]])
    return list(dict.fromkeys(chain(*groups)))


def _listed(vocabulary: str) -> Frequencies:
    tiers = _read("vocabulary.toml")[vocabulary].items()
    return {entry: float(weight) for weight, entries in tiers for entry in _entries(entries)}


def _given_names() -> Frequencies:
    men = _census_names("first:male")
    women = _census_names("first:female")
    full = {name: men.get(name, 0) + women.get(name, 0) for name in men | women}
    # The lists are of 1990, when few still went by Wm or Hattie.
    short = {name: 0.02 * full.get(groups[0][0], 0) + 0.01 for name, groups in _groups("given_name").items()}
    return full | {name: full.get(name, 0) + share for name, share in short.items()}


def _township_words() -> Frequencies:
    """Townships are named after people and other places, with a few stock words."""
    named = Counter(word for county in frequencies("county") for word in county.split())
    surnames = dict(islice(frequencies("surname").items(), 20_000))
    mixed = defaultdict[str, float](float)
    stock = _listed("township_words")
    for share, listed in (
        (0.55, stock),
        (0.2, named),
        (0.2, surnames),
        (0.05, frequencies("sheet")),
    ):
        for word, part in _shares(listed).items():
            mixed[word] += share * part
    return mixed


_COMPUTED: dict[str, Callable[[], Frequencies]] = {
    "surname": lambda: _census_names("last"),
    "given_name": _given_names,
    "age": _ages,
    "number": _numbers,
    "sheet": lambda: {str(number): (number + 25) ** -3 for number in range(1, 400)},
    "township": _township_words,
    "year": lambda: {str(year): 1 for year in range(1790, 1951)},
    "state": lambda: {form: 1 if form == state else 0.05 for state in counties() for form in variants("place", state)},
    "county": lambda: dict(Counter(chain(*counties().values()))),
}


@cache
def frequencies(vocabulary: str) -> Frequencies:
    """Each entry's share of a vocabulary. `county/kansas` is that state's counties."""
    if vocabulary.startswith("county/"):
        return _shares(dict.fromkeys(counties()[vocabulary.removeprefix("county/")], 1))
    return _shares(_COMPUTED[vocabulary]() if vocabulary in _COMPUTED else _listed(vocabulary))


def vocabularies() -> list[str]:
    return [*_read("vocabulary.toml"), *_COMPUTED]
