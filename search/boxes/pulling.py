"""A pull list: the boxes that a reader wants brought, with what their call slips need."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.schema import CALL_SLIP
from fonds.lake.snapshot import LISTED, Row, among
from fonds.search.boxes.hits import find_boxes
from fonds.search.view import View, per_release

MOST_PICKS, _DEPTH = 100, 50
_SLIP = ("repository", "collection", *CALL_SLIP, "series", "kind", "box", "label", "date", "location", "barcode")
_DOCUMENT = ("document_id", "collection", "box", "folder", "document", "title", "date", "url", "scanned_pages")
_LIST = pa.schema(
    dict.fromkeys((*_SLIP, "access", "restriction", "access_note", "query"), pa.string())
    | {"probability": pa.float64(), "list_probability": pa.float64(), "likely_folders": pa.string()}
    | {"online": pa.string(), "online_documents": pa.int64(), "url": pa.string(), "box_id": pa.int64()}
)


def closed_to(view: View, box: Row) -> Row:
    """A restricted box shows a visitor its note, and nothing of what is in it. Its label is its folders'."""
    return box if view.staff or box["visibility"] == "public" else box | {"label": None, "folders": [], "evidence": []}


def _checked(picks: Iterable[Mapping[str, Any]]) -> list[Row]:
    try:
        given = [(int(p["box_id"]), p.get("query"), p.get("year"), p.get("collection")) for p in picks]
        if len(given := list(dict.fromkeys(given))) > MOST_PICKS:
            raise BadInputError(f"A pull list holds {MOST_PICKS} boxes at most.")
    except BadInputError:
        raise
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise BadInputError("Each pick needs a box_id, and may have a query, a year and a collection.") from error
    return [{"box_id": box, "search": tuple(search)} for box, *search in given if abs(box) < 2**63]


def _online(view: View, ids: list[int]) -> Counter[int]:
    there = pc.field("url").is_valid() | (pc.field("scanned_pages") > 0)
    return Counter(
        view.read("documents", ["box_id"], among("box_id", ids) & view.readable & there)["box_id"].to_pylist()
    )


def pull_list(view: View, picks: Iterable[Mapping[str, Any]]) -> pa.Table:
    wanted = _checked(picks)
    ids = [pick["box_id"] for pick in wanted]
    found = view.rows("containers", where=among("container_id", ids) & (pc.scalar(True) if view.staff else LISTED))
    boxes = {box["box_id"]: box for box in found if box["level"] == "box"}
    online = _online(view, ids)
    wanted = [pick for pick in wanted if pick["box_id"] in boxes]
    hits = dict[tuple[object, int], Row]()
    for search in {pick["search"] for pick in wanted if pick["search"][0]}:
        query, year, collection = search
        hits |= {
            (search, h["box_id"]): h
            for h in find_boxes(view, query, "box", year, collection, max(_DEPTH, len(wanted))).to_pylist()
        }
    rows, chances = [], dict[object, float]()
    for pick in wanted:
        hit = hits.get((pick["search"], pick["box_id"]), {})
        count = online[pick["box_id"]]
        box = closed_to(view, boxes[pick["box_id"]] | {name: hit.get(name) for name in ("probability", "folders")})
        if hit:  # one box at most holds what a search is for, so the chances add up
            chances[pick["search"]] = chances.get(pick["search"], 0) + hit["probability"]
        folders = (": ".join(filter(None, (folder["folder"], folder["label"]))) for folder in box["folders"] or ())
        url = box["url"] if view.staff or box["visibility"] == "public" else None
        more = {"access": box["visibility"], "query": pick["search"][0], "likely_folders": "; ".join(folders) or None}
        rows.append(
            box
            | more
            | {"online": "all" if url else "some" if count else "none", "online_documents": count, "url": url}
        )
    rows = [row | {"list_probability": chances.get(pick["search"])} for row, pick in zip(rows, wanted, strict=True)]
    return pa.Table.from_pylist(rows, _LIST)


def document_of(view: View, document_id: object) -> Row:
    wanted = str(document_id)
    known = re.fullmatch(r"-?[0-9]{1,19}", wanted) and abs(int(wanted)) < 2**63
    if not (found := known and view.rows("documents", _DOCUMENT, among("document_id", [int(wanted)]) & view.readable)):
        raise BadInputError(f"There is no document {wanted[:40]}.")
    return found[0]


@per_release
def collections_of(view: View) -> list[str]:
    return sorted(view.distinct("containers", "collection", None if view.staff else LISTED))
