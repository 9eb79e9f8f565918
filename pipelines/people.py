"""From a reel's cells to its people: dashes and ditto marks resolved, and households told apart."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fonds.lake.schema import PERSON_COLUMNS, cell_id
from fonds.lake.snapshot import Row
from fonds.models.handwriting.reading import REPEAT
from fonds.paths import short_name

Cells = dict[str, Row]  # one row's, by column


def rows_with_people(sheet: Row, cells: list[Row]) -> dict[int, Cells]:
    """A row with no name needs several other values to count: a stray stroke is not a person."""
    rows = defaultdict[int, Cells](dict)
    for cell in cells:
        if cell["reading"]:
            rows[cell["row"]][cell["column"]] = cell
    names = {column["name"] for column in sheet["columns"] if column["holds"] == "name"}
    return {row: found for row, found in sorted(rows.items()) if not names or names & set(found) or len(found) > 4}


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
    for column in PERSON_COLUMNS:
        person |= {column: readings.get(column), f"{column}_confidence": confidences.get(column)}
    return person | {"readings": readings, "confidences": confidences}


def _starts_household(person: Row, above: Row, columns: set[str]) -> bool:
    relation, number = person["relation"] or "", person["readings"].get("household_number", "")
    if relation.startswith("Head"):
        return True
    if relation and person["relation_confidence"] > 0.8:
        return False
    if "household_number" in columns:
        return number.isdigit() and (len(number) > 1 or person["surname"] != above["surname"])
    return "relation" not in columns and person["surname"] != above["surname"]


def _citation(sheet: Row, row: int) -> str:
    """What the reader was unsure of is marked with a question mark."""

    def part(field: str, form: str) -> str | None:
        return form.format(sheet[field] + "[?]" * (field in sheet["doubtful"])) if sheet[field] else None

    county = "{}" if re.search(r"county|parish|columbia", sheet["county"] or "", re.IGNORECASE) else "{} County"
    line = f"line {sheet['first_line'] + row - 1}" if sheet["first_line"] else f"row {row} from the top"
    places = part("state", "{}"), part("county", county), part("township", "{}")
    numbers = part("district", "enumeration district {}"), part("sheet", "sheet {}"), line
    return ", ".join(filter(None, (sheet["title"], *places, *numbers))) + f" ({short_name(sheet['file'])})"


def people_of(sheets: list[Row], rows: dict[int, dict[int, Cells]]) -> Iterator[Row]:
    """`sheets` are in the order that `sequence.link` gives them, and `rows` holds each one's rows."""
    above: Row | None = None
    position = 0
    for sheet in sheets:
        above = above if sheet["follows"] else None
        columns = {column["name"] for column in sheet["columns"]}
        for row, cells in rows[sheet["sheet_id"]].items():
            person = _person(cells, above) | {name: sheet[name] for name in ("file", "visibility", "reel", "year")}
            person["person_id"] = cell_id(sheet["sheet_id"], row)
            joins = above and not _starts_household(person, above, columns)
            above = person | {
                "household_id": above["household_id"] if above and joins else person["person_id"],
                "position": (position := position + 1),
                "continues": above is not None,
                "row": row,
                "line": sheet["first_line"] and sheet["first_line"] + row - 1,
                "citation": _citation(sheet, row),
            }
            yield above
