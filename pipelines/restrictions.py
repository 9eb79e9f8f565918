"""Carry each restriction to everything that it could mean. Where that is in doubt, more is withheld, never less."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fonds.lake.schema import Visibility, strictest
from fonds.lake.snapshot import Row
from fonds.pipelines.identity import is_document, plain

_OPEN = re.compile(r"no?|false|0|-|none|open|public|(un|not )restricted|no restrictions?|open (for|to) research")
_BOX = ("series", "box", "barcode")
_FOLDER = (*_BOX, "folder", "folder_label")
_OWN = ("file", "line", "visibility", "collection", "restricted", "restricts")
_LONGEST_RANGE = 10_000


def restricts(note: str) -> Visibility:
    """Anything that does not plainly say "open" restricts."""
    text = note.lower().rstrip(".")
    return "public" if _OPEN.fullmatch(text or "no") else "internal" if "internal" in text else "restricted"


def _numbers(text: str) -> Iterator[str]:
    """`1-3; 7` is a name of its own, and also 1, 2, 3 and 7."""
    yield plain(text)
    if re.fullmatch(r"[\d\s,;–-]+", text):
        for first, last in re.findall(r"(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?", text):
            yield from map(str, range(int(first), int(last or first) + 1)[:_LONGEST_RANGE])


def _could_mean(rule: Row, entry: Row) -> bool:
    """Whether nothing that both rows give tells them apart."""
    if rule["barcode"] and entry["barcode"]:
        if rule["barcode"] != entry["barcode"]:
            return False
    elif rule["series"] and entry["series"] and plain(rule["series"]) != plain(entry["series"]):
        return False
    if rule["folder"] and entry["folder"]:
        return plain(entry["folder"]) in _numbers(rule["folder"])
    if rule["folder"] or rule["folder_label"]:
        return is_document(rule) or (
            bool(rule["folder_label"]) and plain(rule["folder_label"]) == plain(entry["folder_label"])
        )
    return True


def _candidates(rule: Row, entries: list[Row], index: dict[tuple[str, str], list[Row]]) -> list[Row]:
    if is_document(rule):
        keys = [(column, rule[column]) for column in ("document", "document_file") if rule[column]]
        return [entry for key in keys for entry in index[key] if key[0] != "document" or _same_box(rule, entry)]
    if not (rule["box"] or rule["barcode"]):
        return [entry for entry in entries if not rule["series"] or plain(entry["series"]) == plain(rule["series"])]
    keys = [("barcode", rule["barcode"]), *(("box", number) for number in set(_numbers(rule["box"] or "")))]
    return [entry for key in keys for entry in index.get(key, ()) if _could_mean(rule, entry)]


def _same_box(rule: Row, entry: Row) -> bool:
    return not (rule["box"] and entry["box"]) or (
        plain(rule["box"]) == plain(entry["box"]) and _could_mean(rule, entry)
    )


def spread(entries: list[Row]) -> list[Row]:
    """A collection's entries, with a restricting row for each container that a restriction could mean."""
    index = defaultdict[tuple[str, str], list[Row]](list)
    placed = [entry for entry in entries if entry["box"] or entry["barcode"]]
    for entry in placed:
        for column in ("box", "barcode", "document", "document_file"):
            if entry[column]:
                index[column, plain(entry[column]) if column == "box" else entry[column]].append(entry)
    added, replaced = [], set()
    for rule in [entry for entry in entries if entry["restricts"] != "public"]:
        others = [entry for entry in _candidates(rule, placed, index) if entry is not rule]
        if is_document(rule):
            for entry in others:
                entry |= {
                    "restricts": strictest(entry["restricts"], rule["restricts"]),
                    "restricted": rule["restricted"],
                }
            continue
        columns = _FOLDER if rule["folder"] or rule["folder_label"] else _BOX
        targets = dict.fromkeys(tuple(entry[column] for column in columns) for entry in others)
        bare = dict.fromkeys(rule) | {column: rule[column] for column in _OWN}
        added += [bare | dict(zip(columns, target, strict=True)) for target in targets]
        if targets and not any(value for column, value in rule.items() if column not in (*_OWN, *_BOX, "folder")):
            replaced.add(id(rule))  # it only pointed at them, and is no container itself
    return [entry for entry in placed if id(entry) not in replaced] + added
