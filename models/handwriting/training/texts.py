"""Texts such as census cells hold, for synthetic cells to say."""

import string
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fonds.models.handwriting.vocabulary import frequencies

# kind: how often it is drawn, and the narrowest and widest of its cells, in row heights
_KINDS = {
    "name": (30, 5.5, 9.0),
    "word": (8, 2.5, 5.0),
    "clipped": (5, 1.1, 2.0),
    "place": (5, 3.0, 5.5),
    "occupation": (5, 3.5, 5.5),
    "industry": (4, 3.5, 5.5),
    "relation": (4, 2.6, 4.2),
    "residence": (0.6, 3.0, 4.5),
    "age": (20, 0.8, 1.5),
    "number": (5, 1.0, 2.4),
    "district": (0.7, 2.0, 3.5),
    "letters": (4, 0.8, 1.5),
    "yes_no": (4, 0.9, 1.5),
    "sex": (3, 0.7, 1.4),
    "marital_status": (4, 0.8, 1.5),
    "race": (1, 0.8, 1.5),
    "grade": (1.5, 0.8, 1.4),
    "worker_class": (0.7, 0.9, 1.4),
    "activity": (0.7, 0.9, 1.6),
    "empty": (7, 0.7, 5.0),
}
_FLATTENED = 0.5  # rare entries come up more often than in life: the network must learn letters, not words
_SHARES = np.cumsum([share for share, _, _ in _KINDS.values()])


@cache
def _reach(vocabulary: str, power: float) -> tuple[list[str], NDArray[np.float64]]:
    listed = frequencies(vocabulary)
    return list(listed), np.cumsum(np.array([*listed.values()]) ** power)


def _draw(vocabulary: str, rng: np.random.Generator, power: float = _FLATTENED) -> str:
    entries, reach = _reach(vocabulary, power)
    return entries[np.searchsorted(reach, rng.random() * reach[-1])]


def _letter(rng: np.random.Generator) -> str:
    return string.ascii_uppercase[rng.integers(26)]


def invent_name(rng: np.random.Generator, power: float = _FLATTENED) -> str:
    """Names are drawn by their frequency raised to `power`."""
    surname = _draw("surname", rng, power).title()
    given = _draw("given_name", rng, power).title()
    if surname.startswith("Mc"):
        surname = "Mc" + " " * rng.integers(2) + surname[2:].title()
    chance = rng.random(4)
    if chance[0] < 0.35:
        given += f" {_letter(rng)}" + "." * rng.integers(2)
    elif chance[0] < 0.42:
        given += " " + _draw("given_name", rng, power).title()
    if chance[1] < 0.72:
        name = surname + ("," if chance[2] < 0.6 else "") + " " + given
    else:
        name = ("—, " if chance[2] < 0.1 else "— " if chance[2] < 0.7 else '" ' if chance[2] < 0.85 else "") + given
    return name + (" ⊗" if chance[3] < 0.15 else "")


def invent_words(rng: np.random.Generator) -> str:
    """A name or, less often, another text of whole words."""
    if rng.random() < 0.75:
        return invent_name(rng)
    return _draw(("place", "occupation", "industry", "county")[rng.integers(4)], rng)


def invent(rng: np.random.Generator) -> tuple[str, float]:
    """A cell's text, and its width in row heights."""
    kind = list(_KINDS)[np.searchsorted(_SHARES, rng.random() * _SHARES[-1])]
    width = rng.uniform(*_KINDS[kind][1:])
    match kind:
        case "empty":
            return "", width
        case "name":
            text = invent_name(rng)
            return text.upper() if rng.random() < 0.03 else text, width
        case "letters":
            text = _letter(rng) + ["", "", _letter(rng), str(rng.integers(10))][rng.integers(4)]
        case "number" if rng.random() < 0.5:
            text = str(rng.integers(10 ** rng.integers(2, 5)))
        case "clipped":  # an abbreviation, squeezed into a narrow column
            text = _draw("surname", rng)[: rng.integers(2, 6)] + "." * rng.integers(2)
        case "age" if rng.random() < 0.5:
            text = str(rng.integers(100))
        case "district":
            text = f"{rng.integers(1, 100)}-{rng.integers(1, 10 ** rng.integers(1, 4))}"
        case _:
            text = _draw("surname" if kind == "word" else kind, rng)
    case = rng.random()
    text = text.upper() if case < (0.3 if len(text) < 3 else 0.04) else text.title() if case < 0.7 else text
    return text.capitalize() if 0.7 < case < 0.8 else text, width
