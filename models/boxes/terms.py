"""Words, as BM25 counts them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import Stemmer
from anyascii import anyascii
from numpy.typing import NDArray

from fonds.models.types import Floats, Numbers
from fonds.models.years import YEAR_DIGITS

_COMMON = """a about an and any are as at be but by for from has have i if in into is it its of on or such that the
their then there these they this to was were will with"""
_STOP_WORDS = frozenset(_COMMON.split())
YEAR = rf"\b{YEAR_DIGITS}s?\b"
# How people ask, as against what they ask for.
_REQUEST = re.compile(
    r"""^(?:(?:find|show\ me|(?:i(?:'m|\ am)\s+)?(?:looking\ for|interested\ in)
    |i(?:'d|\ would)?\s+(?:like\ to|want(?:\ to)?|need))
    (?:\s+(?:find|know|learn|see|read|out)(?:ing)?)*\s+(?:(?:any|all|some)\s+)?
    (?:(?:documents?|records?|materials?|information|anything)\s+)?
    (?:(?:that|which)\s+)?(?:(?:describ|mention|discuss|concern|regard|contain|relat)(?:e|es|s|ed|ing)?\s+)?
    (?:(?:about|on|to)\s+)?)""",
    re.IGNORECASE | re.VERBOSE,
)


def spaced(label: str) -> str:
    """Labels are often typed without spaces, as in `POL7 Affairs&RelVisits`."""
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])(?<!Mac)|(?<=[A-Za-z]{3})(?=\d)|(?<=\w)(?=&)|(?<=&)(?=\w)", " ", label)


def subjects_of(query: str) -> list[str]:
    """The query's sentences, less their years and the opening words of a request."""
    sentences = re.split(r"(?<=[a-z]{3}[.?!])\s+(?=[A-Z])", query, maxsplit=5)
    return [_undated(_REQUEST.sub("", sentence) or sentence) for sentence in sentences]


def _undated(sentence: str) -> str:
    """Years count as dates. As meaning too, they would make every label of that year seem to fit."""
    return rest if re.search(r"[^\W\d]", rest := re.sub(YEAR, " ", sentence)) else sentence


def stems_of(text: str) -> list[tuple[str, str]]:
    """Each stem of a query, with the word that it came from."""
    words = _words(text)
    return list(zip(Stemmer.Stemmer("english").stemWords(words), words, strict=True))


def _words(text: str) -> list[str]:
    plain = text if text.isascii() else anyascii(text)
    return [word for word in re.findall(r"[a-z]{2,}|\d+", plain.lower()) if word not in _STOP_WORDS]


def pairs_of(title: str) -> set[str]:
    """How a title is phrased: each two words in a row, small ones too, with its start and its end."""
    words = re.findall(r"\w+", title[:300].lower())
    return {f"{one} {other}" for one, other in zip(["", *words], [*words, ""], strict=True)} if words else set()


def numbered(texts: Sequence[str]) -> tuple[list[list[int]], dict[str, int]]:
    """Each text as term numbers, and the number of each stem."""
    stemmer = Stemmer.Stemmer("english")
    vocabulary = dict[str, int]()
    stemmed = (stemmer.stemWords(_words(text)) for text in texts)
    return [[vocabulary.setdefault(stem, len(vocabulary)) for stem in stems] for stems in stemmed], vocabulary


@dataclass(frozen=True)
class Bm25:
    """A term's score in each text that has it, as a sparse matrix with a column for each term."""

    data: Floats
    indices: Numbers
    indptr: NDArray[np.int64]
    shape: NDArray[np.int64]  # of its scores

    @classmethod
    def of(cls, texts: list[list[int]], terms: int) -> "Bm25":
        """Lucene's variant, as bm25s scores it. That builds its matrix text by text, which takes far longer."""
        from scipy.sparse import csc_array

        lengths = np.array([*map(len, texts)], np.int64)
        places = np.repeat(np.arange(len(texts)), lengths), np.fromiter(chain.from_iterable(texts), np.int64)
        counts = csc_array((np.ones(lengths.sum(), np.float32), places), (len(texts), terms))
        having = np.diff(counts.indptr)
        rarity = np.repeat(np.log(1 + (len(texts) - having + 0.5) / (having + 0.5)), having)
        damping = 1.2 * (0.25 + 0.75 * lengths[counts.indices] * len(texts) / max(1, lengths.sum()))
        data = (rarity * counts.data / (counts.data + damping)).astype(np.float32)
        return cls(data, counts.indices.astype(np.int32), counts.indptr.astype(np.int64), np.array([len(texts)]))

    def scores(self, terms: Mapping[int, float], scale: float = 1) -> Floats:
        """Each of `terms` counts as often as it says."""
        total = np.zeros(self.shape, np.float32)
        for term, count in terms.items():
            span = slice(self.indptr[term], self.indptr[term + 1])
            np.add.at(total, self.indices[span], self.data[span] * np.float32(count * scale))
        return total

    def share_held(self, terms: Collection[int], unknown: int, texts: NDArray[np.intp]) -> NDArray[np.float64]:
        """How much of a query each text holds, with rare words counting most. No text has the `unknown` ones."""
        size = int(self.shape[0])
        rarities = {term: np.log1p(size / max(1, self.indptr[term + 1] - self.indptr[term])) for term in terms}
        held = sum((rarity * self.holds(term, texts) for term, rarity in rarities.items()), np.zeros(len(texts)))
        return held / (sum(rarities.values()) + unknown * np.log1p(size) + 1e-9)

    def holds(self, term: int, texts: NDArray[np.intp]) -> NDArray[np.bool_]:
        having = self.indices[self.indptr[term] : self.indptr[term + 1]]
        return np.searchsorted(having, texts, "right") > np.searchsorted(having, texts)
