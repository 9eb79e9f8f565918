"""Which sheets a search looks at."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.schema import HEADING_FIELDS
from fonds.models.arrays import bytes_of
from fonds.models.handwriting.alphabet import fold, words
from fonds.models.handwriting.frames import Packed, Pattern, Scores
from fonds.models.handwriting.vocabulary import variants
from fonds.models.types import Ids
from fonds.search.answers import LIKELY, Years, checked_text, counted, meant, year_span
from fonds.search.sheets.layout import sheets_of
from fonds.search.view import View, per_release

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


@per_release
def _headings(view: View, field: str) -> tuple[Ids, Scores, Packed]:
    theirs = view.readable & (pc.field("field") == field)
    table = view.read("headings", ["sheet_id", "confidence", "probabilities"], theirs)
    return table["sheet_id"].to_numpy(), table["confidence"].to_numpy(), Packed(*bytes_of(table["probabilities"]))


@lru_cache(maxsize=2**14)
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


def _for_each(values: pa.ChunkedArray, worth: Callable[[Any], float]) -> Scores:
    """`worth` is worked out once for each distinct value."""
    coded = values.combine_chunks().dictionary_encode("encode")
    return np.array([*map(worth, coded.dictionary.to_pylist())], np.float64)[coded.indices.to_numpy()]


def _heading_weights(view: View, field: str, typed: str) -> Scores:
    """1 where the heading says so. A heading that was hard to read must not hide its sheet, so it counts for less."""
    sheets = sheets_of(view)
    wanted = _essence(field, checked_text(typed, 200))
    if not wanted:
        raise BadInputError(f"{field} {typed!r} has no letters or digits.")
    written, side = (wanted[:1], wanted[1:]) if field == "sheet" else (wanted, ())  # the side is printed

    def where(test: Callable[[tuple[str, ...]], bool]) -> Scores:
        return _for_each(sheets.table[field], lambda text: test(_essence(field, text or "")))

    doubted = np.zeros(len(sheets), bool)
    doubts = sheets.table["doubtful"].combine_chunks()
    doubted[doubts.value_parent_indices().filter(pc.equal(doubts.flatten(), field))] = True
    agrees = where(lambda found: _agree(field, found, wanted))
    weights = np.zeros(len(sheets))
    if (doubted := doubted & (where(lambda found: not side or found[1:] in (side, ())) > agrees)).any():
        (ids, confidences, packed) = _headings(view, field)
        numeric = field in ("district", "sheet")
        chances = packed.score(Pattern(written, first=numeric, last=numeric))
        plausible = chances ** (1 / len("".join(written))) > _PLAUSIBLE
        weights[sheets.place_of(ids)] = np.where(plausible, _MAYBE, _UNREAD * (confidences < _GARBLED))
    return np.where(agrees, 1, np.where(where(lambda found: not found), _UNREAD, weights * doubted))


def weights_of(view: View, scope: Scope) -> Scores:
    """How much each sheet counts: 0 outside the scope."""
    sheets = sheets_of(view).table
    weights = np.ones(len(sheets))
    if scope.year is not None:
        first, last = year_span(scope.year)
        weights *= _for_each(sheets["year"], lambda year: first <= (year or 0) <= last)
    if scope.reel:
        weights *= _for_each(sheets["reel"], scope.has_reel)
    for field in HEADING_FIELDS:
        if (typed := getattr(scope, field)) not in (None, ""):
            weights *= _heading_weights(view, field, typed)
    return weights


@per_release
def _set_aside(view: View) -> list[str]:
    return list(view.read("scans", ["reel"], view.readable & pc.field("set_aside").is_valid())["reel"].to_pylist())


def _unheard_of(view: View, scope: Scope) -> Iterator[str]:
    """A sentence for each part of the scope that no sheet is known to be in. It is most often a slip."""
    sheets = sheets_of(view).table
    for field in ("year", "reel", "state", "county"):
        typed = getattr(scope, field)
        if typed not in (None, "") and not (weights_of(view, Scope(**{field: typed})) == 1).any():
            known = [*map(str, sorted(sheets[field].drop_null().unique().to_pylist()))]
            hint = (
                "" if not known else f"There are {', '.join(known)}." if field == "year" else meant(str(typed), known)
            )
            yield f"No sheet is known to have the {field} {typed}. {hint}".strip()


def note_on(view: View, scope: Scope, weights: Scores, best: float) -> str | None:
    """What to tell the user if no hit is likely."""
    if best >= LIKELY:
        return None
    aside = sum(map(scope.has_reel, _set_aside(view)))
    searched = np.count_nonzero(weights)
    note = f"Not found in {counted(searched, 'sheet')}; {counted(aside, 'scan')} set aside unread."
    if not len(weights):
        return f"{note} This lake has no {'' if view.staff else 'public '}sheets."
    if outside := len(weights) - searched:
        note += f" {counted(outside, 'sheet')} outside the chosen place, year or reel."
    return " ".join([note, *_unheard_of(view, scope)])
