"""Settle each sheet's heading from what was read and what was corrected."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from fonds.lake.schema import HEADING_FIELDS, strictest
from fonds.lake.snapshot import Row
from fonds.models.handwriting.alphabet import fold, words
from fonds.models.handwriting.reading import capitalised
from fonds.models.handwriting.vocabulary import variants
from fonds.paths import short_name
from fonds.pipelines.sheets.sequence import SHEET_LABEL

_SURE = 0.7


def finder_of(files: Iterable[str]) -> Callable[[str], str | None]:
    """Find the scan that an inventory names: by its path, or else by its reel and name if only one has those."""
    known = set(files)
    by_short_name = defaultdict(list)
    for file in known:
        by_short_name[short_name(file)].append(file)

    def find(named: str) -> str | None:
        alike = by_short_name[short_name(named)]
        return named if named in known else alike[0] if len(alike) == 1 else None

    return find


def _tidied(field: str, reading: str) -> str:
    if field == "state":
        return capitalised(variants("place", fold(reading))[0])
    return "-".join(words(reading)) if field == "district" else reading


def settle(sheets: list[Row], readings: list[Row], corrections: list[Row]) -> None:
    """Fill in each sheet's heading. Staff overrule an inventory, and both overrule the reader."""
    read = {(row["sheet_id"], row["field"]): row for row in readings if words(row["reading"])}
    find = finder_of(sheet["file"] for sheet in sheets)
    corrected = defaultdict(list)
    for correction in corrections:
        corrected[correction["sheet_id"] or find(correction["scan_file"])].append(correction)
    for sheet in sheets:
        visibility = sheet["visibility"]
        listed = [row for row in corrected[sheet["file"]] if strictest(row["visibility"], visibility) == visibility]
        listed = [row for row in listed if not (sheet["page"] and row["field"] == "sheet")]  # it names a whole file
        told = {row["field"]: row["value"] for row in listed + corrected[sheet["sheet_id"]]}
        found = {field: read[key] for field in HEADING_FIELDS if (key := (sheet["sheet_id"], field)) in read}
        sheet |= dict.fromkeys(HEADING_FIELDS) | {field: _tidied(field, row["reading"]) for field, row in found.items()}
        sheet |= told | {"corrected": sorted(told)}
        sheet["doubtful"] = [field for field, row in found.items() if row["confidence"] < _SURE and field not in told]
        if label := SHEET_LABEL.fullmatch(sheet["sheet"] or ""):
            sheet["sheet"] = f"{int(label[1])}{label[2].upper() or sheet['side'] or ''}"
