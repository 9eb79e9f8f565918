"""Which sheet follows which, so that a dash in a first row can mean the last row of the sheet before."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from natsort import natsorted

from fonds.lake.snapshot import Row
from fonds.models.handwriting.alphabet import words

SHEET_LABEL = re.compile(r"(\d{1,6})[\s-]*([ab]?)", re.IGNORECASE)


def _label_before(label: str | None) -> str | None:
    if not (parts := SHEET_LABEL.fullmatch(label or "")):
        return None
    number, side = int(parts[1]), parts[2]
    return {"B": f"{number}A", "A": f"{number - 1}B", "": f"{number - 1}"}[side]


def _sure(sheet: Row, field: str) -> tuple[str, ...]:
    """A part of the heading, or nothing if it is in doubt."""
    return () if field in sheet["doubtful"] else tuple(words(sheet[field] or ""))


def _batch(sheet: Row) -> tuple[object, ...]:
    return PurePosixPath(sheet["file"]).parent, sheet["form"], sheet["visibility"]


def _could_precede(first: Row, second: Row) -> bool:
    places = ((_sure(first, field), _sure(second, field)) for field in ("state", "county", "district"))
    if _batch(first) != _batch(second) or any(one and other and one != other for one, other in places):
        return False
    return first["sheet"] is not None and first["sheet"] == _label_before(second["sheet"])


def link(sheets: list[Row]) -> list[list[Row]]:
    """Set `follows`, and return the chains of sheets that follow one another.

    The sheet numbers must run on. Unless they and the district are beyond doubt, the files must be neighbours too.
    """
    ordered = natsorted(sheets, key=lambda sheet: (sheet["file"], sheet["sheet_id"]))
    certain = defaultdict(list)
    successor = dict[int, Row]()
    for sheet in ordered:
        if _sure(sheet, "district") and _sure(sheet, "sheet"):
            certain[_batch(sheet), _sure(sheet, "district"), sheet["sheet"]].append(sheet)
    for number, sheet in enumerate(ordered):
        key = _batch(sheet), _sure(sheet, "district"), _sure(sheet, "sheet") and _label_before(sheet["sheet"])
        candidates = certain.get(key) or ordered[max(0, number - 1) : number]
        before = [other for other in candidates if _could_precede(other, sheet)]
        sheet["follows"] = None
        if len(before) == 1 and before[0]["full"] and before[0]["sheet_id"] not in successor:
            sheet["follows"], successor[before[0]["sheet_id"]] = before[0]["sheet_id"], sheet
    chains = [[sheet] for sheet in ordered if sheet["follows"] is None]
    for chain in chains:
        while chain[-1]["sheet_id"] in successor:
            chain.append(successor[chain[-1]["sheet_id"]])
    return chains
