"""A correction to the headings of sheets, by staff."""

import os
from collections.abc import Mapping

import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.schema import HEADING_FIELDS
from fonds.lake.snapshot import among
from fonds.lake.storage import Storage
from fonds.pipelines.care.removing import files_named
from fonds.pipelines.execution.cluster import Inline
from fonds.pipelines.execution.runs import running
from fonds.pipelines.sheets.reels import refresh_reels
from fonds.progress import quietly
from fonds.settings import Settings


def correct(storage: Storage, scans: str | os.PathLike[str], heading: Mapping[str, str], settings: Settings) -> int:
    """Returns how many sheets `scans` stood for. An empty value takes a correction back."""
    if not heading or set(heading) - set(HEADING_FIELDS):
        raise BadInputError(f"Give one or more of {', '.join(HEADING_FIELDS)}.")
    given = os.fspath(scans).strip("/")
    with running(storage, settings, quietly, "correct") as run:
        draft = run.draft
        every = draft.rows("sheets", ["sheet_id", "file", "reel", "visibility"])
        named = files_named({sheet["file"]: True for sheet in every}, scans)
        sheets = [sheet for sheet in every if sheet["file"] in named]
        if not sheets and len(sheets := [sheet for sheet in every if sheet["file"].endswith(f"/{given}")]) > 1:
            raise BadInputError(f"{len(sheets)} sheets are named {given}. Give the whole path.")
        if not sheets:
            raise BadInputError(f"No sheet, folder or reel in the lake is named {os.fspath(scans)}.")
        if "sheet" in heading and len(sheets) > 1:
            raise BadInputError(f"{given} is {len(sheets)} sheets, and they cannot all have one sheet number.")
        theirs = among("sheet_id", [sheet["sheet_id"] for sheet in sheets])
        draft.delete("corrections", theirs & pc.field("field").isin(list(heading)))
        changes = [
            {"field": field, "value": str(value).strip()} for field, value in heading.items() if str(value).strip()
        ]
        draft.add(
            "corrections", [sheet | change | {"scan_file": sheet["file"]} for sheet in sheets for change in changes]
        )
        refresh_reels(draft, {sheet["reel"] for sheet in sheets}, (), Inline())
        draft.publish()
    return len(sheets)
