"""Derive a collection's containers, documents and graph edges from all the entries that describe it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.parts import Parts, write_rows
from fonds.lake.schema import VISIBILITIES, Visibility, strictest
from fonds.lake.snapshot import Row, Snapshot, among
from fonds.models.boxes.terms import years_in
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.identity import Key, box_keys, id_of, number_of, plain

_EDGE_TEXT = 2000  # characters: about a first page
_MOST_YEARS = 10  # a longer span says nothing of when a document was written


def _is_document(entry: Row) -> bool:
    return any(entry[column] for column in ("document", "title", "text", "document_file"))


def _has_folder(entry: Row) -> bool:
    return bool(entry["folder"] or entry["folder_label"])


def _first(entries: Sequence[Row], column: str) -> str | None:
    return next((entry[column] for entry in entries if entry[column]), None)


def _years(date: str | None) -> Row:
    return dict(zip(("first_year", "last_year"), years_in(date or "") or (None, None), strict=True))


def _standing(
    entries: Sequence[Row], own: Sequence[Row], inherited: Visibility
) -> tuple[Visibility, Visibility, list[Row]]:
    """What something imposes on its contents, its visibility, and the entries that may describe it.

    A restriction on a row about the thing itself always holds. Otherwise its most open entry decides.
    """
    imposed = strictest(inherited, *(entry["restricts"] for entry in own))
    levels = [strictest(entry["visibility"], entry["restricts"], imposed) for entry in entries]
    visibility = min(levels, key=VISIBILITIES.index)
    return imposed, visibility, [entry for entry, level in zip(entries, levels, strict=True) if level == visibility]


def _described(entries: Sequence[Row], visibility: Visibility, **columns: str) -> Row:
    """Each column's first value, with the restriction note."""
    notes = [entry for entry in entries if entry["restricts"] != "public"] if visibility != "public" else []
    row = {name: _first(entries, column) for name, column in columns.items()}
    return row | {"restriction": _first(notes, "restricted"), "file": entries[0]["file"], "visibility": visibility}


def _documents(entries: Sequence[Row], container: Row, key: Key, imposed: Visibility) -> Iterator[Row]:
    """Two files that list one document make one row. Two rows of a file are two, unless they share an id."""
    same, seen = defaultdict[Key, list[Row]](list), Counter[Key]()
    for entry in filter(_is_document, entries):
        identity: Key = (entry["document"] or entry["document_file"] or "", entry["title"] or "")
        if not identity[0]:
            identity = (*identity, entry["date"] or "", entry["text"] or "")
            seen[entry["file"], *identity] += 1
            identity = (*identity, str(seen[entry["file"], *identity]))
        same[identity].append(entry)
    for identity, listed in same.items():
        _, visibility, usable = _standing(listed, listed, imposed)
        names = ("document", "title", "date", "people", "pages", "text", "document_file", "url")
        row = _described(usable, visibility, **{name: name for name in names})
        people = [name.strip() for name in re.split(r"[;|]", row["people"] or "") if name.strip()]
        place = {name: container[name] for name in ("collection", "box", "folder", "box_id", "container_id")}
        yield row | place | _years(row["date"]) | {"document_id": id_of((*key, *identity)), "people": people}


def _box(key: Key, entries: list[Row]) -> Iterator[tuple[str, Row]]:
    loose = [entry for entry in entries if not _has_folder(entry)]
    imposed, visibility, usable = _standing(entries, [e for e in loose if not _is_document(e)], "public")
    own = [entry for entry in usable if not _has_folder(entry)]
    box = _described(
        usable, visibility, **{c: c for c in ("repository", "collection", "series", "box", "location", "barcode")}
    )
    box |= {"date": _first(own, "folder_date") or _first([e for e in own if not _is_document(e)], "date")}
    box |= {
        name: _first(own, column)
        for name, column in (("code", "folder_code"), ("note", "folder_note"), ("extent", "extent"))
    }
    box |= _years(box["date"]) | {"level": "box", "box": box["box"] or box["barcode"], "folder": None}
    box["container_id"] = box["box_id"] = id_of(key)
    yield from (("documents", row) for row in _documents(loose, box, key, imposed))

    folders, labels = defaultdict[Key, list[Row]](list), []
    for entry in filter(_has_folder, entries):
        folders[
            (*key, "folder", plain(entry["folder"]))
            if entry["folder"]
            else (*key, "label", plain(entry["folder_label"]))
        ].append(entry)
    for folder_key, inside in folders.items():
        inner, seen_as, usable = _standing(inside, [entry for entry in inside if not _is_document(entry)], imposed)
        columns = {"label": "folder_label", "date": "folder_date", "code": "folder_code", "note": "folder_note"}
        folder = _described(usable, seen_as, folder="folder", series="series", extent="extent", **columns)
        folder["date"] = folder["date"] or _first([entry for entry in usable if not _is_document(entry)], "date")
        folder["restriction"] = folder["restriction"] or box["restriction"]
        folder = box | folder | _years(folder["date"]) | {"level": "folder", "container_id": id_of(folder_key)}
        if folder["label"] and (seen_as != "internal" or visibility == "internal"):
            labels.append(folder["label"])
        yield "containers", folder
        yield from (("documents", row) for row in _documents(inside, folder, folder_key, inner))
    # Like the label on its end, a box's label runs from its first folder to its last.
    yield "containers", box | {"label": " … ".join(dict.fromkeys(labels[:1] + labels[-1:])) or box["series"]}


def _edges(document: Row) -> Iterator[Row]:
    shared = {name: document[name] for name in ("document_id", "collection", "file", "visibility")}
    text = ". ".join(filter(None, (document["title"], document["text"])))[:_EDGE_TEXT]
    yield shared | {"kind": "box", "target": str(document["box_id"]), "text": text}
    if document["container_id"] != document["box_id"]:
        yield shared | {"kind": "folder", "target": str(document["container_id"])}
    if document["first_year"] and document["last_year"] - document["first_year"] < _MOST_YEARS:
        for year in range(document["first_year"], document["last_year"] + 1):
            yield shared | {"kind": "year", "target": str(year)}
    for person in dict.fromkeys(document["people"]):
        yield shared | {"kind": "entity", "target": person}


def _derive(collections: list[str], snapshot: Snapshot) -> Parts:
    tables: dict[str, list[Row]] = {"containers": [], "documents": []}
    for collection in collections:
        found = snapshot.read("entries", where=pc.field("collection") == collection)
        entries = found.sort_by([("file", "ascending"), ("line", "ascending")]).to_pylist()
        for entry in entries:
            entry |= {kind: number_of(entry[kind], kind) for kind in ("box", "folder") if entry[kind]}
        boxes = defaultdict(list)
        for key, entry in zip(box_keys(entries), entries, strict=True):
            boxes[key].append(entry)
        for key, inside in boxes.items():
            for table, row in _box(key, inside):
                tables[table].append(row)
    return write_rows(
        snapshot.storage, tables | {"edges": [edge for row in tables["documents"] for edge in _edges(row)]}
    )


def refresh_collections(draft: Draft, collections: Collection[str], cluster: Cluster) -> None:
    for table in ("containers", "documents", "edges"):
        draft.delete(table, among("collection", collections))
    for _, parts in cluster.each("Cataloguing collections", _derive, sorted(collections), 8, draft.snapshot()):
        draft.attach(parts)
