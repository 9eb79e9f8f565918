"""Derive a collection's containers, documents and graph edges from all the entries that describe it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import Any

import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.parts import Parts, write_rows
from fonds.lake.schema import BETWEEN_SERIES, CALL_SLIP, VISIBILITIES, Visibility, strictest
from fonds.lake.snapshot import Row, Snapshot, among
from fonds.models.years import years_in
from fonds.pipelines.catalogue.edges import edges_of
from fonds.pipelines.catalogue.identity import Key, box_keys, by_folder, id_of, in_shelf_order, is_document
from fonds.pipelines.catalogue.overrides import apply_overrides, removed_collections
from fonds.pipelines.catalogue.restrictions import spread
from fonds.pipelines.catalogue.scan_entries import scans_of, with_scans
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.formats.access import NO, YES

Tables = dict[str, list[Row]]
_OF_BOX = ("repository", "collection", "box", "kind", "location", "barcode", *CALL_SLIP)
_OF_DOCUMENT = (
    "document",
    "title",
    "date",
    "people",
    "pages",
    "text",
    "document_file",
    "url",
    "scans",
    "scanned_pages",
)
_OF_CONTAINER = {"date": "folder_date", "code": "folder_code", "extent": "extent"}


def _first(entries: Sequence[Row], column: str) -> Any:
    for entry in entries:
        if value := entry.get(column):
            return value
    return None


def _years(date: str | None) -> Row:
    first, last = years_in(date or "") or (None, None)
    return {"first_year": first, "last_year": last}


def _imposed(own: Sequence[Row], inherited: Visibility) -> Visibility:
    """A restriction on a row about the thing itself always holds, and passes to its contents."""
    return strictest(inherited, *(entry["restricts"] for entry in own))


def _level(entry: Row, imposed: Visibility) -> Visibility:
    if entry["visibility"] == entry["restricts"] == imposed:
        return imposed
    level = strictest(entry["visibility"], entry["restricts"], imposed)
    return "public" if level == "restricted" and entry.get("opened") else level


def _visible(entries: Sequence[Row], imposed: Visibility) -> tuple[Row, list[Row]]:
    """Something is as visible as its most open entry, and only entries that open may describe it."""
    levels = [_level(entry, imposed) for entry in entries]
    visibility = min(levels, key=VISIBILITIES.index)
    usable = [entry for entry, level in zip(entries, levels, strict=True) if level == visibility]
    closing = [entry for entry in usable if entry["restricts"] != "public" or entry.get("is_scan")]
    note = None if visibility == "public" else _first(closing, "restricted")
    note = "Restricted" if note and note.lower() in YES else note
    return {"visibility": visibility, "restriction": note, "file": usable[0]["file"]}, usable


def _access_note(entries: Sequence[Row]) -> str | None:
    note = _first(entries, "restricted")
    return note if note and note.lower() not in YES | NO else None


def _description(entries: Sequence[Row]) -> Row:
    """Where several parts of a finding aid share a folder, it has the label of the first and the others as items."""
    own = [entry for entry in entries if not is_document(entry)]
    row = {name: _first(entries, column) for name, column in _OF_CONTAINER.items()}
    row["date"] = row["date"] or _first(own, "date")
    row["label"] = _first(entries, "folder_label")
    row |= {"pages": _first(own, "pages"), "url": _first(own, "url"), "access_note": _access_note(own)}
    parts = list(
        dict.fromkeys((e["folder_label"], e["folder_note"]) for e in entries if e["folder_label"] or e["folder_note"])
    )
    row["note"] = next((note for label, note in parts if note and label in (None, row["label"])), None)
    others = (
        ". ".join(filter(None, part))
        for part in parts
        if part[0] not in (None, row["label"]) or part[1] not in (None, row["note"])
    )
    row["items"] = [*others] or None
    dates = {entry["folder_date"] for entry in entries if entry["folder_date"]} if row["items"] else ()
    return row | _years(" ; ".join(dates) if len(dates) > 1 else row["date"])


def _shared_series(entries: Sequence[Row]) -> str | None:
    """As much of the first one's path as the others of its series have too."""
    paths = [
        name.split(BETWEEN_SERIES) for name in dict.fromkeys(entry["series"] for entry in entries if entry["series"])
    ]
    steps = zip(*(path for path in paths if path[0] == paths[0][0]), strict=False)
    return BETWEEN_SERIES.join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, steps)) or None


