"""The graph: each document's edges to its box, its folder, its years and the people it names."""

from collections.abc import Iterator

from fonds.lake.snapshot import Row

_TEXT = 2000  # characters: about a first page
_MOST_YEARS = 10  # a longer span says nothing of when a document was written


def edges_of(document: Row) -> Iterator[Row]:
    shared = {name: document[name] for name in ("document_id", "collection", "file", "visibility")}
    text = ". ".join(filter(None, (document["title"], document["text"])))[:_TEXT]
    yield shared | {"kind": "box", "target": str(document["box_id"]), "text": text}
    if document["container_id"] != document["box_id"]:
        yield shared | {"kind": "folder", "target": str(document["container_id"])}
    if document["first_year"] and document["last_year"] - document["first_year"] < _MOST_YEARS:
        for year in range(document["first_year"], document["last_year"] + 1):
            yield shared | {"kind": "year", "target": str(year)}
    for person in dict.fromkeys(document["people"]):
        yield shared | {"kind": "entity", "target": person}
