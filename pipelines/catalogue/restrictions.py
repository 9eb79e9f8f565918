"""Carry each restriction to everything that it could mean. Where that is in doubt, more is withheld, never less."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from fonds.lake.schema import BETWEEN_SERIES, strictest
from fonds.lake.snapshot import Row
from fonds.pipelines.catalogue.identity import is_document, plain
from fonds.pipelines.formats.shelfmarks import numbers_in

_BOX = ("series", "box", "barcode", "numbering")
_FOLDER = (*_BOX, "folder", "folder_label", "folder_date")
_OWN = ("file", "line", "visibility", "collection", "restricted", "restricts", "audience")
_MARKS = (*_OWN, *_BOX, "folder", "kind")
Index = dict[tuple[str, ...], list[Row]]


def _numbers(text: str | None) -> set[str]:
    """`1-3; 7` is a name of its own, and also 1, 2, 3 and 7."""
    return {plain(text), *map(plain, numbers_in(text))} if text else set()


def _is_under(rule: Row, entry: Row) -> bool:
    """Whether one's series is the other's, or part of it."""
    one, other = (plain(row["series"] + BETWEEN_SERIES) for row in (rule, entry))
    return one.startswith(other) or other.startswith(one)


def _could_mean(rule: Row, entry: Row) -> bool:
    """Whether nothing that both rows give of their boxes tells them apart."""
    if rule["barcode"] and entry["barcode"]:
        return bool(rule["barcode"] == entry["barcode"])
    if rule["numbering"] and entry["numbering"] and rule["numbering"] != entry["numbering"]:
        return False
    return not (rule["series"] and entry["series"]) or _is_under(rule, entry)


def _keys(row: Row, boxes: Iterable[str], folders: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """Where a row is looked up: by its box, and within that by its folder's number and label."""
    for box in [*boxes, *filter(None, [row["barcode"] and f"barcode {row['barcode']}"])]:
        yield (box,)
        yield from ((box, "folder", folder) for folder in folders)
        yield from [(box, "label", plain(row["folder_label"]))] if row["folder_label"] else ()


def _containers_meant(rule: Row, entries: list[Row], index: Index) -> Iterator[Row]:
    if not (rule["box"] or rule["barcode"]):
        yield from (e for e in entries if _could_mean(rule, e) and (e["series"] or not rule["series"]))
        return
    is_folder = bool(rule["folder"] or rule["folder_label"])
    for key in _keys(rule, _numbers(rule["box"]), _numbers(rule["folder"])):
        for entry in index.get(key, ()) if (len(key) > 1) == is_folder else ():
            is_told_apart = "label" in key[1:2] and rule["folder"] and entry["folder"]
            if _could_mean(rule, entry) and not is_told_apart:
                yield entry


def _same_documents(rule: Row, index: Index) -> Iterator[Row]:
    yield from index.get(("", "file", rule["document_file"]), ())
    for entry in index.get(("", "document", rule["document"]), ()):
        is_elsewhere = any(rule[c] and entry[c] and plain(rule[c]) != plain(entry[c]) for c in ("box", "folder"))
        if _could_mean(rule, entry) and not is_elsewhere:
            yield entry


def _indexed(entries: list[Row]) -> Index:
    index: Index = defaultdict(list)
    for entry in entries:
        keys = [*_keys(entry, filter(None, [plain(entry["box"])]), _numbers(entry["folder"]))]
        keys += [("", name, entry[c]) for name, c in (("file", "document_file"), ("document", "document")) if entry[c]]
        for key in keys:
            index[key].append(entry)
    return index


def spread(entries: list[Row]) -> list[Row]:
    """A collection's entries, with a restricting row for each container that a restriction could mean."""
    placed = [entry for entry in entries if entry["box"] or entry["barcode"]]
    rules = [entry for entry in entries if entry["restricts"] != "public"]
    index = _indexed(placed) if rules else {}
    added = []
    replaced = set()
    done = dict[tuple[object, ...], bool]()
    for rule in rules:
        if is_document(rule):
            for entry in _same_documents(rule, index):
                entry["restricts"] = strictest(entry["restricts"], rule["restricts"])
                entry["restricted"] = rule["restricted"] or entry["restricted"]
            continue
        columns = _FOLDER if rule["folder"] or rule["folder_label"] else _BOX
        if (same := (rule["restricts"], *(rule[column] for column in columns))) not in done:
            others = (entry for entry in _containers_meant(rule, placed, index) if entry is not rule)
            targets = dict.fromkeys(tuple(entry[column] for column in columns) for entry in others)
            bare = dict.fromkeys(rule) | {column: rule[column] for column in _OWN} | {"is_spread": True}
            added += [bare | dict(zip(columns, target, strict=True)) for target in targets]
            done[same] = bool(targets)
        if done[same] and not any(value for column, value in rule.items() if column not in _MARKS):
            replaced.add(id(rule))  # it only pointed at them, and is no container itself
    return [entry for entry in placed if id(entry) not in replaced] + added
