"""Put a collection's scanned documents among its entries, each as closed as whatever it may be part of."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from fonds.lake.schema import BETWEEN_FILES, RELEASED, VISIBILITIES, Visibility, for_audience, strictest
from fonds.lake.snapshot import Row, Snapshot, among
from fonds.paths import UNPLACED
from fonds.pipelines.catalogue.identity import is_document, plain, top_series
from fonds.pipelines.formats.shelfmarks import numbers_in

_DOUBT = "It may be among records that are withheld"


def scans_of(snapshot: Snapshot, collection: str) -> list[Row]:
    """Its filings, each with its text and its numbers of pages and of page images."""
    filings = snapshot.rows("filings", where=among("collection", [collection]))
    texts = defaultdict[str | None, dict[int, str]](dict)
    hashes = {row[column] for row in filings for column in ("hash", "transcript")} - {None}
    for page in snapshot.rows("pages", ["hash", "page", "text"], among("hash", hashes)) if hashes else ():
        texts[page["hash"]][page["page"]] = page["text"] or ""
    for row in filings:
        own, transcribed = texts[row["hash"]], texts[row["transcript"]]
        pages = {number: transcribed.get(number) or own.get(number) for number in sorted(own | transcribed)}
        row |= {"text": "\n\n".join(filter(None, pages.values())), "pages": len(pages), "scanned_pages": len(own)}
    return filings


def _with_scans(entry: Row, scans: list[Row]) -> None:
    entry["text"] = entry["text"] or "\n\n".join(filter(None, (scan["text"] for scan in scans))) or None
    entry["pages"] = entry["pages"] or sum(scan["pages"] for scan in scans)
    entry["scans"] = [scan["file"] for scan in scans]
    entry["scanned_pages"] = sum(s["scanned_pages"] for s in scans)
    entry["restricts"] = strictest(entry["restricts"], *(scan["visibility"] for scan in scans))


def _unpadded(text: str | None) -> str:
    """`Box 003` on disk is box 3."""
    return plain(text).lstrip("0")


def _closure(described: Iterable[Row]) -> Row:
    """Any part that is closed closes a scan. A file that is withheld as a whole does only if no other describes it."""
    described = [entry for entry in described if entry["audience"] != "staff"]
    levels: list[Visibility] = [for_audience(entry["restricts"], entry["audience"]) for entry in described]
    level = strictest(*levels, min((e["visibility"] for e in described), key=VISIBILITIES.index, default="public"))
    notes = {e["restricted"] for e in described if e["restricts"] == "restricted" and e["visibility"] == "public"}
    is_sure = len(notes) == 1 and "public" not in levels
    return {"audience": level, "restricted": None if level == "public" else notes.pop() if is_sure else _DOUBT}


def with_scans(entries: list[Row], scans: Sequence[Row]) -> list[Row]:
    listed = defaultdict[str, list[Row]](list)
    boxes = defaultdict[str, list[Row]](list)
    added = []
    for scan in scans:
        listed[scan["listed_as"]].append(scan)
    for entry in entries if scans else ():
        if named := [
            scan for name in (entry["document_file"] or "").split(BETWEEN_FILES) for scan in listed.get(name, ())
        ]:
            _with_scans(entry, named)
        boxes[_unpadded(entry["box"])].append(entry)

    @cache
    def placed(path: str, box: str, folder: str | None, label: str | None) -> Row:
        theirs = entries if box == UNPLACED else boxes.get(_unpadded(box), [])
        names = [plain(name) for name in path.split("/") if len(name) > 3]
        series = {
            name
            for name in set(map(top_series, theirs))
            if any(name == n or name.startswith((f"{n}:", f"{n}.", f"{n} ")) for n in names)
        }
        theirs = [entry for entry in theirs if not series or top_series(entry) in series]
        inside = [
            e
            for e in theirs
            if (
                _unpadded(folder) in map(_unpadded, numbers_in(e["folder"] or "-"))
                if folder
                else label and plain(label) == plain(e["folder_label"])
            )
        ]
        place: Row = {"box": box, "folder": folder, "folder_label": label}
        if theirs and box != UNPLACED:
            for column in (
                "box",
                "numbering",
                "barcode",
                *("folder", "folder_label", "folder_date", "series") * bool(inside),
            ):
                if len(values := {entry[column] for entry in inside or theirs} - {None}) == 1:
                    place[column] = values.pop()
            if (
                not place.get("series")
                and len(tops := {(e["series"] or "").partition(" > ")[0] for e in inside or theirs} - {""}) == 1
            ):
                place["series"] = tops.pop()
        own = [entry for entry in inside if not is_document(entry)] or [e for e in theirs if not is_document(e)]
        return place | _closure(own)

    for scan in listed.get(None, ()):  # type: ignore[call-overload]
        path, name = posixpath.split(scan["file"])
        entry = dict.fromkeys(RELEASED["entries"].names) | {"restricts": "public", "line": 0}
        entry |= {column: scan[column] for column in ("file", "collection", "kind")}
        entry |= placed(path, scan["box"], scan["folder"], scan["folder_label"])
        entry |= {"document": posixpath.splitext(name)[0], "document_file": scan["file"], "is_scan": True}
        _with_scans(entry, [scan])
        added.append(entry | {"visibility": for_audience(scan["visibility"], entry["audience"]), "restricts": "public"})
    return entries + added
