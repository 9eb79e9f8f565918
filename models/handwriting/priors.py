"""How much a column's vocabulary may sway the network, and how likely a typed word is beforehand.

The network's probabilities already lean towards the texts it was trained on. A text's weight is its
frequency in the column over that leaning, so weights average about 1. An unlisted text always keeps the
column's `openness` as its weight: a list can make a word likelier, but never hide another.

The numbers are chosen on writers held out of training, with `benchmarks/calibration.py`. SURPRISE is the highest at
which under 0.5% of absent surnames get a likely hit there: those writers' names are few, and others' fare worse.
"""

import math
from functools import cache, lru_cache

from fonds.models.handwriting.alphabet import squeezed
from fonds.models.handwriting.vocabulary import frequencies

TEMPERATURE = 1.3  # the network is surer of itself than a new hand warrants
TRUST = 1.1  # the power to which a ratio of frequencies is raised
WORD_COST, LETTER_COST = 4.0, 2.1  # -ln of the network's own prior: for a word, and for each of its letters
SURPRISE = -0.5  # ln of how much rarer a typed name is than that prior says
SURNAMES_FIRST, SURNAMES_LATER = 0.92, 0.06  # the share of surnames among first words with no dash, and among the rest
_DIGIT_COST = math.log(10)

_OPENNESS = {
    "sex": 0.003,
    "age": 0.01,
    "marital_status": 0.01,
    "race": 0.01,
    "yes_no": 0.03,
    "relation": 0.03,
    "name": 0.1,
}
_OPENNESS |= {"occupation": 0.25, "industry": 0.4, "residence": 0.4, "text": 1.0, "state": 0.1, "county": 0.2}


def openness(holds: str) -> float:
    """The share of a column's cells that say something unlisted."""
    return _OPENNESS.get(holds.partition("/")[0], 0.05)


def leaning(spelling: str) -> float:
    """The network's own prior for a spelling. Letters hint at the next one, and digits do not."""
    cost = _DIGIT_COST if spelling.isdigit() else LETTER_COST
    return math.exp(-WORD_COST - cost * min(len(spelling), 18))


def boost(frequency: float, spelling: str) -> float:
    """What being listed adds to a text's weight."""
    return math.pow(frequency / leaning(spelling), TRUST)


def name_frequency(word: str, surname: float = 0.45) -> float:
    """Among the words of names, when a share `surname` of them are surnames."""
    if len(word) == 1:
        return 0.004 * word.isalpha()
    return surname * frequencies("surname").get(word, 0) + (1 - surname) * frequencies("given_name").get(word, 0)


@lru_cache(maxsize=100_000)
def name_weight(word: str, surname: float = 0.45) -> float:
    return openness("name") + boost(name_frequency(word, surname), word)


def phrase_weight(words: tuple[str, ...], surname: float) -> float:
    """`surname` is the share of surnames where the first word stands. `mc farland` may be one name or two."""
    apart = name_weight(words[0], surname) * math.prod(name_weight(word, SURNAMES_LATER) for word in words[1:])
    return max(apart, name_weight("".join(words), surname))


@cache
def spellings(holds: str) -> dict[str, tuple[str, float]]:
    """A vocabulary by letters and digits alone: how each entry is usually written, and its frequency."""
    merged: dict[str, tuple[str, float]] = {}
    for text, share in ({} if holds == "text" else frequencies(holds)).items():
        written, before = merged.get(key := squeezed(text), (text, 0))
        merged[key] = written, before + share
    return merged


def expected_share(holds: str, words: tuple[str, ...]) -> float:
    """The share of a column's cells that would be expected to hold `words`."""
    if holds == "name":
        return math.prod(min(1, math.exp(-SURPRISE) * name_weight(word) * leaning(word)) for word in words)
    key = "".join(words)
    return spellings(holds).get(key, ("", 0))[1] + openness(holds) * leaning(key)
