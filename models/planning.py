"""Choose the documents to scan that make the most of an archive findable.

A known document helps a search find others of its folder, and less so others of its box. Each further one helps less,
so the best plan takes, one at a time, the document that adds most for its pages.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

# What the searches for a box can gain from knowing its folders, and from knowing the box at large.
_BY_FOLDER, _BY_BOX = 0.25, 0.2
_HALF_OF_FOLDER, _HALF_OF_BOX = 0.5, 4.0  # documents that bring half of that; a folder's, times the root of its size
_WORD = re.compile(r"\b(?!(?:1[5-9]|20)\d\d\b)\w+")  # that is no year


@dataclass(frozen=True)
class Folder:
    """What an archivist knows of a folder before scanning it. A box with no listed folders is one folder."""

    box: int
    label: str | None
    documents: float  # that it holds
    digitized: float  # of those
    pages_each: float
    may_scan: bool = True

    @cached_property
    def subject(self) -> frozenset[str]:
        """`Minutes, 1921` and `Minutes, 1922` are one subject. `POL 2` and `POL 18` are two."""
        return frozenset(_WORD.findall((self.label or "").casefold()))


@dataclass
class Pick:
    documents: int = 0
    gain: float = 0  # in the share of all searches that find their box first


def _step(known: float, half: float) -> float:
    """How much one more document adds to known / (known + half)."""
    return half / (known + half) / (known + 1 + half)


def _in_order(folders: dict[int, Folder], sharing: Counter[frozenset[str]]) -> Iterator[tuple[float, int]]:
    """One box's unscanned documents, the most telling first: what each adds to the box's searches, and its folder."""
    subjects = defaultdict[object, list[int]](list)
    size = sum(folder.documents for folder in folders.values())
    for number, folder in folders.items():
        subjects[folder.subject or number].append(number)
    taken = Counter[int]()
    known = sum(folder.digitized for folder in folders.values())

    def offers(members: list[int]) -> Iterator[tuple[float, int]]:
        held = sum(folders[n].documents for n in members)
        subject = folders[members[0]].subject
        # A label that no other box has is as good as a document. One that many share tells them apart less.
        seen = sum(folders[n].digitized for n in members) + (1 / sharing[subject] if subject else 0)
        while left := [
            n for n in members if folders[n].may_scan and folders[n].digitized + taken[n] < folders[n].documents
        ]:
            chosen = max(left, key=lambda n: folders[n].documents / (1 + folders[n].digitized + taken[n]))
            taken[chosen] += 1
            yield _BY_FOLDER * held / size * _step(seen, _HALF_OF_FOLDER * sqrt(held)), chosen
            seen += 1

    for count, (gain, number) in enumerate(heapq.merge(*map(offers, subjects.values()), reverse=True)):
        yield gain + _BY_BOX * _step(known + count, _HALF_OF_BOX), number


def plan(folders: Sequence[Folder], pages: float) -> dict[int, Pick]:
    """What to take from each folder, by its place in `folders`, within a budget of `pages`."""
    boxes = defaultdict[int, dict[int, Folder]](dict)
    for number, folder in enumerate(folders):
        if folder.documents > 0:
            boxes[folder.box][number] = folder
    sharing = Counter(subject for inside in boxes.values() for subject in {f.subject for f in inside.values()})
    # Halfway between every box being asked for alike, and every document.
    demand = {box: sqrt(sum(folder.documents for folder in inside.values())) for box, inside in boxes.items()}
    total = sum(demand.values())

    def offers(box: int) -> Iterator[tuple[float, float, int]]:
        for gain, number in _in_order(boxes[box], sharing):
            yield (share := gain * demand[box] / total) / folders[number].pages_each, share, number

    picks = defaultdict[int, Pick](Pick)
    least = min((folder.pages_each for folder in folders), default=0)
    for _, gain, number in heapq.merge(*map(offers, boxes), reverse=True):
        if pages < least:
            break
        if folders[number].pages_each <= pages:
            pages -= folders[number].pages_each
            picks[number].documents += 1
            picks[number].gain += gain
    return dict(picks)
