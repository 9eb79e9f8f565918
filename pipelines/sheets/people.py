"""From a reel's cells to its people: dashes and ditto marks resolved, and households told apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator

from fonds.lake.schema import PERSON_COLUMNS, cell_id
from fonds.lake.snapshot import Row
from fonds.models.handwriting.reading import REPEAT
from fonds.paths import short_name

Cells = dict[str, Row]  # one row's, by column
_OWN_COLUMNS = [(column, f"{column}_confidence") for column in PERSON_COLUMNS]


def rows_with_people(cells: Iterable[Row], *, named: bool) -> dict[int, Cells]:
    """On a `named` form, a row with no name needs several other values: a stray stroke is not a person."""
    rows = defaultdict[int, Cells](dict)
    for cell in cells:
        if cell["reading"]:
            rows[cell["row"]][cell["column"]] = cell

    def counts(found: Cells) -> bool:
        return not named or len(found) > 4 or any(cell["holds"] == "name" for cell in found.values())

    return {row: found for row, found in sorted(rows.items()) if counts(found)}


def _name(cell: Row, above: Row | None) -> tuple[Row, str, float]:
    """The name's parts, the whole of it, and the confidence in that."""
    reading, confidence = cell["reading"], cell["confidence"]
    if not reading.startswith(REPEAT):
        surname, _, given = reading.partition(", ")
        return {"surname": surname, "given_name": given or None, "surname_confidence": confidence}, reading, confidence
    given = reading.removeprefix(REPEAT).strip()
    if not (above and above["surname"]):
        return {"given_name": given or None}, reading, confidence
    parts = {
        "surname": above["surname"],
        "given_name": given or None,
        "surname_confidence": above["surname_confidence"],
    }
    return parts, f"{above['surname']}, {given}".strip(", "), confidence * cell["repeats"] * above["surname_confidence"]


def _person(cells: Cells, above: Row | None) -> Row:
    person: Row = {"surname": None}
    readings, confidences = {}, {}
    for column, cell in cells.items():
        readings[column], confidences[column] = cell["reading"], cell["confidence"]
        if cell["holds"] == "name" and "given_name" not in person:
            parts, readings[column], confidences[column] = _name(cell, above)
            person |= parts
        elif cell["holds"] != "name" and cell["repeats"] > 0.5 and above and column in above["readings"]:
            readings[column], confidences[column] = (
                above["readings"][column],
                cell["repeats"] * above["confidences"][column],
            )
    for column, confidence in _OWN_COLUMNS:
        person[column], person[confidence] = readings.get(column), confidences.get(column)
    return person | {"readings": readings, "confidences": confidences}


def _starts_household(person: Row, above: Row, columns: Container[str]) -> bool:
    relation = person["relation"] or ""
    number = person["readings"].get("household_number", "")
    if relation.startswith("Head"):
        return True
    if relation and person["relation_confidence"] > 0.8:
        return False
    if "household_number" in columns:
        return number.isdigit() and (len(number) > 1 or person["surname"] != above["surname"])
    return "relation" not in columns and person["surname"] != above["surname"]


def _citing(sheet: Row) -> Callable[[int], str]:
    """The citation of any of a sheet's rows. What the reader was unsure of is marked with a question mark."""

    def part(field: str, form: str) -> str | None:
        return form.format(sheet[field] + "[?]" * (field in sheet["doubtful"])) if sheet[field] else None

    county = "{}" if re.search(r"county|parish|columbia", sheet["county"] or "", re.IGNORECASE) else "{} County"
    places = part("state", "{}"), part("county", county), part("township", "{}")
    numbers = part("district", "enumeration district {}"), part("sheet", "sheet {}")
    start = ", ".join(filter(None, (sheet["title"], *places, *numbers)))
    scan = short_name(sheet["file"], sheet["page"])
    first = sheet["first_line"]
    return lambda row: f"{start}, {f'line {first + row - 1}' if first else f'row {row} from the top'} ({scan})"


def people_of(sheets: Iterable[tuple[Row, Iterable[Row]]]) -> Iterator[Row]:
    """Each sheet comes with its cells, and straight after the sheet that it follows."""
    above: Row | None = None
    for sheet, cells in sheets:
        above = above if sheet["follows"] else None
        cite = _citing(sheet)
        columns = {column["name"]: column["holds"] for column in sheet["columns"]}
        shared = {name: sheet[name] for name in ("file", "visibility", "reel", "year")}
        for row, theirs in rows_with_people(cells, named="name" in columns.values()).items():
            person = _person(theirs, above) | shared
            person["person_id"] = cell_id(sheet["sheet_id"], row)
            joins = above and not _starts_household(person, above, columns)
            person |= {
                "household_id": above["household_id"] if above and joins else person["person_id"],
                "position": above["position"] + 1 if above else 1,
                "continues": above is not None,
                "row": row,
                "line": sheet["first_line"] and sheet["first_line"] + row - 1,
                "citation": cite(row),
            }
            yield (above := person)
