"""Words, as BM25 counts them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import Stemmer
from anyascii import anyascii
from numpy.typing import NDArray

Numbers = NDArray[np.int32]
Floats = NDArray[np.float32]

_COMMON = """a about an and any are as at be but by for from has have i if in into is it its of on or such that the
their then there these they this to was were will with"""
_STOP_WORDS = frozenset(_COMMON.split())


def stems_of(text: str) -> dict[str, str]:
    """Each stem of a query, with a word that it came from."""
    words = _words(text)
    return dict(zip(Stemmer.Stemmer("english").stemWords(words), words, strict=True))


def _words(text: str) -> list[str]:
    plain = text if text.isascii() else anyascii(text)
    return [word for word in re.findall(r"[a-z]{2,}|\d+", plain.lower()) if word not in _STOP_WORDS]


def numbered(texts: Sequence[str]) -> tuple[list[list[int]], dict[str, int]]:
    """Each text as term numbers, and the number of each stem."""
    stemmer, vocabulary = Stemmer.Stemmer("english"), dict[str, int]()
    stemmed = (stemmer.stemWords(_words(text)) for text in texts)
    return [[vocabulary.setdefault(stem, len(vocabulary)) for stem in stems] for stems in stemmed], vocabulary


@dataclass(frozen=True)
class Bm25:
    """A term's score in each text that has it, as a sparse matrix with a column for each term."""

    data: Floats
    indices: Numbers
    indptr: NDArray[np.int64]

    @classmethod
    def of(cls, texts: list[list[int]], terms: int) -> "Bm25":
        import bm25s

        if not any(texts):
            return cls(np.empty(0, np.float32), np.empty(0, np.int32), np.zeros(terms + 1, np.int64))
        index = bm25s.BM25(k1=1.2, b=0.75)
        scores = index.build_index_from_ids(list(range(terms)), texts, show_progress=False)
        return cls(scores["data"], scores["indices"], scores["indptr"])

    def scores(self, terms: Sequence[int], texts: int) -> Floats:
        total = np.zeros(texts, np.float32)
        for term in terms:
            span = slice(self.indptr[term], self.indptr[term + 1])
            total[self.indices[span]] += self.data[span]
        return total
