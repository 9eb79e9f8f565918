"""From containers as a source writes them (`Boxes 1-3; 7`, `2:1`, `Reel 4`) to the places that they mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from fonds.paths import UNPLACED

LONGEST_RANGE = 10_000
SWOLLEN = "its ranges of boxes come to more than 20 for each of its rows or parts; are they names?"
_WORDS = "box|carton|unit|reel|volume|cassette|disc|cabinet|drawer|portfolio|folder"
_WORDED = re.compile(
    rf"(?<![a-z])({_WORDS})(?:e?s)?(?![a-z])[\s_.:-]*(?:(?:no\.?|number|#)\s*)?([a-z]{{0,4}}[ .-]?\d[^\s,;:/_]*)", re.I
)
_OWN_WORD = r"^{}(?:e?s)?(?:\s+|\s*(?:no\.|#)\s*|(?=\d))(?:no\.\s*|number\s+|#\s*)?(?=\S)"
_INSIDE = re.compile(r"folder|file|item|packet|page|frame|envelope|sleeve")
_BOXLIKE = re.compile(r".*box|carton|unit|container")
_ONE = r"([A-Za-z]{0,4}[ .-]?)(\d{1,9})([A-Za-z]?)"
_RANGE = re.compile(rf"{_ONE}(?:\s*(?:[-–]|to|through|thru)\s*(?:\1)?(\d{{1,9}})([A-Za-z]?))?")
_BETWEEN = re.compile(r"\s*(?:[;,&]|\band\b)\s*")
_REMARK = re.compile(r"(?<=\d)\s*(?:\[.*\]|\(.*\))$")


class Mark(NamedTuple):
    """One container, as written."""

    kind: str
    text: str
    inside: bool = False  # it is known to lie in the one before it
    barcode: str | None = None
    location: str | None = None


@dataclass(frozen=True)
class Place:
    box: str
    kind: str = "box"
    folder: str | None = None
    barcode: str | None = None
    location: str | None = None


NOWHERE = Place(UNPLACED, "unknown")


def most_entries(parts: int) -> int:
    """A small file must not swell without bound."""
    return 100_000 + 20 * parts


@lru_cache(maxsize=4096)
def mark(kind: str | None, text: str) -> Mark:
    """`Box 134` is 134."""
    kind = re.sub(r"(?<=box)es$|(?<=[^s])s$", "", " ".join(re.split(r"[\W_]+", (kind or "box").lower())).strip())
    text = unicodedata.normalize("NFKC", text).strip()
    return Mark(kind or "box", re.sub(_OWN_WORD.format(re.escape(kind)), "", text, flags=re.I))


def marks_in(text: str) -> list[Mark]:
    """Those that a sentence or a path names, as `Original Box #38, Folder #2` does."""
    return [mark(kind, number.rstrip(".)")) for kind, number in _WORDED.findall(text)]


def is_boxlike(kind: str) -> bool:
    return bool(_BOXLIKE.fullmatch(kind))


def _run(piece: str) -> list[str] | None:
    if not (found := _RANGE.fullmatch(piece)):
        return None
    prefix, first, letter, last, last_letter = found.groups()
    if last is None:
        return [piece]
    if first == last and letter and letter < last_letter:
        return [f"{prefix}{first}{chr(n)}" for n in range(ord(letter), ord(last_letter) + 1)]
    is_padded = "0" in (first[0], last[0])
    if not 0 < int(last) - int(first) <= LONGEST_RANGE or (is_padded and len(first) != len(last)):
        return [piece]
    numbers = [f"{prefix}{n:0{len(first) * is_padded}d}" for n in range(int(first), int(last) + 1)]
    return [numbers[0] + letter, *numbers[1:-1], numbers[-1] + last_letter]


def numbers_in(text: str) -> list[str]:
    """`1-3; 7` is 1, 2, 3 and 7. What is not a list of numbers and ranges is one name."""
    numbers: list[str] = []
    for piece in filter(None, _BETWEEN.split(text)):
        if (run := _run(piece)) is None or len(numbers) > LONGEST_RANGE:
            return [text]
        numbers += run
    return numbers or [text]


def _pairs(marks: Iterable[Mark]) -> Iterator[Mark]:
    """`2:1` is a box and a folder, and so is `2/1` where the source says that it is both."""
    for each in marks:
        both, box = each.kind == "box folder", None
        if both or (is_boxlike(each.kind) and re.fullmatch(r"\w*\d\w*:[\d–-]+", each.text)):
            for piece in filter(None, _BETWEEN.split(each.text)):
                number, *folder = re.split(r"\s*[:/.]\s*", piece, maxsplit=1)
                number, folder = (box, [number]) if box and not folder else (number, folder)  # as the 5 of `3/1, 5`
                box = number if folder else None
                yield each._replace(kind="box" if both else each.kind, text=mark("box", number).text)
                yield from (Mark("folder", text, inside=True) for text in folder if text)
        elif each.text:
            yield each


def _nested(marks: Sequence[Mark]) -> list[tuple[Mark | None, Mark | None]]:
    """Each outermost container, with each folder of it that is named. A folder in no box has None for one."""
    found: list[tuple[Mark | None, Mark | None]] = []
    for each in _pairs(marks):
        outer, inner = found[-1] if found else (None, None)
        if outer and each.kind in ("drawer", "shelf"):
            found[-1] = outer._replace(text=f"{outer.text}, {each.kind} {each.text}"), inner
        elif not (each.inside and found) and not _INSIDE.fullmatch(each.kind):
            found[len(found) - (bool(found) and not outer) :] = [(each, None if outer else inner)]
        elif not found or (inner and inner.kind == each.kind):
            found.append((outer, each))
        elif not inner:
            found[-1] = outer, each
    return found


def _named(each: Mark) -> str:
    return each.text if each.kind in each.text.lower() else f"{each.kind.capitalize()} {each.text}"


class Numbering:
    """How one source numbers its containers. Only the whole of it shows whether `1-120` is a range or a name."""

    def __init__(self, every: Iterable[Sequence[Mark]], *, wary: bool = False) -> None:
        """If `wary`, a bare `1-3` is a range only where box 1 or 3 is named elsewhere."""
        self._kinds = defaultdict[str, set[str]](set)
        self._families = set[str]()
        self._wary = wary
        for marks in set(map(tuple, every)):
            for outer, inner in _nested(marks):
                if outer and is_boxlike(outer.kind):
                    self._kinds[outer.text].add(outer.kind)
                if outer and inner and (family := re.match(r"(\w+)-\w+$", outer.text)) and "-" not in inner.text:
                    self._families.add(family[1])  # one folder lies in one box

    def _numbers(self, outer: Mark, inner: Mark | None, *, ranges: bool) -> list[str]:
        outer = outer._replace(text=re.sub(r"(?<=\d)(?=[\[(])", " ", outer.text))
        if (bare := _REMARK.sub("", outer.text)) not in self._kinds:  # as in `96 [4x6]`, unless there is a plain 96 too
            outer = outer._replace(text=bare)
        numbers = numbers_in(outer.text)
        if len(numbers) > 1 and not ranges and not _BETWEEN.search(outer.text):
            is_unheard = self._wary and not {numbers[0], numbers[-1]} & self._kinds.keys()
            if outer.barcode or outer.text.partition("-")[0] in self._families or is_unheard or (inner and self._wary):
                return [outer.text]
        return numbers

    def _places(self, outer: Mark | None, inner: Mark | None, around: Place | None, *, ranges: bool) -> Iterator[Place]:
        folder = inner and (inner.text if inner.kind in ("folder", "file") else _named(inner))
        if outer is None:
            assert inner
            yield replace(around, folder=folder) if around else Place(_named(inner), inner.kind)
            return
        numbers = self._numbers(outer, inner, ranges=ranges)
        for number in numbers:
            is_bare = outer.kind == "box" or (is_boxlike(outer.kind) and self._kinds.get(number, set()) <= {outer.kind})
            name = number if is_bare else _named(outer._replace(text=number))
            yield Place(name, outer.kind, folder, outer.barcode if len(numbers) == 1 else None, outer.location)

    def places(self, marks: Sequence[Mark], around: Place | None = None, *, ranges: bool = False) -> list[Place]:
        """`around` is where a folder lies if it names no box. With `ranges`, a hyphen is known to make one."""
        return list(
            dict.fromkeys(place for pair in _nested(marks) for place in self._places(*pair, around, ranges=ranges))
        )


def is_loose(marks: Sequence[Mark]) -> bool:
    """Whether they name a folder and nothing that it lies in."""
    return any(outer is None for outer, _ in _nested(marks))
