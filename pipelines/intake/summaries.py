"""Say in a line what a dry run took each file for, and where it would go."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from fonds.lake.snapshot import Snapshot
from fonds.paths import folder_of

_MOST_NAMED = 3


def _amounts(counts: Counter[str]) -> str:
    plurals = {"box": "boxes", "folder": "folders", "document": "documents"}
    return ", ".join(
        f"{count:,} {name if count == 1 else plurals.get(name, name)}" for name, count in counts.items() if count
    )


def _descriptions(draft: Snapshot) -> Iterator[tuple[str, str]]:
    collections = defaultdict[str, set[str]](set)
    for row in draft.distinct_rows("entries", ["file", "collection"]):
        collections[row["file"]].add(row["collection"])
    counts = defaultdict[str, Counter[str]](lambda: Counter({"box": 0, "folder": 0, "document": 0}))
    for table, kind in (("containers", ["level"]), ("documents", [])):
        keys = ["file", "visibility", *kind]
        for row in draft.read(table, keys).group_by(keys).aggregate([([], "count_all")]).to_pylist():
            counts[row["file"]][row.get("level", "document")] += row["count_all"]
            if row["visibility"] != "public":
                counts[row["file"]][f"of them {row['visibility']}"] += row["count_all"]
    for file, names in collections.items():
        named = "; ".join(sorted(names)) if len(names) <= _MOST_NAMED else f"{len(names):,} collections"
        yield file, f"describes {named}: {_amounts(counts[file]) or 'nothing that another file does not'}"


def _documents(draft: Snapshot) -> Iterator[tuple[str, str]]:
    for row in draft.rows("documents", ["scans", "collection", "box", "folder", "visibility"]):
        parts = (row["collection"], f"box {row['box']}", row["folder"] and f"folder {row['folder']}")
        for file in row["scans"] or ():
            yield file, f"a {row['visibility']} document in {', '.join(filter(None, parts))}"


def summaries_of(draft: Snapshot, sheets: dict[str, int]) -> dict[str, str]:
    """`sheets` has the number of pages in each file of handwritten sheets."""
    found = dict.fromkeys(draft.distinct("pages", "file"), "a transcript")  # unless it turns out to be a document
    found |= dict.fromkeys(draft.distinct("totals", "file"), "a table of totals")
    for file, pages in sheets.items():
        found[file] = f"{'a sheet' if pages == 1 else f'{pages:,} pages of sheets'} of the reel {folder_of(file)}"
    return found | dict(_descriptions(draft)) | dict(_documents(draft))
