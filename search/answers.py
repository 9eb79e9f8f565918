"""What all searches share: their limits, how hits are ranked, and the note that goes with an answer."""

import numbers
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.models.years import years_in

MAX_LIMIT = 1_000_000
LIKELY = 0.5
_MOST_NAMED = 100
Years = int | str | Sequence[int] | range


def checked_limit(limit: int) -> int:
    if isinstance(limit, bool) or not isinstance(limit, numbers.Integral) or not 0 <= limit <= MAX_LIMIT:
        raise BadInputError(f"limit must be a whole number from 0 to {MAX_LIMIT:,}, not {limit!r}.")
    return int(limit)


def checked_text(text: object, most: int) -> str:
    text = "" if text is None else str(text).encode(errors="replace").decode().strip()
    if not text:
        raise BadInputError("The query is empty.")
    if len(text) > most:
        raise BadInputError(f"The query has {len(text):,} characters; the limit is {most:,}.")
    return text


def year_span(year: Years) -> tuple[int, int]:
    """`1964`, `(1960, 1965)`, `range(1960, 1966)`, `"1960-1965"` or `"1960s"`."""
    if isinstance(year, range):
        year = (year[0], year[-1]) if year else ()
    text = "-".join(map(str, year)) if isinstance(year, list | tuple) else str(year)
    if not (span := years_in(text)) or any(not years_in(n) or len(n) > 4 for n in re.findall(r"\d{4,}", text)):
        raise BadInputError(f"{year!r} is not a year from 1500 to 2099 or a range of them, such as 1964 or 1960-1965.")
    return span


def best_first(scores: NDArray[np.floating], limit: int) -> NDArray[np.intp]:
    """The places of the highest scores. Equal ones keep their order."""
    if 0 < limit < len(scores):
        contenders = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
        return contenders[np.argsort(-scores[contenders], kind="stable")[:limit]]
    return np.argsort(-scores, kind="stable")[:limit]


def with_note(answer: pa.Table, note: str | None) -> pa.Table:
    return answer.replace_schema_metadata({"note": note}) if note else answer


def note_of(answer: pa.Table) -> str | None:
    return (answer.schema.metadata or {}).get(b"note", b"").decode() or None


def meant(typed: str, known: Iterable[str], otherwise: str = "There are") -> str:
    """A sentence that names what may have been meant, or else all that there is."""
    folded = {name.casefold(): name for name in known}
    close = get_close_matches(typed.casefold(), folded, cutoff=0.75) or [n for n in folded if typed.casefold() in n]
    if 0 < len(close) <= 3:
        return f"Did you mean {' or '.join(repr(folded[name]) for name in close)}?"
    return f"{otherwise} {', '.join(list(folded.values())[:_MOST_NAMED])}{', …' * (len(folded) > _MOST_NAMED)}."


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
