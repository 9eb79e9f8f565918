"""Derive what spans the sheets of a reel: their headings, their order, and the `people` table."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from natsort import natsorted

from fonds.lake.draft import Draft
from fonds.lake.parts import Parts, write_part, write_rows
from fonds.lake.schema import HEADING_FIELDS, RELEASED, SHEET_BITS
from fonds.lake.snapshot import Row, Snapshot, dataset_of
from fonds.lake.storage import Storage
from fonds.pipelines.execution.cluster import Cluster, Inline
from fonds.pipelines.sheets.groups import Group, Member, grouped
from fonds.pipelines.sheets.headings import settle
from fonds.pipelines.sheets.people import people_of
from fonds.pipelines.sheets.sequence import link

_DERIVED = (*HEADING_FIELDS, "doubtful", "corrected", "follows")
_SHEETS_IN_A_PART, _SHEETS_IN_A_TASK = 1000, 200


@dataclass(frozen=True)
class _Linked:
    old: list[str]  # parts of `sheets`, and those that replace them
    new: list[str]
    chains: list[list[Member]]  # of sheets that follow one another, where anything has changed


def _patched(storage: Storage, parts: list[str], sheets: dict[int, Row]) -> Iterator[pa.Table]:
    """The rows of `parts`, with what is derived of `sheets` put in, a new part's worth at a time."""
    schema, waiting = RELEASED["sheets"], list[pa.Table]()
    for part in parts:
        table = dataset_of(storage, [part], schema).to_table()
        own = table.select(_DERIVED).to_pylist()
        rows = [sheets.get(sheet, row) for sheet, row in zip(table["sheet_id"].to_pylist(), own, strict=True)]
        derived = pa.Table.from_pylist(rows, pa.schema(map(schema.field, _DERIVED)))
        waiting.append(pa.table([(derived if name in _DERIVED else table)[name] for name in schema.names], schema))
        if sum(map(len, waiting)) >= _SHEETS_IN_A_PART or part == parts[-1]:
            yield pa.concat_tables(waiting).sort_by("sheet_id")
            waiting = []


def _link(reel: str, snapshot: Snapshot, stale: Collection[int]) -> _Linked:
    theirs = pc.field("reel") == reel
    sheets = snapshot.rows(
        "sheets", ["sheet_id", "file", "page", "visibility", "form", "side", "full", *_DERIVED], theirs
    )
    before = {sheet["sheet_id"]: dict(sheet) for sheet in sheets if sheet["sheet_id"] not in stale}
    headings = snapshot.rows("headings", ["sheet_id", "field", "reading", "confidence"], theirs)
    settle(sheets, headings, snapshot.rows("corrections"))
    chains = [chain for chain in link(sheets) if any(sheet != before.get(sheet["sheet_id"]) for sheet in chain)]
    if not (changed := {sheet["sheet_id"]: sheet for chain in chains for sheet in chain}):
        return _Linked([], [], [])
    storage = snapshot.storage
    old = [
        part for part in snapshot.parts("sheets") if dataset_of(storage, [part], RELEASED["sheets"]).count_rows(theirs)
    ]
    new = [part for table in _patched(storage, old, changed) for part in write_part(storage, "sheets", table)]
    return _Linked(old, new, [[*map(Member.of, chain)] for chain in chains])


def _link_each(reels: list[tuple[str, Snapshot, set[int]]]) -> list[_Linked]:
    return [_link(*reel) for reel in reels]


def _find_people(groups: list[Group]) -> Parts:
    """A chain's people stand together in one part, in order, which is how searches know who is above whom."""
    (group,), cells = groups, defaultdict(list)
    for cell in (
        group.read("cells", ["cell_id", "row", "column", "holds", "reading", "confidence", "repeats"])
        .sort_by("cell_id")
        .to_pylist()
    ):
        cells[cell["cell_id"] & SHEET_BITS].append(cell)
    names = [name for name in RELEASED["sheets"].names if name != "corners"]
    sheets = {sheet["sheet_id"]: sheet for sheet in group.read("sheets", names).to_pylist()}
    people = people_of((sheets[sheet], cells[sheet]) for _, sheet in group.members)
    return write_rows(group.snapshot.storage, {"people": list(people)})


def refresh_reels(draft: Draft, reels: Collection[str], stale: Collection[int], cluster: Cluster | Inline) -> None:
    """People are found again only in chains with a sheet that is `stale`, or whose heading or order has changed."""
    items, chains, renewed = [], [], set(stale)
    for reel in sorted(reels):
        snapshot = draft.of_reels([reel])
        items.append((reel, snapshot, renewed & snapshot.distinct("sheets", "sheet_id")))
    for _, results in cluster.each("Ordering sheets", _link_each, items, 16):
        for linked in results:
            draft.detach({"sheets": linked.old})
            draft.attach({"sheets": linked.new})
            chains += linked.chains
            renewed.update(member.sheet_id for chain in linked.chains for member in chain)
    if renewed:
        draft.delete("people", pc.bit_wise_and(pc.field("person_id"), SHEET_BITS).isin(sorted(renewed)), reels)
    if not chains:
        return
    most = min(_SHEETS_IN_A_TASK, -(-sum(map(len, chains)) // cluster.workers))
    chains = natsorted(chains, key=lambda chain: chain[0])
    for _, parts in cluster.each("Finding people", _find_people, list(grouped(draft, chains, most)), 1):
        draft.attach(parts)
