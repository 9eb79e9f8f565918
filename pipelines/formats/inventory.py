"""Inventories in CSV: one row for a container, a document, or the heading of a scanned sheet."""

import posixpath
import re
import unicodedata
from dataclasses import dataclass
from itertools import islice

from fonds.errors import BadInputError
from fonds.lake.schema import HEADING_FIELDS, INVENTORY_COLUMNS, Visibility
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage
from fonds.models.boxes.terms import years_in
from fonds.pipelines.formats.base import Format
from fonds.pipelines.formats.tabular import heading_key, read_delimited
from fonds.pipelines.records import Contents, Problem, Source, UnreadableError

VERSION = 1
MAX_ROWS = 5_000_000
_COLUMN_OF = {heading_key(column): column for column in (*INVENTORY_COLUMNS, *HEADING_FIELDS)}
_COLUMN_OF |= {f"{column}{number}": column for column in ("box", "folder") for number in ("no", "number")}
_COLUMN_OF |= {"foldertitle": "folder_label", "restriction": "restricted", "restrictions": "restricted"}
_OPEN = re.compile(
    r"no?|false|0|-|none|open|public|unrestricted|not restricted|no restrictions?|open (for|to) research"
)
_NUMBERED = ("box", "folder", "barcode", "document")


def _restricts(note: str) -> Visibility:
    """Anything that does not plainly say "open" restricts."""
    plain = note.lower().rstrip(".")
    return "public" if _OPEN.fullmatch(plain or "no") else "internal" if "internal" in plain else "restricted"


def _beside(inventory: str, file: str) -> str:
    """A relative path starts at the inventory's folder."""
    if "://" in file or posixpath.isabs(file := file.replace("\\", "/")):
        return file
    scheme, mark, path = inventory.rpartition("://")
    return scheme + mark + posixpath.normpath(posixpath.join(posixpath.dirname(path), file))


def _pages(text: str) -> int | None:
    count = re.fullmatch(r"(\d{1,3}(?:[,.\s]\d{3}){1,2}|\d{1,9})(?:[.,]0{1,2})?\s*(?:pp?\.?|pages?)?", text.lower())
    return int(re.sub(r"\D", "", count[1])) if count else None


def _entry(values: dict[str, str], source: Source, notes: list[str]) -> Row:
    for column in values.keys() & _NUMBERED:
        values[column] = unicodedata.normalize("NFKC", values[column])
        if re.fullmatch(r"\d[.,]\d+E\+\d+", values[column]):
            raise BadInputError(f"a spreadsheet has rounded the {column} to {values[column]}; save that column as text")
        if re.fullmatch(r"\d+\.0", values[column]):
            values[column] = values[column].removesuffix(".0")
    if "box" not in values and "barcode" not in values:
        raise BadInputError("it names no box or barcode; write the box on every row")
    entry: Row = values | {
        "restricts": _restricts(values.get("restricted", "")),
        "pages": _pages(values.get("pages", "")),
    }
    if entry["pages"] is None and "pages" in values:
        notes.append(f"pages {values['pages']!r} is not a count, so it is left unknown")
    for column in ("date", "folder_date"):
        if re.search(r"[1-9]", values.get(column, "")) and not years_in(values[column]):
            notes.append(f"{column} {values[column]!r} has no four-digit year, so it gives the ranking no hint")
    if "file" in values:
        entry["document_file"] = _beside(source.file, entry.pop("file"))
    return {"collection": source.collection} | entry


@dataclass(frozen=True)
class InventoryStep:
    recipe: str = f"inventory {VERSION}"

    def read(self, data: bytes, source: Source, storage: Storage) -> Contents:
        table = read_delimited(data, _COLUMN_OF.get, "box, folder, folder_label, title, … (see docs/inventories.md)")
        entries, corrections, problems, noted = [], [], [], dict[str, list[tuple[int, str]]]()
        for line in islice(table.lines, MAX_ROWS):
            values, notes = line.values, list[str]()
            try:
                if line.fault:
                    raise BadInputError(line.fault)
                fields = [field for field in HEADING_FIELDS if field in values] if "file" in values else []
                for field in fields:
                    corrections.append(
                        {"scan_file": _beside(source.file, values["file"]), "field": field, "value": values[field]}
                    )
                if not fields or "box" in values:
                    entries.append(_entry(values, source, notes) | {"line": line.number})
            except BadInputError as error:
                problems.append(Problem(source.file, "rejected", str(error), f"line {line.number}"))
            for note in notes:
                noted.setdefault(note.split()[0], []).append((line.number, note))
        if next(table.lines, None):
            raise UnreadableError(f"it has more than {MAX_ROWS:,} rows; split it")
        if not entries and not corrections:
            cause, place = (problems[0].cause, problems[0].place) if problems else ("it has a header and no rows", None)
            raise UnreadableError(
                cause + f" (and no better in {len(problems) - 1:,} more rows)" * (len(problems) > 1), place
            )
        spellings: dict[str, str] = {}
        for entry in entries:  # "Papers" and "PAPERS." are one collection
            entry["collection"] = spellings.setdefault(entry["collection"].casefold().rstrip("."), entry["collection"])
        for (number, note), *more in noted.values():
            problems.append(
                Problem(source.file, "note", note + f" ({len(more):,} more like it)" * bool(more), f"line {number}")
            )
        if table.unknown:
            problems.append(Problem(source.file, "note", f"these columns are not searched: {', '.join(table.unknown)}"))
        return Contents({"entries": entries, "corrections": corrections}, problems)


INVENTORIES = Format(
    name="inventory",
    doing="Reading inventories",
    portable=False,
    suffixes=(".csv", ".tsv"),
    tables=("entries", "corrections"),
    max_bytes=2**30,
    batch=4,
    prepare=lambda form, settings, draft: InventoryStep(),
)
