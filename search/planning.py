"""What to scan next: the lake's folders put to the planner, and its picks as a work order."""

import numbers
from collections import defaultdict
from statistics import median

import pyarrow as pa
from natsort import natsort_key

from fonds.errors import BadInputError
from fonds.lake.snapshot import Row
from fonds.lake.sql import run_sql
from fonds.lake.views import PAGES_A_BOX, PAGES_A_DOCUMENT, PAGES_A_FOLDER
from fonds.models import planning
from fonds.search.answers import counted, meant, with_note
from fonds.search.view import View, per_release

MOST_PAGES = 10_000_000
# One row for each folder, and for each box that has none. What a box holds beyond its measured folders is shared
# among the others. A document is as long as the collection's usually are, once enough of them say so.
_PLACES = """
SELECT box.collection, box.series, box.kind, box.box, folder.folder, coalesce(folder.label, box.label) AS label,
       box.location, box.barcode, box_id, coalesce(container_id, box_id) AS container_id, container_id IS NULL AS whole,
       coalesce(folder.held_pages, nullif(greatest(box.held_pages - coalesce(sum(folder.held_pages) OVER own, 0), 0), 0)
           / count(*) FILTER (folder.held_pages IS NULL) OVER own) AS held,
       coalesce(if(whole, box.held_estimated, folder.held_estimated), true) AS estimated,
       if(whole, box.documents, folder.documents) AS known,
       if(whole, box.digitized_pages, folder.digitized_pages) AS done,
       coalesce(folder.visibility, box.visibility) = 'public' AS open, coalesce(pages_each, $1) AS pages_each
FROM coverage AS box LEFT JOIN coverage_folders AS folder USING (box_id)
LEFT JOIN (
    SELECT collection AS measured, round((count(*) * median(pages) + 5 * $1) / (count(*) + 5))::INT AS pages_each
    FROM digitized_documents WHERE NOT estimated AND pages > 0 GROUP BY ALL
) ON measured = box.collection
WHERE box.kind IS DISTINCT FROM 'unknown' AND coalesce(folder.visibility, box.visibility) != 'internal'
WINDOW own AS (PARTITION BY box_id) ORDER BY box_id, container_id"""
_ORDER = pa.schema(
    {"priority": pa.int32()}
    | dict.fromkeys(("collection", "series", "box", "folder", "label", "location", "barcode"), pa.string())
    | dict.fromkeys(("documents", "pages", "held_pages"), pa.int64())
    | {"size_is": pa.string(), "digitized_documents": pa.int64(), "gain": pa.float64()}
    | {"kind": pa.string(), "box_id": pa.int64(), "container_id": pa.int64()}
)


@per_release
def _places(view: View) -> list[Row]:
    """Where nobody has measured a folder or a box, it is taken to be like the others."""
    places = run_sql(view, _PLACES, [PAGES_A_DOCUMENT], public=True).to_pylist()
    for whole, usual in ((True, PAGES_A_BOX), (False, PAGES_A_FOLDER)):
        alike = [place for place in places if place["whole"] == whole]
        usual = median([place["held"] for place in alike if place["held"]] or [usual])
        for place in alike:
            unknown = place["held"] is None
            place["size_is"] = "assumed" if unknown else "estimated" if place["estimated"] else "counted"
            place["held_pages"] = round(usual if unknown else place["held"])
            place["sized"] = _folder(place)
    return list(places)


def _folder(place: Row) -> planning.Folder:
    """A container that is online but was never measured has nothing left to scan."""
    each = max(1, min(place["pages_each"], place["held_pages"]))
    left = 0 if place["done"] is None else max(0, place["held_pages"] - place["done"]) // each
    known = place["known"] or max(0, place["held_pages"] // each - left)
    label = None if place["whole"] else place["label"]
    return planning.Folder(place["box_id"], label, known + left, known, each, place["open"])


def _summary(order: list[Row], pages: int) -> str:
    if not order:
        return f"Nothing that is open and unscanned fits in {counted(pages, 'page')}."
    used, boxes = sum(row["pages"] for row in order), order[-1]["priority"]
    note = (
        f"Scan {counted(used, 'page')} from {boxes:,} box{'es' * (boxes > 1)}. Of 100 searches for a document that is "
        f"not digitized, about {100 * sum(row['gain'] for row in order):.1f} more should then find its box first."
    )
    if assumed := sum(row["size_is"] == "assumed" for row in order):
        note += f" The size of {assumed:,} of the {len(order):,} is assumed: give the inventory an extent column."
    return note


def plan(view: View, pages: int, collection: str | None) -> pa.Table:
    if isinstance(pages, bool) or not isinstance(pages, numbers.Integral) or not 0 < pages <= MOST_PAGES:
        raise BadInputError(f"pages must be a whole number from 1 to {MOST_PAGES:,}, not {pages!r}.")
    if not (everywhere := _places(view)):
        return with_note(_ORDER.empty_table(), "This lake has no boxes to plan for. Ingest an inventory first.")
    if not (places := [place for place in everywhere if collection in (None, place["collection"])]):
        names = sorted({place["collection"] for place in everywhere})
        raise BadInputError(f"There is no collection {collection!r}. {meant(str(collection), names)}")
    folders = [place["sized"] for place in places]
    order = list[Row]()
    gains = defaultdict[int, float](float)
    for number, pick in planning.plan(folders, int(pages)).items():
        amounts = {"documents": pick.documents, "pages": round(pick.documents * folders[number].pages_each)}
        order.append(places[number] | amounts | {"digitized_documents": places[number]["known"], "gain": pick.gain})
        gains[places[number]["box_id"]] += pick.gain
    priority = {box: n for n, box in enumerate(sorted(gains, key=lambda box: -gains[box]), 1)}
    order = [row | {"priority": priority[row["box_id"]]} for row in order]
    order.sort(key=lambda row: (row["priority"], natsort_key(row["folder"] or "")))
    return with_note(pa.Table.from_pylist(order, _ORDER), _summary(order, pages))
