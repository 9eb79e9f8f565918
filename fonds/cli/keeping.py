"""The commands that fill the lake and look after it: ingest, remove, correct and status."""

from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fonds
from fonds.cli.options import Format, Lake, Output
from fonds.cli.output import printable, show, tell

if TYPE_CHECKING:
    from fonds.archive import Archive
    from fonds.pipelines.records import Report

commands = typer.Typer()
_PROBLEMS_SHOWN = 40
Value = Annotated[str | None, typer.Option(help='The right value, or "" to go back to what was read.')]


class Visibility(StrEnum):
    public = "public"
    restricted = "restricted"
    internal = "internal"


def ingested(archive: "Archive", paths: list[Any], **options: Any) -> "Report":
    """Ingest with progress, and name the problems on standard error, the worst first."""
    from fonds.progress import line_progress, terminal_progress

    with terminal_progress(line_progress()) as progress:
        report = archive.ingest(paths, progress=progress, **options)
    problems = sorted(report.problems, key=lambda problem: problem.severity not in ("failed", "rejected"))
    for problem in problems[:_PROBLEMS_SHOWN]:
        tell(f"{problem.severity}: {problem}")
    if len(problems) > _PROBLEMS_SHOWN:
        tell(f'… and {len(problems) - _PROBLEMS_SHOWN:,} more: fonds sql "SELECT * FROM problems"')
    return report


@commands.command()
def ingest(
    paths: Annotated[list[str], typer.Argument(help="Files and folders: scans of sheets, and CSV inventories.")],
    form: Annotated[
        str | None, typer.Option(help="The scans' form: a name such as us-1940, a template file, or auto.")
    ] = None,
    collection: Annotated[
        str | None, typer.Option(help="The inventories' collection. Default: their folder's name.")
    ] = None,
    visibility: Annotated[Visibility | None, typer.Option(help="Default: public, or what a known file had.")] = None,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Read scans and inventories into the lake. Exits with 1 if any failed; the rest still go in."""
    import pyarrow as pa

    report = ingested(
        fonds.open(lake), paths, form=form, collection=collection, visibility=visibility and visibility.value
    )
    if format is Format.table:
        print(report)
    else:
        outcomes = [
            {"file": file, "severity": outcome}
            for outcome in ("read", "updated", "unchanged")
            for file in getattr(report, outcome)
        ]
        schema = pa.schema(dict.fromkeys(("file", "severity", "place", "cause"), pa.string()))
        table = pa.Table.from_pylist([*outcomes, *map(asdict, report.problems)], schema)
        show(table.rename_columns({"severity": "outcome"}), format)
    if not (report.ok or report.problems):
        tell("There are no files there.")
    raise typer.Exit(0 if report.ok else 1)


@commands.command()
def remove(
    paths: Annotated[list[str], typer.Argument(help="Files, folders or reels, as they were ingested.")],
    lake: Lake = None,
) -> None:
    """Take files out of the lake's tables and indices. The files themselves are left alone."""
    count = len(fonds.open(lake).remove(paths))
    print(f"Removed {count:,} {'file' if count == 1 else 'files'}.")


@commands.command()
def correct(
    scans: Annotated[str, typer.Argument(help="A scan, a folder of scans or a reel.")],
    state: Value = None,
    county: Value = None,
    township: Value = None,
    district: Value = None,
    sheet: Value = None,
    lake: Lake = None,
) -> None:
    """Correct the heading of sheets. The correction outlives reading them again."""
    given = {"state": state, "county": county, "township": township, "district": district, "sheet": sheet}
    count = fonds.open(lake).correct(scans, **{field: value for field, value in given.items() if value is not None})
    print(f"Corrected {count:,} {'sheet' if count == 1 else 'sheets'}.")


@commands.command()
def status(lake: Lake = None, format: Output = Format.table) -> None:
    """Show what the lake holds, and what could not be read."""
    archive = fonds.open(lake)
    counts = {
        "files": "files WHERE status != 'removed'",
        "sheets": "sheets",
        "scans_set_aside": "scans WHERE set_aside IS NOT NULL",
        "cells": "cells",
        "people": "people",
        "boxes": "containers WHERE level = 'box'",
        "folders": "containers WHERE level = 'folder'",
        "documents": "documents",
        "failures": "problems WHERE severity IN ('failed', 'rejected')",
    }
    selected = ", ".join(f"(SELECT count(*) FROM {rows}) AS {name}" for name, rows in counts.items())
    totals = archive.sql(f"SELECT {archive.release} AS release, {selected}")
    if format is Format.table:
        print(printable(archive.url) + ("" if archive.release else " is empty: ingest something first."))
    show(totals, format)
    if format is Format.table and totals["failures"][0].as_py():
        print()
        show(
            archive.sql(f"SELECT file, place, cause FROM {counts['failures']} ORDER BY ALL LIMIT {_PROBLEMS_SHOWN}"),
            format,
        )
