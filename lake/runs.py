"""The table of runs."""

import pyarrow as pa

RUNS = pa.schema(
    {"started": pa.timestamp("us", "UTC"), "seconds": pa.float32(), "release": pa.int64()}
    | dict.fromkeys(("read", "unchanged", "set_aside", "failed"), pa.int32())
)
