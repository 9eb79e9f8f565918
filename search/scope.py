"""Which sheets a search looks at."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.lake.arrays import bytes_of
from fonds.lake.schema import HEADING_FIELDS, SHEET_BITS
from fonds.lake.snapshot import Row
from fonds.models.handwriting.alphabet import fold, words
from fonds.models.handwriting.frames import Packed, Pattern, Scores
from fonds.models.handwriting.vocabulary import variants
from fonds.search.answers import LIKELY, Years, checked_text, counted, year_span
from fonds.search.view import View, per_release

Ids = NDArray[np.int64]
SCOPE_FIELDS = ("year", "reel", *HEADING_FIELDS)
_GENERIC = {"county", "co", "parish", "township", "twp", "town", "precinct", "of"}
_PLAUSIBLE = 0.15  # the network's probability, letter for letter, at which a doubtful heading may be the typed one
_GARBLED = 0.15  # the confidence under which a heading counts as unread
_MAYBE, _UNREAD = 0.8, 0.3  # how much a sheet counts when its heading is plausible, and when it is unread


@dataclass(frozen=True)
class Scope:
    year: Years | None = None  # of the census
    reel: str | None = None
    state: str | None = None
    county: str | None = None
    township: str | None = None
    district: str | None = None
    sheet: str | int | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Scope":
        if unknown := set(options) - set(SCOPE_FIELDS):
            raise BadInputError(f"A search is narrowed by {', '.join(SCOPE_FIELDS)}, not by {', '.join(unknown)}.")
        return cls(**options)

    def has_reel(self, reel: str) -> bool:
        """The scope's reel may be given as the path of its folder."""
        return not self.reel or PurePosixPath(str(self.reel)).name.casefold() == reel.casefold()


@dataclass(frozen=True)
class Sheets:
    rows: list[Row]  # by sheet_id
    ids: Ids

    def place_of(self, ids: Ids) -> NDArray[np.intp]:
        """Where the sheets of these cells or people are in `rows`."""
        return np.searchsorted(self.ids, ids & SHEET_BITS)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.kinds))

    @cached_property
    def kinds(self) -> list[tuple[str, str]]:
        """Each column's name with what it holds, in the order of the forms."""
        found = ((column["name"], column["holds"]) for sheet in self.rows for column in sheet["columns"])
        return [kind for kind in dict.fromkeys(found) if kind[1] != "print"]


@per_release
def sheets_of(view: View) -> Sheets:
    names = ["sheet_id", "file", "reel", "year", "columns", "doubtful", *HEADING_FIELDS]
    table = view.read("sheets", names, view.readable).sort_by("sheet_id")
    return Sheets(table.to_pylist(), table["sheet_id"].to_numpy())


@per_release
def _headings(view: View, field: str) -> tuple[Ids, Scores, Packed]:
    theirs = view.readable & (pc.field("field") == field)
    table = view.read("headings", ["sheet_id", "confidence", "probabilities"], theirs)
    return table["sheet_id"].to_numpy(), table["confidence"].to_numpy(), Packed(*bytes_of(table["probabilities"]))


def _essence(field: str, text: str) -> tuple[str, ...]:
    if field == "state":
        return tuple(words(variants("place", fold(text))[0]))
    if field == "sheet":
        return tuple(re.findall(r"[1-9]\d*|[a-z]+", text.lower()))
    return tuple(word for word in words(text) if word not in _GENERIC) or tuple(words(text))


def _agree(field: str, found: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
    if field == "sheet":  # sheet 4 is both 4A and 4B
        return found[: len(wanted)] == wanted
    return found == wanted if field == "district" else "".join(found) == "".join(wanted)


def _heading_weights(view: View, field: str, typed: str) -> Scores:
    """1 where the heading says so. A heading that was hard to read must not hide its sheet, so it counts for less."""
    sheets, wanted = sheets_of(view), _essence(field, checked_text(typed, 200))
    if not wanted:
        raise BadInputError(f"{field} {typed!r} has no letters or digits.")
    written, side = (wanted[:1], wanted[1:]) if field == "sheet" else (wanted, ())  # the side is printed
    ids, confidences, packed = _headings(view, field)
    numeric = field in ("district", "sheet")
    chances = packed.score(Pattern(written, first=numeric, last=numeric), np.arange(len(ids)))
    plausible = chances ** (1 / len("".join(written))) > _PLAUSIBLE
    if_doubtful, weights = np.zeros((2, len(sheets.ids)))
    if_doubtful[sheets.place_of(ids)] = np.where(plausible, _MAYBE, _UNREAD * (confidences < _GARBLED))
    for number, sheet in enumerate(sheets.rows):
        found = _essence(field, sheet[field] or "")
        if _agree(field, found, wanted):
            weights[number] = 1
        elif not found:
            weights[number] = _UNREAD
        elif field in sheet["doubtful"] and (not side or found[1:] in (side, ())):
            weights[number] = if_doubtful[number]
    return weights


def weights_of(view: View, scope: Scope) -> Scores:
    """How much each sheet counts: 0 outside the scope."""
    sheets = sheets_of(view).rows
    weights = np.ones(len(sheets))
    if scope.year is not None:
        first, last = year_span(scope.year)
        weights *= [first <= (sheet["year"] or 0) <= last for sheet in sheets]
    if scope.reel:
        weights *= [scope.has_reel(sheet["reel"]) for sheet in sheets]
    for field in HEADING_FIELDS:
        if (typed := getattr(scope, field)) not in (None, ""):
            weights *= _heading_weights(view, field, typed)
    return weights


@per_release
def _set_aside(view: View) -> list[str]:
    return list(view.read("scans", ["reel"], view.readable & pc.field("set_aside").is_valid())["reel"].to_pylist())


def note_on(view: View, scope: Scope, weights: Scores, best: float) -> str | None:
    """What to tell the user if no hit is likely."""
    if best >= LIKELY:
        return None
    aside, searched = sum(map(scope.has_reel, _set_aside(view))), np.count_nonzero(weights)
    note = f"Not found in {counted(searched, 'sheet')}; {counted(aside, 'scan')} set aside unread."
    if not len(weights):
        return f"{note} This lake has no {'' if view.staff else 'public '}sheets."
    if outside := len(weights) - searched:
        return f"{note} {counted(outside, 'sheet')} outside the chosen place, year or reel."
    return note
