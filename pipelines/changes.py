"""Tell which found files the lake already has, by whole columns: most passes find nothing new among very many."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.snapshot import Snapshot
from fonds.pipelines.discovery import Found
from fonds.pipelines.ledger import Record

_PROFILE = ("status", "format", "form", "collection", "visibility", "map", "language", "named", "recipe")


def changed_among(
    files: list[Found], lake: Snapshot, is_current: Callable[[Record], bool]
) -> tuple[list[Found], list[str]]:
    """With the files that were removed. `is_current` judges one record for all that were read alike."""
    known = lake.read("files")
    if not files or not len(known):
        return files, []
    names, sizes, times, *_ = zip(*files, strict=True)
    places = pc.index_in(pa.array(names, pa.string()), known["file"].combine_chunks())
    known = known.take(places)
    same = pc.and_(
        pc.equal(known["size"], pa.array(sizes, pa.int64())),
        pc.equal(known["modified"], pa.array(times, pa.float64())),
    )
    is_removed = pc.equal(known["status"], "removed")
    known = known.append_column("place", pa.arange(0, len(known))).filter(pc.or_(same, is_removed))
    known = known.append_column("copied", pc.starts_with(known["original"], "originals/"))
    changed, removed = dict(enumerate(files)), list[str]()
    for places in known.group_by([*_PROFILE, "copied"]).aggregate([("place", "list")])["place_list"].to_pylist():
        (row,) = known.filter(pc.field("place") == places[0]).drop_columns(["place", "copied"]).to_pylist()
        if is_current(Record(**row)):
            left = [changed.pop(place).file for place in places]
            removed += left if row["status"] == "removed" else ()
    return list(changed.values()), removed
