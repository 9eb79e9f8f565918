"""The graph: each document's edges to its box, its folder, its years and the people it names."""

from collections.abc import Iterator

from fonds.lake.snapshot import Row
from fonds.models.boxes.mentions import normalised, people_in, year_in

FIRST_PAGE = 2000  # characters, about
_MOST_YEARS = 10  # a longer span says nothing of when a document was written


def edges_of(document: Row) -> Iterator[Row]:
    """Where the source lists no date or no people, they are taken from the title and the first page."""
    shared = {name: document[name] for name in ("document_id", "collection", "file", "visibility")}
    title, page = document["title"] or "", (document["text"] or "")[:FIRST_PAGE]
    text = ". ".join(filter(None, (title, page)))[:FIRST_PAGE]
    yield shared | {"kind": "box", "target": str(document["box_id"]), "text": text}
    if document["container_id"] != document["box_id"]:
        yield shared | {"kind": "folder", "target": str(document["container_id"])}
    years = (document["first_year"], document["last_year"]) if document["first_year"] else year_in(title, page)
    if years and years[1] - years[0] < _MOST_YEARS:
        for year in range(years[0], years[1] + 1):
            yield shared | {"kind": "year", "target": str(year)}
    for person in dict.fromkeys(map(normalised, document["people"])) or people_in(text):
        yield shared | {"kind": "entity", "target": person}
