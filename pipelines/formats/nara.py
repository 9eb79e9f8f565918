"""Records of the National Archives Catalog, as its bulk export and its API give them."""

import re
from collections.abc import Iterator
from typing import Any

from fonds.lake.snapshot import Row
from fonds.pipelines.formats.components import Component, entries_of
from fonds.pipelines.formats.shelfmarks import Mark, mark, marks_in
from fonds.pipelines.records import Source

Json = dict[str, Any]
_LEVELS = ("recordGroup", "collection", "series", "fileUnit", "item", "itemAv")


def _day(date: Json | None) -> str:
    """The Catalog makes up a day for a bare year, so only the parts that it states are used."""
    parts = [(date or {}).get(name) for name in ("year", "month", "day")]
    return "-".join(f"{int(part):02d}" for part in parts if part)


def _date(record: Json) -> str:
    spans = ([_day(record.get(f"{kind}{end}Date")) for end in ("Start", "End")] for kind in ("inclusive", "coverage"))
    dates = ["/".join(dict.fromkeys(filter(None, span))) for span in spans]
    return next(filter(None, [", ".join(map(_day, record.get("productionDates", []))), *dates]), "")


def _marks(record: Json) -> Iterator[Mark]:
    for occurrence in record.get("physicalOccurrences", []):
        for medium in occurrence.get("mediaOccurrences", []):
            if text := str(medium.get("containerId", "")).strip():
                yield from (
                    [mark("box", text)]
                    if re.fullmatch(r"(?i)(box(es)?)?[\d\s,;-]+", text)
                    else marks_in(text) or [mark("box", text)]
                )


def _access(record: Json) -> str:
    restriction = record.get("accessRestriction") or {}
    reasons = [each.get("restriction", "") for each in restriction.get("specificAccessRestrictions", [])]
    status = restriction.get("status", "")
    return status if status == "Unrestricted" else ". ".join(filter(None, [status, *reasons, restriction.get("note")]))


def _digitized(part: Component, objects: list[Json]) -> None:
    if objects:
        part.urls = [each["objectUrl"] for each in objects if each.get("objectUrl")]
        texts = (each.get("extractedText", "").strip() for each in objects)
        images = [each for each in objects if "Image" in each.get("objectType", "")]
        part.scanned = {"text": "\n\n".join(filter(None, texts)), "pages": len(images)}


def is_record(value: Any) -> bool:
    return isinstance(value, dict) and "naId" in value.get("record", value)


def record_entries(value: Json, line: int, source: Source) -> list[Row]:
    """Box numbers start again in each series."""
    record = value.get("record", value)
    if record.get("levelOfDescription") not in _LEVELS:
        raise ValueError(f"it is no description of records but of type {record.get('recordType')!r}")
    levels = {each.get("levelOfDescription"): each for each in [*record.get("ancestors", []), record]}
    top = levels.get("recordGroup") or levels.get("collection") or record
    series = levels.get("series", {})
    part = Component(
        line,
        " ".join((record.get("title") or "").split()),
        _date(record),
        str(record.get("localIdentifier", "")),
        [*_marks(record)],
    )
    part.access = _access(record)
    part.more = {"folder_naid": str(record["naId"])}
    part.notes = [
        *filter(None, [record.get("scopeAndContentNote"), *(s.get("heading") for s in record.get("subjects", []))])
    ]
    _digitized(part, record.get("digitalObjects", []))
    for parent in [levels[name] for name in ("fileUnit", "series") if levels.get(name, record) is not record]:
        part = Component(line, parent.get("title", ""), children=[part])
    numbers = [each for owner in (record, series) for each in owner.get("variantControlNumbers", [])]
    units = [unit for each in record.get("physicalOccurrences", []) for unit in each.get("referenceUnits", [])]
    shared = {
        "collection": source.collection_or(top["title"]),
        "repository": next((unit.get("name") for unit in units), None),
        "record_group": str(top.get("recordGroupNumber", "")),
        "call_number": top.get("collectionIdentifier"),
        "entry": next((each.get("number") for each in numbers if "Entry Number" in each.get("type", "")), None),
        "naid": (naid := str(series.get("naId", record["naId"]))),
        "numbering": f"NAID {naid}",
    }
    return entries_of(Component(line, children=[part]), shared)


def is_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) and "objectUrl" in v for v in value)


def object_entries(objects: list[Json], source: Source) -> list[Row]:
    """A record's `digitalObjects` alone: one document, in no known box."""
    name = re.sub(r"(?i)([_-]page)?[_-]?\d{1,4}\.\w+$", "", objects[0].get("objectFilename", "")) or source.stem
    _digitized(part := Component(1, name), objects)
    return entries_of(Component(1, children=[part]), {"collection": source.collection})
