"""Derive a collection's containers, documents and graph edges from all the entries that describe it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.parts import Parts, write_rows
from fonds.lake.schema import VISIBILITIES, Visibility, strictest
from fonds.lake.snapshot import Row, Snapshot, among
from fonds.models.years import years_in
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.edges import edges_of
from fonds.pipelines.identity import Key, box_keys, by_folder, id_of, is_document, number_of
from fonds.pipelines.restrictions import spread

Tables = dict[str, list[Row]]
_OF_BOX = ("repository", "collection", "series", "box", "location", "barcode")
_OF_DOCUMENT = ("document", "title", "date", "people", "pages", "text", "document_file", "url")
_OF_CONTAINER = {"date": "folder_date", "code": "folder_code", "note": "folder_note", "extent": "extent"}


def _first(entries: Sequence[Row], column: str) -> str | None:
    return next((entry[column] for entry in entries if entry[column]), None)


def _years(date: str | None) -> Row:
    first, last = years_in(date or "") or (None, None)
    return {"first_year": first, "last_year": last}


def _imposed(own: Sequence[Row], inherited: Visibility) -> Visibility:
    """A restriction on a row about the thing itself always holds, and passes to its contents."""
    return strictest(inherited, *(entry["restricts"] for entry in own))


def _visible(entries: Sequence[Row], imposed: Visibility) -> tuple[Row, list[Row]]:
    """Something is as visible as its most open entry, and only entries that open may describe it."""
    levels = [strictest(entry["visibility"], entry["restricts"], imposed) for entry in entries]
    visibility = min(levels, key=VISIBILITIES.index)
    usable = [entry for entry, level in zip(entries, levels, strict=True) if level == visibility]
    note = _first([entry for entry in usable if entry["restricts"] != "public"], "restricted")
    return {"visibility": visibility, "restriction": note, "file": usable[0]["file"]}, usable


def _description(entries: Sequence[Row]) -> Row:
    row = {name: _first(entries, column) for name, column in _OF_CONTAINER.items()}
    row["date"] = row["date"] or _first([entry for entry in entries if not is_document(entry)], "date")
    return row | _years(row["date"])


def _documents(entries: Sequence[Row], container: Row, key: Key, imposed: Visibility) -> Iterator[Row]:
    """Two files that list one document make one row. Two rows of one file are two documents."""
    same, seen = defaultdict[Key, list[Row]](list), Counter[Key]()
    for entry in filter(is_document, entries):
        name = entry["document"] or entry["document_file"]
        identity: Key = (name,) if name else tuple(entry[column] or "" for column in ("title", "date", "text"))
        seen[entry["file"], *identity] += 1
        same[*identity, str(seen[entry["file"], *identity])].append(entry)
    place = {name: container[name] for name in ("collection", "box", "folder", "box_id", "container_id")}
    for identity, listed in same.items():
        row, usable = _visible(listed, _imposed(listed, imposed))
        row |= {column: _first(usable, column) for column in _OF_DOCUMENT}
        people = [name.strip() for name in re.split(r"[;|]", row["people"] or "") if name.strip()]
        yield row | place | _years(row["date"]) | {"document_id": id_of((*key, *identity)), "people": people}


def _add_box(tables: Tables, key: Key, entries: list[Row]) -> None:
    folders = by_folder(entries)
    loose = folders.pop((), [])
    imposed = _imposed([entry for entry in loose if not is_document(entry)], "public")
    box, usable = _visible(entries, imposed)
    box |= {column: _first(usable, column) for column in _OF_BOX}
    box |= _description([entry for entry in usable if not (entry["folder"] or entry["folder_label"])])
    box |= {"level": "box", "box": box["box"] or box["barcode"], "folder": None}
    box["container_id"] = box["box_id"] = id_of(key)
    tables["documents"] += _documents(loose, box, key, imposed)
    labels: list[str] = []
    for name, inside in folders.items():
        inner = _imposed([entry for entry in inside if not is_document(entry)], imposed)
        standing, usable = _visible(inside, inner)
        folder: Row = box | standing | _description(usable) | {"level": "folder", "container_id": id_of(key + name)}
        folder |= {"folder": _first(usable, "folder"), "label": _first(usable, "folder_label")}
        folder |= {"series": _first(usable, "series"), "restriction": folder["restriction"] or box["restriction"]}
        if folder["label"] and (folder["visibility"] != "internal" or box["visibility"] == "internal"):
            labels.append(folder["label"])
        tables["containers"].append(folder)
        tables["documents"] += _documents(inside, folder, key + name, inner)
    # Like the label on its end, a box's label runs from its first folder to its last.
    box["label"] = " … ".join(dict.fromkeys(labels[:1] + labels[-1:])) or box["series"]
    tables["containers"].append(box)


def catalogue(entries: list[Row]) -> Tables:
    """The containers and documents of one collection."""
    for entry in entries:
        entry |= {kind: number_of(entry[kind], kind) for kind in ("box", "folder") if entry[kind]}
    entries, boxes = spread(entries), defaultdict(list)
    for key, entry in zip(box_keys(entries), entries, strict=True):
        boxes[key].append(entry)
    tables: Tables = {"containers": [], "documents": []}
    for key, inside in boxes.items():
        _add_box(tables, key, inside)
    return tables


def _derive(collections: list[str], snapshot: Snapshot) -> Parts:
    tables: Tables = {"containers": [], "documents": []}
    theirs = snapshot.read("entries", where=among("collection", collections))
    for collection in collections:
        entries = theirs.filter(pc.field("collection") == collection)
        for table, rows in catalogue(
            entries.sort_by([("file", "ascending"), ("line", "ascending")]).to_pylist()
        ).items():
            tables[table] += rows
    tables["edges"] = [edge for document in tables["documents"] for edge in edges_of(document)]
    return write_rows(snapshot.storage, tables)


def refresh_collections(draft: Draft, collections: Collection[str], cluster: Cluster) -> None:
    for table in ("containers", "documents", "edges"):
        draft.delete(table, among("collection", collections))
    for _, parts in cluster.each("Cataloguing collections", _derive, sorted(collections), 32, draft.snapshot()):
        draft.attach(parts)
