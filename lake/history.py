"""The runs that a lake has seen."""

import pyarrow as pa

from fonds.lake import delta
from fonds.lake.lease import TERM, Claim, Running
from fonds.lake.live import RUNS
from fonds.lake.snapshot import Row, dataset_of
from fonds.lake.storage import Storage


def record(storage: Storage, claim: Claim, row: Row) -> None:
    run = Running.of(claim)
    delta.append(storage, "runs", [{"kind": run.kind, "started": run.started, "host": run.host} | row])


def record_death(storage: Storage, claim: Claim) -> None:
    """All that is known of a run that could not record itself is what its lease last said."""
    if "started" in claim:
        run = Running.of(claim)
        seconds = claim["expires"] - TERM - claim["started"]
        error = f"It was killed, or lost the lake. Its last word was: {run.doing}, {run.done:,} of {run.total:,}."
        record(storage, claim, {"outcome": "died", "seconds": seconds, "error": error})


def runs(storage: Storage) -> pa.Table:
    """Newest first. Older versions of fonds recorded only ingests that published."""
    table = dataset_of(storage, delta.live_parts(storage, "runs"), RUNS).to_table()
    first = {"started": table["started"], "kind": table["kind"].fill_null("ingest")}
    first["outcome"] = table["outcome"].fill_null("published")
    rest = {name: table[name] for name in RUNS.names if name not in first}
    return pa.table(first | rest).sort_by([("started", "descending")])
