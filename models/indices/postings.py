"""An inverted file: for each term, the items that have it, each with a small weight.

An entry takes two bytes: the weight in its low bits, and above them the gap from the item before.
An entry of weight 0 only bridges a long gap, and counts in steps of the longest that the others can hold.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from fonds.models.types import Mask, Places

Entries = NDArray[np.uint16]
Terms = NDArray[np.integer]
_DENSE = 2**20  # terms under this can serve as their own places
_SAVED = ("terms", "starts", "entries", "shape")


@njit(cache=True, inline="always")
def _put(lists: NDArray[np.int64], term: int, item: int, weight: int, bits: int, entries: Entries) -> None:
    """Each row of `lists` is where a term's next entry goes, and its last item. With no `entries`, only count."""
    at, gap, width = lists[term, 0], item - lists[term, 1], 16 - bits
    while gap >> width:
        steps = min(gap >> width, 0xFFFF >> bits)
        if len(entries):
            entries[at] = steps << bits
        at, gap = at + 1, gap - (steps << width)
    if len(entries):
        entries[at] = gap << bits | weight
    lists[term, 0], lists[term, 1] = at + 1, item


@njit(cache=True, nogil=True)
def _put_items(
    ends: Places,
    terms: NDArray[np.int32],
    weights: NDArray[np.uint8],
    bits: int,
    lists: NDArray[np.int64],
    out: Entries,
) -> None:
    item = 0
    for n in range(len(terms)):
        while n >= ends[item]:
            item += 1
        _put(lists, terms[n], item, weights[n], bits, out)


@njit(cache=True, inline="always")
def _unpacked(entry: np.uint16, bits: int) -> tuple[np.uint64, np.uint64]:
    """Its gap and its weight. They are unsigned, so that Numba checks for no negative index."""
    gap = np.uint64(entry >> bits)
    weight = np.uint64(entry & ((1 << bits) - 1))
    return gap if weight else gap << np.uint64(16 - bits), weight


@njit(cache=True, nogil=True)
def _put_lists(
    starts: NDArray[np.uint32], entries: Entries, bits: int, terms: Places, items: Places, lists: Places, out: Entries
) -> None:
    """`terms` and `items` give the new number of each old one. An item numbered -1 is left out."""
    for n in range(len(terms)):
        item = np.uint64(0)
        for entry in entries[starts[n] : starts[n + 1]]:
            gap, weight = _unpacked(entry, bits)
            item += gap
            if weight and items[item] >= 0:
                _put(lists, terms[n], items[item], np.int64(weight), bits, out)


@njit(cache=True, nogil=True)
def _add(
    starts: NDArray[np.uint32],
    entries: Entries,
    bits: int,
    lists: Places,
    gains: Entries,
    scores: Entries,
    summed: bool,
) -> None:
    for n in range(len(lists)):
        item, gain = np.uint64(0), gains[n]
        for entry in entries[starts[lists[n]] : starts[lists[n] + 1]]:
            gap, weight = _unpacked(entry, bits)
            item += gap
            scores[item] = scores[item] + gain[weight] if summed else max(scores[item], gain[weight])


@njit(cache=True, nogil=True)
def _highest(scores: Entries, count: int, stride: int) -> Places:
    tally = np.zeros(0x10000, np.int64)
    for score in scores[::stride]:
        tally[score] += 1
    # A sample sets the bar, well under where it probably is. Whatever clears it is sorted out afterwards.
    bar, above = 0xFFFF, 0
    while bar > 1 and above + tally[bar] < (count if stride == 1 else 1.3 * count / stride + 16):
        bar, above = bar - 1, above + tally[bar]
    found = np.empty(len(scores) + 1, np.intp)
    size = 0
    at_bar = 0
    for block in range(0, len(scores), 64):
        part, top = scores[block : block + 64], np.uint16(0)
        for n in range(len(part)):
            top = max(top, part[n])
        for n in range(len(part) if top >= bar else 0):
            found[size] = block + n
            at_bar += part[n] == bar
            size += part[n] > bar or (part[n] == bar and at_bar <= count)
    return found[:size]


