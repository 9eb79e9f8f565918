"""How much of what the archive holds has been digitized or read. The numbers are those of the SQL views."""

from typing import Literal, get_args

import pyarrow as pa

from fonds.errors import BadInputError
from fonds.lake.sql import run_sql
from fonds.search.view import View

By = Literal[
    "total", "collection", "series", "box", "year", "curve", "unscanned", "pace", "forecast", "reel", "column", "missed"
]
_NATURAL = "rtrim(collection, '0123456789'), length(collection), collection"  # RG 2 comes before RG 10
# Each one's view, and its order.
SOURCES: dict[By, tuple[str, str]] = {
    "total": ("coverage_total", "1"),
    "collection": ("coverage_collections", f"boxes IS NULL, {_NATURAL}"),
    "series": ("coverage_series", "collection, series"),
    "box": ("coverage", "collection, documents DESC, box"),
    "year": ("coverage_years", "collection, year"),
    "curve": ("coverage_curve", "level DESC, if(level = 'box', collection, ''), rank"),
    "unscanned": ("unscanned_boxes", "collection, held_pages DESC, folders DESC, length(box), box"),
    "pace": ("scanning_pace", "day"),
    "forecast": ("scanning_forecast", "1"),
    "reel": ("coverage_reels", "reel"),
    "column": ("coverage_columns", "reel, place"),
    "missed": ("missed_searches", "times DESC, query"),
}
_OF_COLLECTIONS = ("collection", "series", "box", "year", "curve", "unscanned")


def coverage(view: View, by: By, collection: str | None) -> pa.Table:
    if by not in SOURCES:
        raise BadInputError(f"Coverage is by {', '.join(get_args(By))}, not by {by!r}.")
    if by == "missed" and not view.staff:
        raise BadInputError("What people searched for is for staff: open the lake with staff=True.")
    if collection is not None and by not in _OF_COLLECTIONS:
        raise BadInputError(f"Only coverage by {', '.join(_OF_COLLECTIONS)} can be of one collection.")
    name, order = SOURCES[by]
    where, parameters = ("", []) if collection is None else ("WHERE collection = ?", [collection])
    found = run_sql(view, f"FROM {name} {where} ORDER BY {order}", parameters, public=not view.staff)
    return found.replace_schema_metadata({"view": name})
