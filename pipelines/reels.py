"""Derive what spans the sheets of a reel: their headings, their order, and the `people` table."""

from collections import defaultdict
from collections.abc import Collection

import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.parts import Parts, write_rows
from fonds.lake.schema import SHEET_BITS
from fonds.lake.snapshot import Row, Snapshot, among
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.headings import settle
from fonds.pipelines.people import people_of, rows_with_people
from fonds.pipelines.sequence import link


def _derive(reels: list[str], snapshot: Snapshot) -> Parts:
    tables: dict[str, list[Row]] = {"sheets": [], "people": []}
    corrections = snapshot.rows("corrections")
    for reel in reels:
        theirs = pc.field("reel") == reel
        sheets, cells = snapshot.rows("sheets", where=theirs), defaultdict(list)
        for cell in snapshot.rows(
            "cells", ["cell_id", "row", "column", "holds", "reading", "confidence", "repeats"], theirs
        ):
            cells[cell["cell_id"] & SHEET_BITS].append(cell)
        rows = {
            s["sheet_id"]: rows_with_people(s, sorted(cells[s["sheet_id"]], key=lambda cell: cell["cell_id"]))
            for s in sheets
        }
        settle(sheets, snapshot.rows("headings", where=theirs), corrections)
        sheets = link(sheets, full={sheet["sheet_id"] for sheet in sheets if sheet["rows"] in rows[sheet["sheet_id"]]})
        tables["sheets"] += sheets
        tables["people"] += people_of(sheets, rows)
    return write_rows(snapshot.storage, tables)


def refresh_reels(draft: Draft, reels: Collection[str], cluster: Cluster | None = None) -> None:
    """With no cluster, the work is done in this process."""
    snapshot = draft.snapshot()
    for table in ("sheets", "people") if reels else ():
        draft.delete(table, among("reel", reels))
    if cluster is None:
        draft.attach(_derive(sorted(reels), snapshot))
        return
    for _, parts in cluster.each("Finding people", _derive, sorted(reels), 1, snapshot):
        draft.attach(parts)
