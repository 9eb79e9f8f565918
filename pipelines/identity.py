"""Which box and folder an inventory's row means.

A box is its barcode, or else its collection, kind and number, with its series where the numbering restarts.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence

from natsort import natsort_key

from fonds.lake.snapshot import Row

Key = tuple[str, ...]


def id_of(key: Key) -> int:
    return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:8]) >> 1


def plain(text: str | None) -> str:
    return " ".join((text or "").casefold().split())


def number_of(text: str, kind: str) -> str:
    """`Box 134` is 134. `Reel 1` stays as it is, which keeps it apart from box 1."""
    return re.sub(
        rf"^{kind}(?:\s+|\s*(?:no\.|#)\s*)(?:no\.\s*|#\s*)?(?=\S)|^{kind}(?=\d)", "", text, flags=re.IGNORECASE
    )


def is_document(entry: Row) -> bool:
    return any(entry[column] for column in ("document", "title", "text", "document_file"))


def by_folder(entries: Sequence[Row]) -> dict[Key, list[Row]]:
    """A box's entries by folder, with () for those in none. A label stands for the one folder that has it."""
    numbers, folders = defaultdict[str, set[str]](set), defaultdict[Key, list[Row]](list)
    for entry in entries:
        if entry["folder"] and entry["folder_label"]:
            numbers[plain(entry["folder_label"])].add(plain(entry["folder"]))
    for entry in entries:
        label = plain(entry["folder_label"])
        number = plain(entry["folder"]) or (next(iter(numbers[label])) if len(numbers[label]) == 1 else "")
        folders[("folder", number) if number else ("label", label) if label else ()].append(entry)
    return dict(folders)


def _restarts(entries: Sequence[Row]) -> bool:
    """Whether box 1 of one series is another box than box 1 of the next. A box may just as well span two series."""
    held = defaultdict[str, dict[str, set[str]]](dict)  # each series' boxes, and their folders
    for entry in entries:
        if entry["series"] and entry["box"]:
            folders = held[plain(entry["series"])].setdefault(plain(entry["box"]), set())
            folders.update([plain(entry["folder"])] if entry["folder"] else [])
    first = min((box for boxes in held.values() for box in boxes), key=natsort_key, default="")
    starting = [boxes for boxes in held.values() if first in boxes]
    going_on, numbers = [len(boxes) > 1 for boxes in starting], [boxes[first] for boxes in starting]
    if sum(going_on) > 1:
        return True
    if all(numbers):  # within one box, folder numbers would not repeat
        return sum(map(len, numbers)) > len(set().union(*numbers))
    return any(going_on[:-1])  # as the list runs, only the last series in a box can go on beyond it


def box_keys(entries: Sequence[Row]) -> list[Key]:
    """The box of each of a collection's entries."""
    by_file = defaultdict(list)
    for entry in entries:
        by_file[entry["file"]].append(entry)
    restarts = any(map(_restarts, by_file.values())) or _restarts(entries)
    series_of, barcodes = defaultdict[str, set[str]](set), defaultdict[Key, set[str]](set)
    for entry in entries if restarts else ():
        series_of[plain(entry["box"])] |= {plain(entry["series"])} - {""}

    def numbered(entry: Row) -> Key:
        box = plain(entry["box"])
        series = next(iter(series_of[box])) if len(series_of[box]) == 1 else plain(entry["series"]) * restarts
        return "box", entry["collection"], series, box

    keys = [numbered(entry) for entry in entries]
    for entry, key in zip(entries, keys, strict=True):
        if entry["barcode"] and entry["box"]:
            barcodes[key].add(entry["barcode"])
    # A barcode given on one of a box's rows holds for the others.
    known = {key: next(iter(codes)) for key, codes in barcodes.items() if len(codes) == 1}
    return [
        ("barcode", entry["collection"], barcode) if (barcode := entry["barcode"] or known.get(key)) else key
        for entry, key in zip(entries, keys, strict=True)
    ]
