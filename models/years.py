"""Years, out of dates as people spell them."""

import re
from functools import lru_cache

Span = tuple[int, int]
_DECADE = re.compile(r"\b(1[5-9]\d|20\d)(?:0's\b|[?xXu](?!\w)|-(?=[\]?]))")  # 1920's, 192? and [192-]
YEAR_DIGITS = r"(?:1[5-9]|20)\d\d"
_YEAR = re.compile(rf"(?<![\d$])({YEAR_DIGITS})(?:(s)\b|(?:[01]\d[0-3]\d)?(?!\d))")
_ABBREVIATED = re.compile(r"\D*(\d{4})\s*[-–]\s*(\d\d)\D*")


def _abbreviated_end(first: int, digits: int) -> int:
    """1964-66 ends in 1966 and 1998-02 in 2002, but 1964-06 is a month."""
    years_on = (digits - first) % 100
    return first + years_on if digits > 12 or years_on <= 12 else first


@lru_cache(maxsize=4096)
def years_in(text: str) -> Span | None:
    """The first and last year named, whichever way the rest of the date is spelled."""
    text = _DECADE.sub(r"\g<1>0s", text)
    years = [int(year) + step for year, decade in _YEAR.findall(text) for step in ((0, 9) if decade else (0,))]
    if years and (short := _ABBREVIATED.fullmatch(text)):
        years.append(_abbreviated_end(int(short[1]), int(short[2])))
    return (min(years), max(years)) if years else None
