"""Rank boxes and folders, and say what speaks for each; and list the known documents that match."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from fonds.errors import BadInputError
from fonds.lake.schema import CALL_SLIP
from fonds.lake.snapshot import Row
from fonds.models.boxes.holdings import BODY, LABEL, LEVELS, Level
from fonds.models.boxes.question import Values
from fonds.models.types import Places
from fonds.search.answers import Years, best_first, with_note
from fonds.search.boxes.index import NO_BOXES, Asked, ask
from fonds.search.view import View

_MOST_SHOWN = 3  # pieces of evidence, and folders, for a hit
_MATCHING = 0.45  # the strength from which a document is listed
_TEXT = pa.string()
_MATCH = {"words": pa.list_(_TEXT), "similarity": pa.float32(), "document_id": pa.int64(), "scanned_pages": pa.int32()}
_EVIDENCE = pa.struct(dict.fromkeys(("kind", "text", "folder", "document", "date", "url"), _TEXT) | _MATCH)
_FOLDER = pa.struct(
    {"folder": _TEXT, "label": _TEXT, "probability": pa.float64(), "container_id": pa.int64(), "visibility": _TEXT}
)
_HIT = pa.schema(
    dict.fromkeys(("collection", "box", "folder", "label"), _TEXT)
    | {"probability": pa.float64(), "evidence": pa.list_(_EVIDENCE), "folders": pa.list_(_FOLDER)}
    | dict.fromkeys(("series", "date", "location", "barcode", "restriction", "visibility"), _TEXT)
    | dict.fromkeys(("kind", "repository", *CALL_SLIP, "url"), _TEXT)
    | {"container_id": pa.int64(), "box_id": pa.int64()}
)
_DOCUMENT = pa.schema(
    dict.fromkeys(("title", "date", "url", "collection", "box", "folder", "document"), _TEXT) | _MATCH
)


def _best_of_each(owners: Places, hits: Places, strengths: Values) -> Places:
    """The strongest few that belong to each of `hits`."""
    wanted = np.zeros(max(owners.max(initial=0), hits.max(initial=0)) + 1, bool)
    wanted[hits] = True
    theirs = np.flatnonzero(wanted[owners] & (strengths > -np.inf))
    theirs = theirs[np.lexsort((-strengths[theirs], owners[theirs]))]
    return theirs[np.arange(len(theirs)) - np.searchsorted(owners[theirs], owners[theirs]) < _MOST_SHOWN]


def _by_hit(owners: Places, hits: Places, rows: list[Row]) -> list[list[Row]]:
    found = defaultdict(list)
    for owner, row in zip(owners.tolist(), rows, strict=True):
        found[owner].append(row)
    return [found[hit] for hit in hits.tolist()]


def _once_each(asked: Asked, strengths: Values) -> Values:
    """With only the stronger of a document's title and text."""
    bodies = np.flatnonzero(asked.ranking.question.scene.kind == BODY)
    strengths[bodies - (strengths[bodies] > strengths[bodies - 1])] = -np.inf
    return strengths


def _evidence(asked: Asked, level: Level, hits: Places) -> list[list[Row]]:
    scene = asked.ranking.question.scene
    owners = scene.of_folder[level][scene.folder]
    chosen = _best_of_each(owners, hits, _once_each(asked, asked.strengths()))
    return _by_hit(owners[chosen], hits, asked.shown(chosen))


def _folders(asked: Asked, hits: Places) -> list[list[Row]]:
    """The likeliest folders of each box, each with its probability if the box is the right one."""
    scene = asked.ranking.question.scene
    raised = asked.ranking.probabilities("folder") + 1e-300
    box = scene.of_folder["box"]
    shares = raised / np.bincount(box, raised)[box]
    chosen = _best_of_each(box, hits, shares)
    rows = asked.tables["folder"].take(scene.folders[chosen])
    names = "folder", "label", "container_id", "visibility"
    rows = zip(*(rows.field(name).to_pylist() for name in names), shares[chosen].tolist(), strict=True)
    found = [dict(zip((*names, "probability"), row, strict=True)) for row in rows]
    boxes = asked.tables["box"].field("container_id").take(scene.boxes[hits]).to_pylist()
    return [
        [row for row in own if row["container_id"] != box]
        for box, own in zip(boxes, _by_hit(box[chosen], hits, found), strict=True)
    ]


def find_boxes(
    view: View, query: str, level: Level, year: Years | None, collection: str | None, limit: int
) -> pa.Table:
    if level not in LEVELS:
        raise BadInputError(f"level must be box or folder, not {level!r}.")
    if not (asked := ask(view, query, year, collection, limit)):
        return with_note(_HIT.empty_table(), NO_BOXES)
    probabilities = asked.ranking.probabilities(level)
    hits = best_first(probabilities, limit)
    shown = asked.tables[level].take(asked.ranking.question.scene.containers(level)[hits])
    more = {"probability": probabilities[hits], "evidence": _evidence(asked, level, hits)}
    more |= {"folders": _folders(asked, hits) if level == "box" else [[]] * len(hits)}
    answer = pa.table([more[name] if name in more else shown.field(name) for name in _HIT.names], schema=_HIT)
    unmatched = "No label or known document has any of these words: this order is by meaning alone."
    return with_note(answer, None if asked.words else unmatched)


def find_documents(view: View, query: str, collection: str | None, limit: int) -> pa.Table:
    if not (asked := ask(view, query, None, collection, limit, documents=True)):
        return with_note(_DOCUMENT.empty_table(), NO_BOXES)
    scene = asked.ranking.question.scene
    # Holding all the words is enough, however long a text is and whatever else it is about.
    strengths = asked.strengths() + asked.ranking.question.share_held(scene.passages) ** 2
    strengths = np.where(scene.kind == LABEL, -np.inf, _once_each(asked, strengths))
    chosen = best_first(strengths, min(limit, int((strengths >= _MATCHING).sum())))
    places = asked.tables["folder"].take(scene.folders[scene.folder[chosen]]).to_pylist()
    rows = [place | row | {"title": row["text"]} for place, row in zip(places, asked.shown(chosen), strict=True)]
    return with_note(pa.Table.from_pylist(rows, _DOCUMENT), None if rows else "No digitized document matches.")
