"""The tables that are append-only and stand outside releases: rolling back loses none of them.

Of a visitor they keep the day, and no time, address or session.
"""

import pyarrow as pa

_TEXT = pa.string()
RUNS = pa.schema(
    {"started": pa.timestamp("us", "UTC"), "seconds": pa.float32(), "release": pa.int64()}
    | dict.fromkeys(("read", "unchanged", "set_aside", "failed", "updated"), pa.int32())
    | dict.fromkeys(("kind", "outcome", "error", "host"), _TEXT)
    | {
        "sources": pa.list_(_TEXT),
        "timings": pa.list_(pa.struct({"step": _TEXT, "seconds": pa.float32(), "items": pa.int64()})),
        "failures": pa.list_(pa.struct({"file": _TEXT, "place": _TEXT, "cause": _TEXT})),
    }
)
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
