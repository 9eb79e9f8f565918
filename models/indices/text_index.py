"""The first stage of typed search: a rough probability of any word, for every cell, from two inverted files.

One lists the words that the reader found likely in each cell. The other finds what it did not think of, such as a name
on no list. A word's probability is about the product of its letter pairs' probabilities, each letter being in two, so
a cell is listed under each pair that it may hold. What a listed word explains well leaves no room for another, and is
left out. A score is a probability's logarithm, in steps of UNIT up from 0 to CLEAR.
"""

import re
import string
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from numpy.typing import NDArray

from fonds.models.handwriting import alphabet, priors
from fonds.models.handwriting.alphabet import FIRST_MARK
from fonds.models.handwriting.frames import FLOOR, Bytes, Packed
from fonds.models.handwriting.pairs import PAIRS, count_word, new_state, new_tally
from fonds.models.indices.postings import Entries, Postings
from fonds.models.types import Mask, Places

UNIT, CLEAR = 0.02, 1600
SURE = round(CLEAR - 0.7 / UNIT)  # a probability of a half
_BITS, _HEAVIEST = 4, 15
# The least probability of a word at each weight. They crowd towards 1, where a common name's best cells differ.
_LEVELS = np.array([0, 0.006, 0.012, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 0.95, 0.985, 0.996, 0.999])
_WORD_GAINS = np.minimum(CLEAR + np.log(_LEVELS.clip(0.003)) / UNIT, CLEAR + np.arange(-14, 1)).round().astype(int)
_STEP = 0.68  # of a pair's ln probability, in one unit of weight
_CERTAIN = 13  # the weight of a pair that is
# A pair that is less likely is not listed, nor any pair of a word with a higher ln fit. Names are given more room.
_OF_NAME, _OF_VALUE = (0.004, 9.0), (0.025, 5.0)
_MOST_WEIGHT = 2.0  # a word that the lists favour more is among the reader's own guesses wherever it is likely
_AT_A_TIME = 2**13


@njit(cache=True, nogil=True, fastmath=True)
def _pairs(
    data: Bytes, offsets: Places, unlisted: NDArray[np.float32], faint: float, explained: float
) -> tuple[Places, NDArray[np.int32], Bytes]:
    ends, most = np.empty(len(unlisted), np.intp), len(unlisted) * PAIRS  # most of that room is never touched
    terms = np.empty(most + 1, np.int32)
    weights = np.empty(most, np.uint8)
    state = new_state()
    (counts, listed) = new_tally()
    best = np.zeros(PAIRS, np.uint8)
    size = 0
    for cell in range(len(ends)):
        first, at, end = size, offsets[cell], offsets[cell + 1]
        while at <= end:
            at, found, expected, fit = count_word(data, at, end, at == offsets[cell], state, (counts, listed))
            fit -= np.log(unlisted[cell] + 1e-30)
            for pair in listed[:found]:
                if counts[pair] > faint and fit < explained:  # the word's fit is shared out among its pairs
                    worth = np.log(min(counts[pair], 1.0)) - 2 * fit / max(2.0, expected)
                    weight = min(_HEAVIEST, round(_CERTAIN + worth / _STEP))
                    if weight > best[pair]:
                        terms[size] = pair
                        size += best[pair] == 0
                        best[pair] = weight
                counts[pair] = 0
        for n in range(first, size):
            weights[n], best[terms[n]] = best[terms[n]], 0
        ends[cell] = size
    return ends, terms[:size], weights[:size]


def _term(word: str) -> int:
    return zlib.crc32(word.encode()) >> 1


def _index_words(guesses: pa.ListArray, *, initials: bool) -> Postings:
    """A guess is listed under each of its words, and under all of them run together."""
    texts, chances = guesses.flatten().flatten()
    texts = texts.dictionary_encode()
    spelled = (re.findall("[a-z0-9]+", text) for text in texts.dictionary.to_pylist())
    listed = ({*words, "".join(words), *(f"{word[0]}*" for word in words * initials)} for words in spelled)
    terms = pa.array([[*map(_term, words)] for words in listed], pa.list_(pa.int32()))
    terms = terms.take(texts.indices)
    guess = pc.list_parent_indices(terms).to_numpy()
    cells = pc.list_parent_indices(guesses).to_numpy()[guess]
    keys, of_key = np.unique(cells << 32 | terms.flatten().to_numpy(), return_inverse=True)
    weights = np.searchsorted(_LEVELS, np.bincount(of_key, chances.to_numpy()[guess]), "right").astype(np.uint8)
    return Postings.build(
        np.searchsorted(keys >> 32, np.arange(len(guesses)), "right"), keys & 0xFFFFFFFF, weights, _BITS
    )


