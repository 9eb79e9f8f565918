"""Plain inventories: one row for a container, a document, or the heading of a scanned sheet."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from fonds.errors import BadInputError
from fonds.lake.schema import BETWEEN_FILES, HEADING_FIELDS, INVENTORY_COLUMNS
from fonds.lake.snapshot import Row
from fonds.models.years import years_in
from fonds.paths import UNPLACED
from fonds.pipelines.catalogue.identity import is_document
from fonds.pipelines.formats.access import NO, YES, names_a_restriction, restriction_in, restricts
from fonds.pipelines.formats.shelfmarks import NOWHERE, SWOLLEN, Mark, Numbering, Place, mark, marks_in, most_entries
from fonds.pipelines.formats.tables.dialect import Dialect, Gathered, aliases
from fonds.pipelines.formats.tables.values import count_in, day_in, number_in, range_in
from fonds.pipelines.formats.tabular import Line, heading_key
from fonds.pipelines.records import UnreadableError

COLUMNS = (*INVENTORY_COLUMNS, "kind", "publish", "publish_or_blank", *HEADING_FIELDS)
HEADINGS = {heading_key(column): column for column in COLUMNS} | aliases(
    repository="archive institution repositoryname",
    collection="collectionname collectiontitle fonds",
    call_number="callno collectionnumber collectionno collectionid",
    record_group="rg recordgroupnumber",
    entry="entrynumber entryno",
    series="seriestitle seriesname",
    subseries="subseries subseriestitle",
    box="boxno boxnumber boxnum boxes boxid carton cartonno container containernumber containerno",
    box_folder="boxfolder boxandfolder",
    kind="containertype boxtype",
    folder="folderno foldernumber foldernum folders folderid fldr fldrno",
    folder_label="foldertitle foldername filetitle label folderheading folderdescription contents",
    description="description",
    folder_date="folderdates inclusivedates daterange",
    folder_code="filecode filingcode",
    folder_note="note notes foldernotes scope scopeandcontent scopeandcontents scopenote",
    location="shelf shelflocation storagelocation",
    barcode="boxbarcode",
    restricted="visibility closed closeduntil closure closurestatus closureperiod openclosed sealed withheld "
    "accessconditions conditionsofaccess conditionsgoverningaccess accessnote",
    access="access",
    publish="published ispublished public ispublic publicationstatus audience",
    status="status",
    document="documentid itemid itemnumber",
    title="itemtitle documenttitle",
    date="dates year years yr yrs itemdate documentdate",
    people="names creator author",
    pages="pp pagecount numberofpages",
    text="ocr transcript transcription fulltext",
    file="filename filepath path scan",
    url="link uri digitalobject digitalobjectlink",
)
_DITTO = ('"', "''", "〃", "ditto", "do.", "same")
_DITTOED = {"collection", "series", "box", "folder", "folder_date", "location"}
_TELLING = ("folder_label", "series", "folder_note")  # a word in these can restrict
_PLACE = ("collection", "series", "box", "barcode")
_MOST_PAGES = 10**9


def _repaired(values: Row, number: int, found: Gathered) -> None:
    for column in ("box", "folder", "barcode", "document"):
        if column in values and not (values[column].isdecimal() and values[column].isascii()):
            values[column] = text = number_in(column, values[column])
            if column in ("box", "folder") and (restored := range_in(text)):
                values[column] = restored
                found.note(number, column, f"a spreadsheet has made a date of a {column}: {text} is read as {restored}")
    if "pages" in values:
        text, values["pages"] = values["pages"], count_in(values["pages"])
        if values["pages"] is None or values["pages"] > _MOST_PAGES:
            values["pages"] = None
            found.note(number, "pages", f"pages {text!r} is not a count, so it is left unknown")
    for column in ("date", "folder_date"):
        if column in values and (day := day_in(values[column])):
            found.note(number, "serial", f"{column} {values[column]} is read as a spreadsheet's number for {day}")
            values[column] = day
        if column in values and not years_in(values[column]) and re.search(r"^(?!.*0000).*[1-9]", values[column]):
            cause = f"{column} {values[column]!r} has no four-digit year, so it gives the ranking no hint"
            found.note(number, column, cause)


def _restriction(values: Row) -> str:
    if (access := values.pop("access", "")).lower() in YES | NO:
        raise UnreadableError(
            f"the column 'Access' seems to say who may see a record, and {access!r} could mean either. "
            'Ingest with --map "Access=publish" if yes means open, or "Access=restricted" if it means closed'
        )
    notes = [values.get("restricted", ""), access, restriction_in(values.get("title", ""), label=False) or ""]
    notes += (restriction_in(values[column]) or "" for column in _TELLING if column in values)
    notes += filter(names_a_restriction, [values.get("status", "")])
    return next((note for note in notes if restricts(note) != "public"), notes[0] or access)


def _marks(values: Row) -> tuple[Mark, ...]:
    if "box_folder" in values:
        return tuple(marks_in(values["box_folder"]) or [mark("box folder", values["box_folder"])])
    if "folder" not in values and len(worded := marks_in(box := values.get("box", ""))) > 1 and box[0].isalpha():
        return tuple(worded)
    return tuple(mark(values.get("kind") if c == "box" else c, values[c]) for c in ("box", "folder") if c in values)


def _entry(line: Line, found: Gathered) -> Row | None:
    values: Row = dict(line.values)
    if line.fault:
        raise BadInputError(line.fault)
    heading = {name: values.pop(name) for name in HEADING_FIELDS if name in values}
    if heading and "file" in values:
        scan = found.source.beside(values["file"])
        found.tables["corrections"] += [{"scan_file": scan, "field": name, "value": v} for name, v in heading.items()]
        if not values.keys() & {"box", "barcode", "title", "restricted", "publish"}:
            return None
    elif heading:
        cause = f"{next(iter(heading))} is for a scan's heading, and is not used on a row with no file"
        found.note(line.number, "heading", cause)
    _repaired(values, line.number, found)
    if "file" in values:
        values["document_file"] = BETWEEN_FILES.join(map(found.source.beside, values.pop("file").split("|")))
    if "subseries" in values:
        values["series"] = " > ".join(filter(None, [values.get("series"), values.pop("subseries")]))
    if "description" in values:
        free = "text" if "title" in values else "folder_note" if "folder_label" in values else "folder_label"
        values[free] = " ".join(filter(None, [values.pop("description"), values.get(free)]))
    values["restricted"] = note = _restriction(values)
    values |= {"restricts": restricts(note), "line": line.number, "marks": _marks(values)}
    values["audience"] = "internal" if found.is_internal(line) else "public"
    values.setdefault("collection", found.source.collection)
    return values


def _reject(line: Line, cause: object, found: Gathered) -> None:
    """A row that cannot be used must not take its restriction with it."""
    note = line.from_column_on("restricted") if line.fault else line.values.get("restricted", "")
    if restricts(note) != "public":
        place = {column: line.values[column] for column in _PLACE if column in line.values}
        rule = {"collection": found.source.collection, "line": line.number, "restricted": note}
        found.tables["entries"].append(rule | place | {"restricts": restricts(note)})
        whole = next((column for column in ("box", "barcode", "series") if column in place), "collection")
        cause = f"{cause}. It may carry a restriction, so its whole {whole.replace('barcode', 'box')} is withheld"
    found.reject(line.number, str(cause))


def _has_box(entry: Row) -> bool:
    return "box" in entry or "barcode" in entry or "box_folder" in entry


def _fills_down(entries: list[Row]) -> bool:
    """Whether the list writes each box just once, where it starts. A few blanks are more likely mistakes."""
    blank = sum(not _has_box(entry) for entry in entries)
    repeats = any("box" in one and one["box"] == other.get("box") for one, other in pairwise(entries))
    return blank >= max(2, len(entries) / 3) and not repeats


def _boxed(entries: list[Row], found: Gathered) -> Iterator[Row]:
    last: Row = {}
    fills = _fills_down(entries)
    for entry in entries:
        if _has_box(entry):
            last = {
                column: entry[column] for column in ("box", "kind", "barcode", "location", "series") if column in entry
            }
        elif fills and last and (is_document(entry) or "folder" in entry or "folder_label" in entry):
            entry = last | entry
            entry["marks"] = _marks(entry)
            found.note(entry["line"], "blank", "a row with no box is taken to be in the box of the row above")
        elif "document_file" in entry:
            entry["marks"] = tuple(marks_in(entry["document_file"].partition(BETWEEN_FILES)[0].rpartition("/")[0])[-2:])
            entry["box"] = UNPLACED
        else:
            texts = {name: value for name, value in entry.items() if isinstance(value, str)}
            advice = (
                "write the box on every row"
                if found.headings.keys() & {"box", "barcode"}
                else 'say which column has it, as in --map "Carton ID=box"'
            )
            _reject(Line(entry["line"], [*texts.values()], [*texts]), f"it names no box or barcode; {advice}", found)
            continue
        yield entry


def _is_plain(entry: Row) -> bool:
    return entry.get("box", "").isdecimal() and entry.get("folder", "1").isdecimal() and "kind" not in entry


def _places(entry: Row, numbering: Numbering) -> list[Place | None]:
    marks = entry["marks"]
    if entry.get("box") == UNPLACED and not marks:
        return [NOWHERE]
    is_list = "box" in entry and re.search(r"[;,&]|\band\b|^[a-z]+s\b", entry["box"], re.IGNORECASE)
    places = (
        numbering.places(marks, ranges=bool(is_list))
        if _has_box(entry) and entry.keys() & {"box", "box_folder"}
        else []
    )
    return [None] if not places or (len(places) > 1 and "barcode" in entry) else [*places]


def _undittoed(lines: Iterable[Line]) -> Iterator[Line]:
    above = dict[str, str]()
    for line in lines:
        for column in _DITTOED & line.values.keys() & above.keys():
            if line.values[column].lower() in _DITTO:
                line.values[column] = above[column]
        above = line.values
        yield line


def read_box_list(lines: Iterable[Line], found: Gathered) -> None:
    entries = []
    for line in _undittoed(lines):
        try:
            if not line.values and not line.fault:
                found.note(line.number, "empty", "a row has nothing in the columns that are used")
            elif entry := _entry(line, found):
                entries.append(entry)
        except UnreadableError as error:
            raise UnreadableError(error.cause, f"{found.unit} {line.number}") from error
        except BadInputError as error:
            _reject(line, error, found)
    entries = list(_boxed(entries, found))
    most = len(found.tables["entries"]) + most_entries(len(entries))
    # Most rows have plain numbers, and only the others need working out. One row tells of each plain box.
    plain = {entry["box"]: entry["marks"][:1] for entry in entries if _is_plain(entry)}
    numbering = Numbering([*plain.values(), *(entry["marks"] for entry in entries if not _is_plain(entry))], wary=True)
    for entry in entries:
        places = [None] if _is_plain(entry) else _places(entry, numbering)
        if len(found.tables["entries"]) > most:
            raise UnreadableError(SWOLLEN, f"{found.unit} {entry['line']}")
        for place in places:
            own = entry if len(places) == 1 else entry | {"extent": None, "pages": None}
            own |= {"box": place.box, "kind": place.kind, "folder": place.folder or own.get("folder")} if place else {}
            found.tables["entries"].append(own)


BOX_LIST = Dialect((), HEADINGS, read_box_list)
