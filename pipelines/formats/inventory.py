"""Inventories in CSV: one row for a container, a document, or the heading of a scanned sheet."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from fonds.errors import BadInputError
from fonds.lake.schema import HEADING_FIELDS, INVENTORY_COLUMNS
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage
from fonds.models.years import years_in
from fonds.pipelines.formats.base import Format
from fonds.pipelines.formats.tabular import Line, heading_key, read_delimited
from fonds.pipelines.records import Contents, Problem, Source, UnreadableError
from fonds.pipelines.restrictions import restricts

VERSION = 1
MAX_ROWS = 5_000_000
_COLUMN_OF = {heading_key(column): column for column in (*INVENTORY_COLUMNS, *HEADING_FIELDS)}
_COLUMN_OF |= {f"{column}{number}": column for column in ("box", "folder") for number in ("no", "number")}
_COLUMN_OF |= {"foldertitle": "folder_label", "visibility": "restricted", "closed": "restricted"}
_NUMBERED = ("box", "folder", "barcode", "document")
# Under these headings "no" may mean closed, where under `restricted` it means open.
_UNCLEAR = re.compile(
    r"unrestricted|^(access|audience|publish|public(ationstatus)?$|private|confidential|sensitive)(?!ion)"
)
_PLACE = ("collection", "series", "box", "barcode")


def _column_of(key: str) -> str | None:
    return _COLUMN_OF.get(key) or ("restricted" if re.search(r"(?<!un)restrict", key) else None)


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
        "restricts": restricts(values.get("restricted", "")),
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


@dataclass
class _Gathered:
    source: Source
    entries: list[Row] = field(default_factory=list)
    corrections: list[Row] = field(default_factory=list)
    rejected: list[Problem] = field(default_factory=list)
    notes: dict[str, list[tuple[int, str]]] = field(default_factory=dict)  # by the column that they are about

    def _take(self, line: Line) -> None:
        values, notes = line.values, list[str]()
        if line.fault:
            raise BadInputError(line.fault)
        heading = {name: values[name] for name in HEADING_FIELDS if name in values}
        if heading and "file" in values:
            scan = _beside(self.source.file, values["file"])
            self.corrections += [{"scan_file": scan, "field": name, "value": value} for name, value in heading.items()]
        elif heading:
            notes.append(f"{next(iter(heading))} is for a scan's heading, and is not used on a row with no file")
        if not heading or "file" not in values or values.keys() - {"file", "collection", *heading}:
            self.entries.append(_entry(values, self.source, notes) | {"line": line.number})
        for note in notes:
            self.notes.setdefault(note.split()[0], []).append((line.number, note))

    def add(self, line: Line) -> None:
        try:
            self._take(line)
        except BadInputError as error:
            self.rejected.append(
                Problem(self.source.file, "rejected", f"{error}{self._withhold(line)}", f"line {line.number}")
            )

    def _withhold(self, line: Line) -> str:
        """A row that cannot be used must not take its restriction with it."""
        note = line.from_column_on("restricted") if line.fault else line.values.get("restricted", "")
        if restricts(note) == "public":
            return ""
        place = {column: line.values[column] for column in _PLACE if column in line.values}
        rule = {"collection": self.source.collection, "line": line.number, "restricted": note}
        self.entries.append(rule | place | {"restricts": restricts(note)})
        whole = next((column for column in ("box", "barcode", "series") if column in place), "collection")
        return f". It may carry a restriction, so its whole {whole.replace('barcode', 'box')} is withheld"

    def problems(self) -> Iterator[Problem]:
        yield from self.rejected
        for (number, note), *more in self.notes.values():
            counted = f"{note} ({len(more):,} more like it)" if more else note
            yield Problem(self.source.file, "note", counted, f"line {number}")


@dataclass(frozen=True)
class InventoryStep:
    recipe: str = f"inventory {VERSION}"

    def read(self, data: bytes, source: Source, storage: Storage) -> Contents:
        table, found = read_delimited(data, _column_of, "box, folder, folder_label, title, …"), _Gathered(source)
        if unclear := next((heading for heading in table.unknown if _UNCLEAR.search(heading_key(heading))), None):
            advice = "Make it a column named restricted, with yes, no or internal, or remove it"
            raise UnreadableError(f"the column {unclear!r} seems to say who may see a record. {advice}")
        for line in islice(table.lines, MAX_ROWS):
            found.add(line)
        if next(table.lines, None):
            raise UnreadableError(f"it has more than {MAX_ROWS:,} rows; split it")
        if not found.entries and not found.corrections:
            if not found.rejected:
                raise UnreadableError("it has a header and no rows")
            raise UnreadableError(f"{found.rejected[0].cause} (no row could be used)", found.rejected[0].place)
        spellings: dict[str, str] = {}
        for entry in found.entries:  # "Papers" and "PAPERS." are one collection
            entry["collection"] = spellings.setdefault(entry["collection"].casefold().rstrip("."), entry["collection"])
        notes = [Problem(source.file, "note", note) for note in table.notes]
        return Contents({"entries": found.entries, "corrections": found.corrections}, [*found.problems(), *notes])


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
