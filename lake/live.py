"""The tables that are append-only and stand outside releases: rolling back loses none of them."""

import pyarrow as pa

from fonds.lake.runs import RUNS

_TEXT = pa.string()
LIVE = {
    "runs": RUNS,
    "searches": pa.schema({"day": pa.date32(), "kind": _TEXT, "query": _TEXT, "best": pa.float32()}),
    "feedback": pa.schema({"day": pa.date32(), "cell_id": pa.int64(), "query": _TEXT, "verdict": _TEXT}),
}
