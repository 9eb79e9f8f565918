"""Which box an inventory's row means.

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


def _restarts(entries: Sequence[Row]) -> bool:
    """Whether box 1 of one series is another box than box 1 of the next. A box may just as well span two series."""
    boxes, folders = defaultdict[str, set[str]](set), defaultdict[Key, set[tuple[str, str]]](set)
    for entry in entries:
        if entry["series"] and entry["box"]:
            boxes[plain(entry["series"])].add(plain(entry["box"]))
            if entry["folder"] and entry["folder_label"]:
                folders[plain(entry["box"]), plain(entry["folder"])].add(
                    (plain(entry["series"]), plain(entry["folder_label"]))
                )
    if any(all(len(set(side)) > 1 for side in zip(*found, strict=True)) for found in folders.values()):
        return True  # one folder number, under two series, with two labels
    starts = [(min(found, key=natsort_key), len(found)) for found in boxes.values()]
    first = min((start for start, _ in starts), key=natsort_key, default=None)
    # Only the last of the series that share the first box can go on beyond it.
    return any(count > 1 for count in [count for start, count in starts if start == first][:-1])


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