def highest(scores: Entries, count: int, allowed: Mask | None = None) -> Places:
    """The places of the `count` highest scores above 0, best first. Equal ones keep their order."""
    scores = scores if allowed is None else scores * allowed
    found = _highest(scores, count, stride := 1 + len(scores) // 50_000)
    if len(found) < count and stride > 1:
        found = _highest(scores, count, 1)
    return found[np.argsort(~scores[found], kind="stable")[:count]]


@dataclass(frozen=True)
class Postings:
    terms: Terms  # those that any item has, in order
    starts: NDArray[np.uint32]  # of each one's entries
    entries: Entries
    items: int
    bits: int  # of a weight

    def __post_init__(self) -> None:
        self.starts.flags.writeable = self.entries.flags.writeable = False  # Numba would compile each kind apart

    @classmethod
    def _filled(cls, fill: Callable[[Places, Entries], None], terms: Terms, items: int, bits: int) -> "Postings":
        """`fill(lists, entries)` is run twice: to count, and to write."""
        fill(lists := np.zeros((len(terms), 2), np.intp), np.zeros(0, np.uint16))
        starts = np.append(0, np.cumsum(lists[:, 0]))
        lists[:, 0], lists[:, 1] = starts[:-1], 0
        fill(lists, entries := np.empty(starts[-1], np.uint16))
        used = np.diff(starts) > 0
        return cls(terms[used].astype(np.int32), starts[np.append(used, True)].astype(np.uint32), entries, items, bits)

    @classmethod
    def build(cls, ends: Places, terms: Terms, weights: NDArray[np.uint8], bits: int) -> "Postings":
        """`terms` and `weights` are given item by item, and `ends` says where each item's end."""
        most = int(terms.max(initial=0))
        used, numbers = (np.arange(most + 1), terms) if most < _DENSE else np.unique(terms, return_inverse=True)
        numbers = numbers.astype(np.int32, copy=False)
        return cls._filled(lambda *out: _put_items(ends, numbers, weights, bits, *out), used, len(ends), bits)

    @classmethod
    def merge(cls, parts: Sequence["Postings"], kept: Mask | None = None) -> "Postings":
        """The parts' items one after another, less those that are not `kept`."""
        firsts = np.cumsum([0, *(part.items for part in parts)])
        kept = np.ones(firsts[-1], bool) if kept is None else kept
        items = np.where(kept, np.cumsum(kept) - 1, -1)
        terms = np.unique(np.concatenate([p.terms for p in parts]))

        def fill(lists: Places, out: Entries) -> None:
            for part, own in zip(parts, np.split(items, firsts[1:-1]), strict=True):
                _put_lists(part.starts, part.entries, part.bits, np.searchsorted(terms, part.terms), own, lists, out)

        return cls._filled(fill, terms, int(np.count_nonzero(kept)), parts[0].bits)

    @classmethod
    def load(cls, arrays: Mapping[str, pa.Array], name: str) -> "Postings":
        terms, starts, entries, (items, bits) = (arrays[f"{name}.{part}"].to_numpy() for part in _SAVED)
        return cls(terms, starts, entries, int(items), int(bits))

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        saved: list[NDArray[Any]] = [self.terms, self.starts, self.entries, np.array([self.items, self.bits])]
        return {f"{name}.{part}": array for part, array in zip(_SAVED, saved, strict=True)}

    def add_to(self, scores: Entries, terms: Terms, gains: NDArray[np.integer], *, summed: bool = True) -> None:
        """For each of `terms`, `gains` has a row that says what an item gets for each weight from 1 up.

        Unless they are `summed`, an item keeps the most that it has or gets.
        """
        if len(scores) != self.items:
            raise ValueError(f"There are {self.items} items, and {len(scores)} scores.")
        lists = np.searchsorted(self.terms, terms.astype(np.int32))
        table = np.zeros((len(terms), 1 << self.bits), np.uint16)
        table[:, 1 : 1 + gains.shape[1]] = gains
        known = self.terms.take(lists, mode="clip") == terms if len(self.terms) else np.zeros(len(terms), bool)
        _add(self.starts, self.entries, self.bits, lists[known], table[known], scores, summed)
