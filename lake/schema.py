"""The lake's tables. docs/lake.md says what each column means."""

from typing import Literal, cast, get_args

import pyarrow as pa

Visibility = Literal["public", "restricted", "internal"]
VISIBILITIES: tuple[Visibility, ...] = get_args(Visibility)

HEADING_FIELDS = ("state", "county", "township", "district", "sheet")
# The columns of forms that `people` has a column for. The rest are in its `readings`.
PERSON_COLUMNS = ("name", "relation", "sex", "race", "age", "marital_status", "birthplace", "occupation", "industry")
CALL_SLIP = ("call_number", "record_group", "entry", "naid", "shelf_label")
INVENTORY_COLUMNS = (
    *("repository", "collection", "series", "box", "folder", "folder_label", "folder_date", "folder_code"),
    *("folder_note", "location", "barcode", "restricted", "extent", "document", "title", "date", "people"),
    *("pages", "text", "file", "url", *CALL_SLIP),
)
CONTENTS = ("note", "items", "url")  # what the public is not shown of a restricted container
BETWEEN_SERIES, BETWEEN_FILES = " > ", "\n"

_TEXT = pa.string()
_ID = pa.int64()
_COUNT = pa.int32()
_REAL = pa.float32()


def strictest(*visibilities: Visibility) -> Visibility:
    return max(visibilities, key=VISIBILITIES.index, default="public")


def for_audience(visibility: Visibility, audience: str | None) -> Visibility:
    """That of a row in a file of `visibility`. Its own audience is one too, or `staff` for a note on something else."""
    return strictest(visibility, cast(Visibility, "internal" if audience == "staff" else audience or "public"))


def sheet_id(scan: str, page: int | None = None) -> int:
    """The first 47 bits of a scan's hash, plus its page, with room below them for a row and a column."""
    return ((int(scan[:12], 16) >> 1) + (page or 0)) % 2**47 << 16


def cell_id(sheet: int, row: int, column: int = 0) -> int:
    """Rows and columns count from 1. With no column this is a person_id."""
    return sheet | row << 8 | column


SHEET_BITS, PERSON_BITS = ~0xFFFF, ~0xFF  # mask a cell_id with these


def _texts(*names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names, _TEXT)


def _sourced(**columns: pa.DataType) -> pa.Schema:
    """Every row of a released table knows the file that it came from and who may see it."""
    return pa.schema([*columns.items(), pa.field("file", _TEXT, False), pa.field("visibility", _TEXT, False)])


_YEARS = {"first_year": _COUNT, "last_year": _COUNT}
_BOUNDS = dict.fromkeys(("x0", "y0", "x1", "y1"), _COUNT)
_GUESSES = pa.list_(pa.struct({"text": _TEXT, "probability": _REAL}))

RELEASED = {
    "files": _sourced(
        **_texts("status", "format", "form", "collection", "hash", "original", "recipe"),
        size=_ID,
        modified=pa.float64(),
        **_texts("map", "language"),
        named=pa.bool_(),
        ingested=pa.timestamp("us", "UTC"),
    ),
    "problems": _sourced(**_texts("severity", "place", "cause")),
    "scans": _sourced(
        sheet_id=_ID, **_texts("hash", "reel", "original", "set_aside"), width=_COUNT, height=_COUNT, page=_COUNT
    ),
    "sheets": _sourced(
        sheet_id=_ID,
        **_texts("reel", "form", "title"),
        year=_COUNT,
        **_texts(*HEADING_FIELDS, "side"),
        doubtful=pa.list_(_TEXT),
        corrected=pa.list_(_TEXT),
        follows=_ID,
        full=pa.bool_(),
        first_line=_COUNT,
        rows=_COUNT,
        columns=pa.list_(pa.struct(_texts("name", "holds"))),
        corners=pa.list_(_COUNT),
        turns=_COUNT,
        negative=pa.bool_(),
        fit=_REAL,
        reader=_TEXT,
        page=_COUNT,
    ),
    "headings": _sourced(
        sheet_id=_ID, **_texts("reel", "field", "reading"), confidence=_REAL, probabilities=pa.binary()
    ),
    "corrections": _sourced(sheet_id=_ID, **_texts("scan_file", "field", "value")),
    "cells": _sourced(
        cell_id=_ID,
        reel=_TEXT,
        row=_COUNT,
        **_texts("column", "holds", "reading"),
        confidence=_REAL,
        **_BOUNDS,
        repeats=_REAL,
        guesses=_GUESSES,
        words=_GUESSES,
        unlisted=_REAL,
        probabilities=pa.binary(),
        profile=pa.binary(),
        reader=_TEXT,
    ),
    "people": _sourced(
        person_id=_ID,
        household_id=_ID,
        reel=_TEXT,
        position=_COUNT,
        continues=pa.bool_(),
        row=_COUNT,
        line=_COUNT,
        year=_COUNT,
        **_texts("surname", "given_name"),
        **{name: kind for c in PERSON_COLUMNS for name, kind in ((c, _TEXT), (f"{c}_confidence", _REAL))},
        readings=pa.map_(_TEXT, _TEXT),
        confidences=pa.map_(_TEXT, _REAL),
        citation=_TEXT,
    ),
    "entries": _sourced(
        line=_COUNT,
        **_texts(*(name for name in INVENTORY_COLUMNS if name not in ("file", "pages")), "document_file", "restricts"),
        pages=_COUNT,
        **_texts("kind", "numbering", "folder_naid", "audience"),
    ),
    "containers": _sourced(
        container_id=_ID,
        box_id=_ID,
        **_texts("level", "repository", "collection", "series", "box", "folder", "label", "date", "code", "note"),
        **_texts("location", "barcode", "extent", "restriction", "kind", *CALL_SLIP, "url", "access_note"),
        pages=_COUNT,
        items=pa.list_(_TEXT),
        position=_COUNT,
        **_YEARS,
    ),
    "documents": _sourced(
        document_id=_ID,
        box_id=_ID,
        container_id=_ID,
        **_texts("collection", "box", "folder", "document", "title", "date"),
        **_YEARS,
        people=pa.list_(_TEXT),
        pages=_COUNT,
        **_texts("text", "document_file", "url", "restriction"),
        scanned_pages=_COUNT,
        scans=pa.list_(_TEXT),
    ),
    "pages": _sourced(hash=_TEXT, page=_COUNT, **_texts("text", "method"), waiting=pa.bool_()),
    "filings": _sourced(
        **_texts("collection", "box", "kind", "folder", "folder_label", "listed_as", "hash", "transcript", "original")
    ),
    "overrides": _sourced(**_texts("collection", "series", "box", "folder", "access", "note"), turn=_COUNT),
    "totals": _sourced(**_texts("collection", "title"), pages=_ID, digitized_pages=_ID),
    "edges": _sourced(document_id=_ID, **_texts("collection", "kind", "target", "text")),
}

# What the index of boxes keeps to show with a hit.
_CONTAINER = pa.schema(
    {"container_id": _ID, "box_id": _ID}
    | _texts("collection", "series", "box", "folder", "label", "date", "location", "barcode", "restriction")
    | _texts("visibility", "kind", "repository", *CALL_SLIP, "url")
)
_PASSAGE = _texts("kind", "folder", "document", "text", "date", "url") | {"document_id": _ID, "scanned_pages": _COUNT}
SHOWN = {"box": _CONTAINER, "folder": _CONTAINER, "passages": pa.schema(_PASSAGE)}
