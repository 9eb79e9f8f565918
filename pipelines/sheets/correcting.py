"""A correction to the headings of sheets, by staff."""

import os
from collections.abc import Mapping

import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.schema import HEADING_FIELDS
from fonds.lake.snapshot import Row, among
from fonds.lake.storage import Storage
from fonds.pipelines.care.removing import files_named
from fonds.pipelines.execution.cluster import Inline
from fonds.pipelines.execution.runs import running
from fonds.pipelines.formats.shelfmarks import numbers_in
from fonds.pipelines.sheets.reels import refresh_reels
from fonds.progress import quietly
from fonds.settings import Settings


def _named(every: list[Row], scans: str | os.PathLike[str]) -> list[Row]:
    given = os.fspath(scans).strip("/")
    files = {sheet["file"]: True for sheet in every}
    if not (named := files_named(files, scans)) and len(named := {f for f in files if f.endswith(f"/{given}")}) > 1:
        raise BadInputError(f"{len(named)} sheets are named {given}. Give the whole path.")
    if not named:
        raise BadInputError(f"No sheet, folder or reel in the lake is named {os.fspath(scans)}.")
    return [sheet for sheet in every if sheet["file"] in named]


def _on_pages(sheets: list[Row], pages: int | str) -> list[Row]:
    if len({sheet["file"] for sheet in sheets}) > 1:
        raise BadInputError("With pages, name one file, and not a folder or a reel.")
    wanted = set(numbers_in(str(pages)))
    if not (sheets := [sheet for sheet in sheets if str(sheet["page"] or 1) in wanted]):
        raise BadInputError(f"That file has no sheet on the pages {pages!r}. Write them as 3, or 3-40, or 3, 7.")
    return sheets


def correct(
    storage: Storage,
    scans: str | os.PathLike[str],
    pages: int | str | None,
    heading: Mapping[str, str],
    settings: Settings,
) -> int:
    """Returns how many sheets `scans` stood for. An empty value takes a correction back."""
    if not heading or set(heading) - set(HEADING_FIELDS):
        raise BadInputError(f"Give one or more of {', '.join(HEADING_FIELDS)}.")
    with running(storage, settings, quietly, "correct") as run:
        draft = run.draft
        sheets = _named(draft.rows("sheets", ["sheet_id", "file", "page", "reel", "visibility"]), scans)
        sheets = sheets if pages is None else _on_pages(sheets, pages)
        if "sheet" in heading and len(sheets) > 1:
            raise BadInputError(
                f"{os.fspath(scans)} is {len(sheets)} sheets, and they cannot all have one sheet number."
            )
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
