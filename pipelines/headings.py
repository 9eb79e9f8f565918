"""Settle each sheet's heading from what was read and what was corrected, and which sheet it follows."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from natsort import natsorted

from fonds.lake.schema import HEADING_FIELDS, strictest
from fonds.lake.snapshot import Row
from fonds.models.handwriting.alphabet import fold, words
from fonds.models.handwriting.reading import capitalised
from fonds.models.handwriting.vocabulary import variants
from fonds.pipelines.records import short_name

_SURE = 0.7
_SHEET_LABEL = re.compile(r"(\d{1,6})[\s-]*([ab]?)", re.IGNORECASE)


def _tidied(field: str, reading: str) -> str:
    if field == "state":
        return capitalised(variants("place", fold(reading))[0])
    return "-".join(words(reading)) if field == "district" else reading


def settle(sheets: list[Row], readings: list[Row], corrections: list[Row]) -> None:
    """Fill in each sheet's heading. Staff overrule an inventory, and both overrule the reader."""
    read = {(row["sheet_id"], row["field"]): row for row in readings if words(row["reading"])}
    corrected = defaultdict(list)
    for correction in corrections:
        corrected[correction["sheet_id"] or short_name(correction["scan_file"])].append(correction)
    for sheet in sheets:
        found = {field: read[key] for field in HEADING_FIELDS if (key := (sheet["sheet_id"], field)) in read}
        sheet |= dict.fromkeys(HEADING_FIELDS) | {field: _tidied(field, row["reading"]) for field, row in found.items()}
        told = {
            correction["field"]: correction["value"]
            for correction in corrected[short_name(sheet["file"])] + corrected[sheet["sheet_id"]]
            if correction["sheet_id"] or strictest(correction["visibility"], sheet["visibility"]) == sheet["visibility"]
        }
        sheet |= told | {"corrected": sorted(told)}
        sheet["doubtful"] = [field for field, row in found.items() if row["confidence"] < _SURE and field not in told]
        if label := _SHEET_LABEL.fullmatch(sheet["sheet"] or ""):
            sheet["sheet"] = f"{int(label[1])}{label[2].upper() or sheet['side'] or ''}"


def _label_before(label: str | None) -> str | None:
    if not (parts := _SHEET_LABEL.fullmatch(label or "")):
        return None
    number, side = int(parts[1]), parts[2]
    return {"B": f"{number}A", "A": f"{number - 1}B", "": f"{number - 1}"}[side]


def link(sheets: list[Row], full: set[int]) -> list[Row]:
    """Set `follows`, and put each sheet after the one it follows. `full` are the sheets written to their last row."""
    ordered = natsorted(sheets, key=lambda sheet: sheet["file"])
    place = {sheet["sheet_id"]: number for number, sheet in enumerate(ordered)}

    def key(sheet: Row, label: str | None) -> tuple[object, ...]:
        return PurePosixPath(sheet["file"]).parent, sheet["form"], sheet["visibility"], label

    def leads_to(first: Row, second: Row) -> bool:
        """Districts restart their numbering, so the district must agree, or be in doubt between neighbouring files."""
        known = all(sheet["district"] and "district" not in sheet["doubtful"] for sheet in (first, second))
        if known:
            return words(first["district"]) == words(second["district"])
        return place[second["sheet_id"]] == place[first["sheet_id"]] + 1

    labelled, successor = defaultdict(list), dict[int, Row]()
    for sheet in ordered:
        if sheet["sheet"] and sheet["sheet_id"] in full:
            labelled[key(sheet, sheet["sheet"])].append(sheet)
    for sheet in ordered:
        before = [other for other in labelled[key(sheet, _label_before(sheet["sheet"]))] if leads_to(other, sheet)]
        sheet["follows"] = (
            before[0]["sheet_id"] if len(before) == 1 and before[0]["sheet_id"] not in successor else None
        )
        if sheet["follows"] is not None:
            successor[sheet["follows"]] = sheet
    chained = []
    for first in (sheet for sheet in ordered if sheet["follows"] is None):
        chained.append(first)
        while chained[-1]["sheet_id"] in successor:
            chained.append(successor[chained[-1]["sheet_id"]])
    return chained


def citation(sheet: Row, row: int) -> str:
    """What the reader was unsure of is marked with a question mark."""

    def part(field: str, form: str) -> str | None:
        return form.format(sheet[field] + "[?]" * (field in sheet["doubtful"])) if sheet[field] else None

    county = "{}" if re.search(r"county|parish|columbia", sheet["county"] or "", re.IGNORECASE) else "{} County"
    line = f"line {sheet['first_line'] + row - 1}" if sheet["first_line"] else f"row {row} from the top"
    places = part("state", "{}"), part("county", county), part("township", "{}")
    numbers = part("district", "enumeration district {}"), part("sheet", "sheet {}"), line
    return ", ".join(filter(None, (sheet["title"], *places, *numbers))) + f" ({short_name(sheet['file'])})"
