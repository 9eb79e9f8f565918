"""A list of texts, searched for the ones that a cell's frames could spell."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numba import njit

from fonds.models.handwriting.alphabet import BLANK, CHARACTERS, CLASSES, FIRST_MARK, SPACE
from fonds.models.handwriting.frames import Bytes, Frames, Scores
from fonds.models.types import Numbers

Trie = tuple[Bytes, Numbers, Numbers, Numbers, Scores]  # by node, in depth-first order: see _build

LONGEST = 40
_CLASS_OF_BYTE = np.array([max(0, CHARACTERS.find(chr(byte))) for byte in range(256)], np.uint8)
_NEGLIGIBLE = 3e-3  # beside the likeliest text so far


@njit(cache=True)
def _fill(trie: Trie, spelled: Bytes, entries: Numbers, weights: Scores, path: Numbers) -> int:
    letters, depths, skips, ends, heaviest = trie
    count = 0
    for n in range(len(spelled)):
        shared, depth = n > 0, 0
        while depth < LONGEST and spelled[n, depth]:
            shared = shared and spelled[n, depth] == spelled[n - 1, depth]
            if not shared:
                letters[count], depths[count], path[depth] = spelled[n, depth], depth + 1, count
                count += 1
            depth += 1
        for step in range(depth):
            skips[path[step]], heaviest[path[step]] = count, max(heaviest[path[step]], weights[entries[n]])
        ends[path[depth - 1]] = entries[n]
    return count


def _build(spelled: Bytes, entries: Numbers, weights: Scores) -> Trie:
    """Each node's letter, its depth, the node after its subtree, its entry or -1, and its subtree's top weight."""
    most = np.count_nonzero(spelled)
    depths, skips, ends = np.full((3, most), -1, np.int32)
    letters = np.zeros(most, np.uint8)
    heaviest = np.zeros(most)
    count = _fill((letters, depths, skips, ends, heaviest), spelled, entries, weights, np.zeros(LONGEST, np.int32))
    return letters[:count], depths[:count], skips[:count], ends[:count], heaviest[:count]


@njit(cache=True, fastmath=True)
def _search(trie: Trie, weights: Scores, frames: Frames, bar: float, best: Scores) -> None:
    """Fill the rows of `best` with an entry, the network's probability of it, and that times its weight."""
    letters, depths, skips, ends, heaviest = trie
    length = len(frames)
    # For each length of prefix and each frame: the prefix is spelled and over; or it is over or still showing.
    reached = np.zeros((LONGEST + 1, 2, length + 1))
    totals = np.zeros(LONGEST + 1)
    spelled = np.zeros(LONGEST + 1, np.uint8)
    silent = np.zeros(length)
    by_class = np.empty((FIRST_MARK, length))
    tops = np.zeros(FIRST_MARK)
    reached[0, :, 0] = 1
    for t in range(length):
        silent[t] = frames[t, BLANK] + frames[t, SPACE]
        for mark in range(FIRST_MARK, CLASSES):
            silent[t] += frames[t, mark]
        for c in range(FIRST_MARK):
            by_class[c, t], tops[c] = frames[t, c], max(tops[c], frames[t, c])
        reached[0, 0, t + 1] = reached[0, 1, t + 1] = reached[0, 0, t] * silent[t]
        totals[0] += reached[0, 0, t]
    node = 0
    while node < len(letters):
        letter = np.uint64(letters[node])
        depth = np.uint64(depths[node])
        begun = 0.0
        above = depth - np.uint64(1)
        least = bar * _NEGLIGIBLE
        weight = heaviest[node]
        way = np.uint64(letter != spelled[above])  # a doubled letter needs a blank between
        # Most nodes are given up on this bound, or after the sum, which the processor does in parallel.
        for t in range(length if tops[letter] * totals[above] * weight >= least else 0):
            begun += reached[above, way, t] * by_class[letter, t]
        if begun * weight < least:
            node = skips[node]
            continue
        spelled[depth], showing, past, total = letter, 0.0, 0.0, 0.0
        for t in range(length):
            showing, past = (showing + reached[above, way, t]) * by_class[letter, t], (showing + past) * silent[t]
            reached[depth, 0, t + 1], reached[depth, 1, t + 1] = past, showing + past
            total += showing + past
        totals[depth] = total
        if ends[node] >= 0:
            chance, weakest = reached[depth, 1, length], 0
            worth = chance * weights[ends[node]]
            for place in range(len(best)):
                if best[place, 2] < best[weakest, 2]:
                    weakest = place
            if worth > best[weakest, 2]:
                best[weakest, 0], best[weakest, 1], best[weakest, 2] = ends[node], chance, worth
                bar = max(bar, worth)
        node += 1


class Lexicon:
    """Spellings hold letters and digits only; gaps and punctuation in the writing are passed over."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self.spellings = list(weights)
        self.weights = np.array([*weights.values()], np.float64)
        raw = np.array(self.spellings, f"S{LONGEST}")
        order = np.argsort(raw).astype(np.int32)
        self._trie = _build(_CLASS_OF_BYTE[raw[order].view(np.uint8).reshape(-1, LONGEST)], order, self.weights)

    def candidates(self, frames: Frames, bar: float, most: int = 12) -> dict[str, float]:
        """The network's probability of each likely spelling. What cannot come near `bar`, weighted, is left out."""
        _search(self._trie, self.weights, frames, bar, best := np.zeros((most, 3)))
        return {self.spellings[int(entry)]: chance for entry, chance, worth in best.tolist() if worth}


@lru_cache(maxsize=4096)
def _only(spelling: str) -> Lexicon:
    return Lexicon({spelling: 1})


def chance_of(frames: Frames, spelling: str) -> float:
    """The network's probability of one spelling, listed or not."""
    return _only(spelling).candidates(frames, 0.0, most=1).get(spelling, 0.0)
