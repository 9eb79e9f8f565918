"""The table of runs."""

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
