"""The `problems` table: what still stands of earlier runs' problems, and those that only the whole lake shows."""

from collections.abc import Collection, Iterator
from dataclasses import asdict

import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.schema import Visibility
from fonds.lake.snapshot import Snapshot, among
from fonds.pipelines.intake.ledger import UNREAD, Ledger, is_gone
from fonds.pipelines.records import Problem
from fonds.pipelines.sheets.headings import finder_of


def load_problems(snapshot: Snapshot) -> list[Problem]:
    return [Problem(**row) for row in snapshot.rows("problems", ["file", "severity", "cause", "place"])]


def still_standing(old: list[Problem], renewed: Collection[str], tried: Collection[str]) -> list[Problem]:
    """What was said of a file's rows holds while they do. A failure holds until the file is tried again, or is gone."""

    def holds(problem: Problem) -> bool:
        if problem.severity in UNREAD and (problem.file in tried or is_gone(problem.file)):
            return False
        return problem.file not in renewed

    return [problem for problem in old if holds(problem)]


def unmatched_corrections(draft: Draft, inventories: Collection[str]) -> Iterator[Problem]:
    rows = draft.rows("corrections", ["file", "scan_file"], among("file", inventories) & pc.field("sheet_id").is_null())
    find = finder_of(draft.distinct("sheets", "file") if rows else ())
    missing = dict[str, list[str]]()
    for row in rows:
        if not find(row["scan_file"]):
            missing.setdefault(row["file"], []).append(row["scan_file"])
    for inventory, scans in missing.items():
        cause = f"{len(set(scans)):,} of the scans whose heading it gives matched no one sheet, such as {scans[0]}"
        yield Problem(inventory, "note", cause)


def save_problems(draft: Draft, problems: list[Problem], ledger: Ledger, unlisted: Visibility) -> None:
    """`unlisted` is the visibility of files that the ledger does not have."""
    visibility = {problem.file: ledger[problem.file].visibility for problem in problems if problem.file in ledger}
    draft.replace("problems", [asdict(p) | {"visibility": visibility.get(p.file, unlisted)} for p in problems])
