"""Tell which found files the lake already has, by whole columns: most passes find nothing new among very many."""

from collections.abc import Callable
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.snapshot import Snapshot
from fonds.pipelines.intake.discovery import Found
from fonds.pipelines.intake.ledger import Record

_KINDS = (pa.string(), pa.int64(), pa.float64())  # of a found file's name, size and time
_PROFILE = ("status", "format", "form", "collection", "visibility", "map", "language", "named", "recipe")


def changed_among(
    files: list[Found], lake: Snapshot, is_current: Callable[[Record], bool]
) -> tuple[list[Found], list[str]]:
    """With the files that were removed. `is_current` judges one record for all that were read alike."""
    known = lake.read("files")
    if not files or not len(known):
        return files, []
    names, sizes, times = (pa.array(map(itemgetter(n), files), kind, size=len(files)) for n, kind in enumerate(_KINDS))
    places = pc.index_in(known["file"], names)
    same = pc.and_(pc.equal(known["size"], sizes.take(places)), pc.equal(known["modified"], times.take(places)))
    is_kept = pc.and_(pc.or_kleene(same, pc.equal(known["status"], "removed")), places.is_valid())
    more = {"copied": pc.starts_with(known["original"], "originals/"), "place": places, "row": pa.arange(0, len(known))}
    profiles = pa.table({name: known[name] for name in _PROFILE} | more).filter(is_kept)
    groups = profiles.group_by([*_PROFILE, "copied"]).aggregate([("place", "list"), ("row", "min")])
    changed = np.ones(len(files), bool)
    removed = list[str]()
    for theirs, row in zip(groups["place_list"], groups["row_min"].to_pylist(), strict=True):
        if is_current(record := Record(**known.slice(row, 1).to_pylist()[0])):
            changed[theirs.values.to_numpy()] = False
            removed += names.take(theirs.values).to_pylist() if record.status == "removed" else ()
    return [files[place] for place in np.flatnonzero(changed).tolist()], removed