def _documents(entries: Sequence[Row], container: Row, key: Key, imposed: Visibility) -> Iterator[Row]:
    """Two files that list one document make one row. Two rows of one file are two documents."""
    if not any(map(is_document, entries)):
        return
    same = defaultdict[Key, list[Row]](list)
    seen = Counter[Key]()
    for entry in filter(is_document, entries):
        name = entry["document_file"] if entry.get("is_scan") else entry["document"] or entry["document_file"]
        identity: Key = (name,) if name else tuple(entry[column] or "" for column in ("title", "date", "text"))
        seen[entry["file"], *identity] += 1
        same[*identity, str(seen[entry["file"], *identity])].append(entry)
    place = {name: container[name] for name in ("collection", "box", "folder", "box_id", "container_id")}
    unpublished = [e for e in entries if e["audience"] == "internal" and e["folder_label"] and not is_document(e)]
    unpublished = list({entry["file"]: entry for entry in unpublished}.values())
    for identity, listed in same.items():
        # What one file marks as not for the public closes the documents that another file lists in it.
        others = (e["audience"] for e in unpublished if all(e["file"] != entry["file"] for entry in listed))
        row, usable = _visible(listed, _imposed(listed, strictest(imposed, *others)))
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
    box |= {"level": "box", "box": box["box"] or box["barcode"], "folder": None, "series": _shared_series(usable)}
    box["kind"] = box["kind"] or "box"
    box["access_note"] = box["access_note"] or _access_note(usable[:1])
    box["container_id"] = box["box_id"] = id_of(key)
    tables["documents"] += _documents(loose, box, key, imposed)
    labels, years = list[str](), set[int]()
    for name, inside in folders.items():
        inner = _imposed([entry for entry in inside if not is_document(entry)], imposed)
        standing, usable = _visible(inside, inner)
        folder: Row = box | standing | _description(usable) | {"level": "folder", "container_id": id_of(key + name)}
        folder |= {"folder": _first(usable, "folder"), "naid": _first(usable, "folder_naid") or box["naid"]}
        folder |= {"series": _first(usable, "series"), "restriction": folder["restriction"] or box["restriction"]}
        if folder["visibility"] != "internal" or box["visibility"] == "internal":
            labels += filter(None, [folder["label"]])
            years.update(filter(None, (folder["first_year"], folder["last_year"])))
        tables["containers"].append(folder)
        tables["documents"] += _documents(inside, folder, key + name, inner)
    # Like the label on its end, a box's label runs from its first folder to its last.
    box["label"] = " … ".join(dict.fromkeys(labels[:1] + labels[-1:])) or box["series"]
    if years and not box["date"]:
        box["date"] = "-".join(map(str, sorted({min(years), max(years)})))
    tables["containers"].append(box)


def catalogue(entries: list[Row], scans: Sequence[Row] = (), overrides: Sequence[Row] = ()) -> Tables:
    """The containers and documents of one collection."""
    entries = spread(with_scans(entries, scans))
    boxes = defaultdict(list)
    apply_overrides(entries, overrides)
    for key, entry in zip(box_keys(entries), entries, strict=True):
        boxes[key].append(entry)
    tables: Tables = {"containers": [], "documents": []}
    for key, inside in boxes.items():
        _add_box(tables, key, inside)
    tables["containers"] = in_shelf_order(tables["containers"])
    for position, container in enumerate(tables["containers"], 1):
        container["position"] = position
    return tables


def _derive(collections: list[str], snapshot: Snapshot) -> Parts:
    tables: Tables = {"containers": [], "documents": []}
    theirs = snapshot.read("entries", where=among("collection", collections))
    overrides = snapshot.rows("overrides")
    filed = snapshot.distinct("filings", "collection")
    for collection in sorted(set(collections) - removed_collections(snapshot)):
        entries = theirs.filter(pc.field("collection") == collection).sort_by(
            [("file", "ascending"), ("line", "ascending")]
        )
        scans = scans_of(snapshot, collection) if collection in filed else []
        own = [override for override in overrides if override["collection"] == collection]
        for table, rows in catalogue(entries.to_pylist(), scans, own).items():
            tables[table] += rows
    tables["edges"] = [edge for document in tables["documents"] for edge in edges_of(document)]
    return write_rows(snapshot.storage, tables)


def refresh_collections(draft: Draft, collections: Collection[str], cluster: Cluster) -> None:
    for table in ("containers", "documents", "edges"):
        draft.delete(table, among("collection", collections))
    for _, parts in cluster.each("Cataloguing collections", _derive, sorted(collections), 32, draft.snapshot()):
        draft.attach(parts)
