"""What staff have decided of access, over whatever the description says; and the collections that they have removed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.schema import BETWEEN_SERIES, strictest
from fonds.lake.snapshot import Row, Snapshot, among
from fonds.pipelines.catalogue.identity import plain
from fonds.pipelines.formats.shelfmarks import numbers_in
from fonds.pipelines.records import Problem

REMOVED = "removed"
SCOPE = ("collection", "series", "box", "folder")
_HIDES = pc.field("access") == "internal"
_WITHHOLDS = _HIDES | (pc.field("access") == "restricted")


def removed_collections(snapshot: Snapshot) -> set[str]:
    return snapshot.distinct("overrides", "collection", pc.field("access") == REMOVED)


def add_override(draft: Draft, scope: Row, access: str | None, note: str | None = None) -> None:
    """It replaces any of the same scope. With no `access`, the description decides again."""
    scope = dict.fromkeys(SCOPE) | scope
    rows = [row for row in draft.rows("overrides") if any(plain(row[name]) != plain(scope[name]) for name in SCOPE)]
    turn = 1 + max((row["turn"] for row in rows), default=0)
    new = scope | {"access": access, "note": note, "turn": turn, "file": "", "visibility": "internal"}
    draft.replace("overrides", rows + [new] * bool(access))


def covers(scope: Row, entry: Row) -> bool:
    """A folder is named by its number or its label."""
    series = plain(f"{entry['series']}{BETWEEN_SERIES}.").startswith(plain(f"{scope['series']}{BETWEEN_SERIES}"))
    boxes = {plain(scope["box"]), *map(plain, numbers_in(scope["box"] or ""))}
    folder = plain(scope["folder"]) in (plain(entry["folder"]), plain(entry.get("folder_label") or entry.get("label")))
    is_boxed = not scope["box"] or bool(boxes & {plain(entry["box"]), plain(entry["barcode"])})
    return (series or not scope["series"]) and is_boxed and (folder or not scope["folder"])


def apply_overrides(entries: list[Row], overrides: Sequence[Row]) -> None:
    """The latest that covers an entry counts. Opening lifts a restriction, and never shows what is internal."""
    latest = sorted(overrides, key=lambda row: -row["turn"])
    for entry in entries if latest else ():
        if override := next((row for row in latest if covers(row, entry)), None):
            if override["access"] == "public":
                entry["opened"] = True
            else:
                entry["restricts"] = strictest(entry["restricts"], override["access"])
                entry["restricted"] = override["note"] or "Restricted by the archive's staff"


def _collections_by_source(snapshot: Snapshot) -> dict[str, set[str]]:
    """For each description's path and each scan's hash."""
    found = defaultdict[str, set[str]](set)
    for table, source in (("entries", "file"), ("filings", "hash"), ("filings", "transcript")):
        for row in snapshot.distinct_rows(table, [source, "collection"], pc.field(source).is_valid()):
            found[row[source]].add(row["collection"])
    return found


def follow_renames(draft: Draft, earlier: Snapshot) -> None:
    """What staff have withheld stays so when a collection gets another name, or is merged into another."""
    if not draft.distinct("overrides", "collection", _WITHHOLDS):
        return
    before, after = map(_collections_by_source, (earlier, draft))
    old_names, new_names = (set[str]().union(*each.values()) for each in (before, after))
    renamed = {
        (old, new)
        for source in before.keys() & after.keys()
        for old in before[source] - after[source]
        for new in after[source] - before[source]
        if new not in old_names or old not in new_names
    }
    for old, new in sorted(renamed):
        theirs = (_WITHHOLDS & among("collection", [old])) | (_HIDES & among("collection", [new]))
        # The latest counts, so those that hide the most go last.
        for row in sorted(draft.rows("overrides", where=theirs), key=lambda r: (r["access"] == "internal", r["turn"])):
            add_override(draft, {name: row[name] for name in SCOPE} | {"collection": new}, row["access"], row["note"])


def keep_out(draft: Draft, files: Collection[str], *, restore: bool) -> Iterator[Problem]:
    """Drop what `files` say of removed collections, or else take those collections back."""
    if not (removed := removed_collections(draft)):
        return
    theirs = among("file", files) & among("collection", removed)
    found = {
        (r["file"], r["collection"])
        for table in ("entries", "filings")
        for r in draft.rows(table, ["file", "collection"], theirs)
    }
    for file, collection in sorted(found):
        if restore:
            add_override(draft, {"collection": collection}, None)
        else:
            yield Problem(
                file, "note", f"the collection {collection!r} was removed, so it is left out; --restore brings it back"
            )
    if found and not restore:
        draft.delete("entries", theirs)
