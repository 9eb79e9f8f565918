"""Which box and folder an inventory's row means.

A box is its barcode, or else its collection, kind and number, with its series where the numbering restarts.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from natsort import natsort_key, natsorted

from fonds.lake.schema import BETWEEN_SERIES
from fonds.lake.snapshot import Row
from fonds.paths import UNPLACED

Key = tuple[str, ...]
_natural = lru_cache(maxsize=4096)(natsort_key)  # box 2 comes before box 10


def id_of(key: Key) -> int:
    return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:8]) >> 1


def plain(text: str | None) -> str:
    return " ".join(text.casefold().split()) if text else ""


def top_series(entry: Row) -> str:
    return plain((entry["series"] or "").partition(BETWEEN_SERIES)[0])


def is_document(entry: Row) -> bool:
    return bool(entry.get("document") or entry.get("title") or entry.get("text") or entry.get("document_file"))


def by_folder(entries: Sequence[Row]) -> dict[Key, list[Row]]:
    """A box's entries by folder, with () for those in none. A label stands for the one folder that has it."""
    numbers = defaultdict[str, set[str]](set)
    folders = defaultdict[Key, list[Row]](list)
    for entry in entries:
        if entry["folder"] and entry["folder_label"]:
            numbers[plain(entry["folder_label"])].add(plain(entry["folder"]))
    for entry in entries:
        label = plain(entry["folder_label"])
        number = plain(entry["folder"]) or (next(iter(numbers[label])) if len(numbers[label]) == 1 else "")
        # In a finding aid, one title under two headings or with two dates is two folders.
        apart = (plain(entry["series"]), plain(entry["folder_date"])) if entry["numbering"] else ()
        number = "" if apart and not entry["folder"] else number
        folders[("folder", number) if number else ("label", label, *apart) if label else ()].append(entry)
    return dict(folders)


def _restarts(entries: Sequence[Row]) -> bool:
    """Whether box 1 of one series is another box than box 1 of the next. A box may just as well span two series."""
    held = defaultdict[str, dict[str, set[str]]](dict)  # each series' boxes, and their folders
    for entry in entries:
        if entry["series"] and entry["box"] not in (None, UNPLACED) and entry["audience"] != "staff":
            folders = held[top_series(entry)].setdefault(plain(entry["box"]), set())
            folders.update([plain(entry["folder"])] if entry["folder"] else [])
    order = natsorted({box for boxes in held.values() for box in boxes})
    starting = [boxes for boxes in held.values() if order[0] in boxes]
    if all(numbers := [boxes[order[0]] for boxes in starting]):
        # Within one box, two series would not both start at its first folder.
        return sum(min(set().union(*numbers), key=natsort_key) in each for each in numbers) > 1
    # Series that share the first box may each have some later one, but do not each fill a run of boxes from the start.
    runs = [len(boxes) > 1 and set(order[: len(boxes)]) == boxes.keys() for boxes in starting]
    return sum(runs) > 1 or (any(runs[:-1]) and len(starting[-1]) == 1 and not any(e["numbering"] for e in entries))


def _scopes(entries: Sequence[Row]) -> list[str]:
    """What each entry's box number is counted within, if that is less than the collection."""
    groups = defaultdict(list)
    by_file = defaultdict(list)
    is_divided = len({entry["numbering"] for entry in entries} - {None}) > 1
    for entry in entries:
        groups[owner := entry["numbering"] if is_divided else None].append(entry)
        by_file[owner, entry["file"]].append(entry)
    restarting = {owner for (owner, _), theirs in by_file.items() if _restarts(theirs)}
    if len(by_file) > len(groups):
        restarting |= {owner for owner, theirs in groups.items() if _restarts(theirs)}
    owners = (entry["numbering"] if is_divided else None for entry in entries)
    return [
        "" if entry["box"] == UNPLACED else f"{owner or ''} {top_series(entry) if owner in restarting else ''}".strip()
        for entry, owner in zip(entries, owners, strict=True)
    ]


def box_keys(entries: Sequence[Row]) -> list[Key]:
    """The box of each of a collection's entries."""
    scopes = _scopes(entries)
    scopes_of = defaultdict[str, set[str]](set)
    barcodes = defaultdict[Key, set[str]](set)
    for entry, scope in zip(entries, scopes, strict=True):
        if scope:
            scopes_of[plain(entry["box"])].add(scope)

    def numbered(entry: Row, scope: str) -> Key:
        known = scopes_of.get(box := plain(entry["box"]), ())
        return "box", entry["collection"], next(iter(known)) if len(known) == 1 else scope, box

    keys = [*map(numbered, entries, scopes)]
    for entry, key in zip(entries, keys, strict=True):
        if entry["barcode"] and entry["box"]:
            barcodes[key].add(entry["barcode"])
    # A barcode given on one of a box's rows holds for the others.
    known = {key: next(iter(codes)) for key, codes in barcodes.items() if len(codes) == 1}
    return [
        ("barcode", entry["collection"], barcode) if (barcode := entry["barcode"] or known.get(key)) else key
        for entry, key in zip(entries, keys, strict=True)
    ]


def in_shelf_order(containers: list[Row]) -> list[Row]:
    """By box and folder. Where two boxes have one number, the numbering restarts, and series come first."""
    boxes = [row for row in containers if row["level"] == "box"]
    numbers = Counter((box["collection"], box["box"]) for box in boxes)
    restarting = {collection for (collection, _), count in numbers.items() if count > 1}
    place = {
        box["box_id"]: (
            box["collection"],
            _natural((box["series"] or "") * (box["collection"] in restarting)),
            _natural(box["box"]),
            box["box_id"],
        )
        for box in boxes
    }
    return sorted(
        containers,
        key=lambda c: (place[c["box_id"]], _natural(c["folder"] or ""), c["label"] or "", c["container_id"]),
    )
