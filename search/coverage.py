"""How much of what the archive holds has been digitized or read."""

import pyarrow as pa

from fonds.errors import BadInputError
from fonds.lake.sql import run_sql
from fonds.search.view import View

_QUERIES = {
    "box": "SELECT * FROM coverage ORDER BY collection, documents DESC, box",
    "collection": """
        SELECT collection, count(*) AS boxes, count(*) FILTER (documents > 0) AS boxes_with_documents,
               sum(folders)::BIGINT AS folders, sum(folders_with_documents)::BIGINT AS folders_with_documents,
               sum(documents)::BIGINT AS documents, sum(pages)::BIGINT AS pages
        FROM coverage GROUP BY ALL ORDER BY collection""",
    "reel": """
        SELECT reel, years, count(*) FILTER (set_aside IS NULL) AS sheets, count(set_aside) AS set_aside,
               coalesce(any_value(named), 0) AS people
        FROM scans
        LEFT JOIN (
            SELECT reel, string_agg(DISTINCT year::TEXT, ', ' ORDER BY year::TEXT) AS years FROM sheets GROUP BY ALL
        ) USING (reel)
        LEFT JOIN (SELECT reel, count(*) AS named FROM people GROUP BY ALL) USING (reel)
        GROUP BY ALL ORDER BY reel""",
}


def coverage(view: View, by: str) -> pa.Table:
    if by not in _QUERIES:
        raise BadInputError(f"Coverage is by {', '.join(_QUERIES)}, not by {by!r}.")
    return run_sql(view, _QUERIES[by], public=not view.staff)