@njit(cache=True, nogil=True)
def _take_better(scores: Entries, pairs: Entries, shift: int) -> None:
    """Pairs never make a word as likely as the reader's own thinking of it can."""
    for n in range(len(scores)):
        rough = min(np.int32(pairs[n]) + np.int32(shift), np.int32(CLEAR - 1 / UNIT)) if pairs[n] else np.int32(0)
        scores[n], pairs[n] = max(np.int32(scores[n]), rough), 0


@dataclass(frozen=True)
class TextIndex:
    words: Postings
    pairs: Postings

    @classmethod
    def build(cls, packed: Packed, unlisted: NDArray[np.float32], guesses: pa.ListArray, *, names: bool) -> "TextIndex":
        bars = _OF_NAME if names else _OF_VALUE
        steps = (slice(start, start + _AT_A_TIME) for start in range(0, len(packed), _AT_A_TIME))
        found = (_pairs(packed.data, packed.offsets[step.start :], unlisted[step].copy(), *bars) for step in steps)
        parts = [Postings.build(ends, terms, weights, _BITS) for ends, terms, weights in found]
        return cls(_index_words(guesses, initials=names), parts[0] if len(parts) == 1 else Postings.merge(parts))

    @classmethod
    def merge(cls, parts: Sequence["TextIndex"], kept: Mask) -> "TextIndex":
        return cls(Postings.merge([p.words for p in parts], kept), Postings.merge([p.pairs for p in parts], kept))

    @classmethod
    def load(cls, arrays: Mapping[str, pa.Array]) -> "TextIndex":
        return cls(Postings.load(arrays, "words"), Postings.load(arrays, "pairs"))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self.words.arrays("words") | self.pairs.arrays("pairs")

    def score(self, query: "TextQuery", scores: Entries, spare: Entries) -> None:
        """Raise `scores` to those that `query` gives. `spare` is as long, and holds zeros before and after."""
        self.words.add_to(scores, query.words, query.word_gains, summed=False)
        if len(query.pairs):
            self.pairs.add_to(spare, query.pairs, query.pair_gains)
            _take_better(scores, spare, query.shift)


class TextQuery:
    def __init__(self, listed: Mapping[str, float], word: str = "", weight: float = 1) -> None:
        """Any of the `listed` words, each times its share; `j*` is any word of a name that begins with j.

        And the letters of `word`, which counts `weight` times what the network makes of it.
        """
        self.words = np.array([*map(_term, listed)], np.int32)
        self.word_gains = (_WORD_GAINS + np.log([*listed.values()])[:, None] / UNIT).clip(0).round().astype(np.uint16)
        letters = alphabet.encode(word and f" {word} ").astype(np.intp)
        point = round(_STEP / 2 / UNIT)
        self.pairs, repeats = np.unique(FIRST_MARK * letters[:-1] + letters[1:], return_counts=True)
        self.pair_gains = point * np.outer(repeats, np.arange(1, _HEAVIEST + 1))
        self.shift = round(CLEAR + np.log(weight) / UNIT - point * _CERTAIN * (len(word) + 1))

    @classmethod
    def of_word(cls, word: str, *, name: bool) -> "TextQuery":
        """A clear word that is one slip away has no pairs listed, and may be the nearest that there is."""
        cuts = range(len(word) + 1)
        letters = ["", *(string.digits if word.isdigit() else string.ascii_lowercase)]
        slips = {word[:n] + letter + word[n + skipped :] for n in cuts for letter in letters for skipped in (0, 1)}
        weight = priors.name_weight(word) if name else 1
        shares = {slip: FLOOR * min(1, weight / priors.name_weight(slip) if name else 1e-3) for slip in slips if slip}
        return cls(shares | {word: 1}, word, min(weight, _MOST_WEIGHT))
