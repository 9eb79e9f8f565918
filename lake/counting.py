"""Count what a release holds."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.release import Release
from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import among, dataset_of
from fonds.lake.storage import Storage

FAILURES = among("severity", ["failed", "rejected"])
_COUNTED: dict[str, tuple[str, pc.Expression | None]] = {
    "files": ("files", ~among("status", ["removed", "skipped"])),
    "sheets": ("sheets", None),
    "scans_set_aside": ("scans", pc.field("set_aside").is_valid()),
    "cells": ("cells", None),
    "people": ("people", None),
    "boxes": ("containers", pc.field("level") == "box"),
    "folders": ("containers", pc.field("level") == "folder"),
    "documents": ("documents", None),
    "files_waiting_for_ocr": ("problems", pc.field("severity") == "waiting"),
    "failures": ("problems", FAILURES),
}


def _count(storage: Storage, name: str, release: Release, earlier: Release) -> int:
    table, where = _COUNTED[name]

    def rows_in(parts: set[str]) -> int:
        return int(dataset_of(storage, sorted(parts), RELEASED[table]).count_rows(where))

    new, old = (set(each.tables.get(table, ())) for each in (release, earlier))
    if name in earlier.counts:
        with suppress(OSError, pa.ArrowInvalid):  # a part may have left because it was damaged
            return earlier.counts[name] + rows_in(new - old) - rows_in(old - new)
    return rows_in(new)


def counts_of(storage: Storage, release: Release, earlier: Release) -> dict[str, int]:
    """Only the parts that differ from those of an `earlier` release are opened. A damaged table has no count."""
    counts = {}
    for name in _COUNTED:
        with suppress(FileNotFoundError, pa.ArrowInvalid):
            counts[name] = _count(storage, name, release, earlier)
    return counts
