"""The tables that are append-only and stand outside releases: rolling back loses none of them.

Of a visitor they keep the day, and no time, address or session.
"""

import pyarrow as pa

from fonds.lake.runs import RUNS

_TEXT = pa.string()
LIVE = {
    "runs": RUNS,
    "searches": pa.schema(
        {"day": pa.date32(), "kind": _TEXT, "query": _TEXT, "best": pa.float32(), "good": pa.bool_()}
    ),
    "feedback": pa.schema(
        {"day": pa.date32(), "cell_id": pa.int64(), "query": _TEXT, "verdict": _TEXT, "feedback_id": _TEXT}
        | {"column": _TEXT, "text": _TEXT, "by_staff": pa.timestamp("us", "UTC")}
    ),
}
