"""The commands that fill the lake and look after it: ingest, remove, access, correct, export and status."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fonds
from fonds.cli.options import Format, Lake, Output, Scheduler
from fonds.cli.output import printable, show, tell

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from fonds.archive import Archive
    from fonds.pipelines.cluster import Progress
    from fonds.pipelines.records import Report

commands = typer.Typer()
_PROBLEMS_SHOWN = 40
Value = Annotated[str | None, typer.Option(help='The right value, or "" to go back to what was read.')]


class Visibility(StrEnum):
    public = "public"
    restricted = "restricted"
    internal = "internal"


class Access(StrEnum):
    public = "public"
    restricted = "restricted"
    internal = "internal"
    described = "as-described"


def _progress() -> "AbstractContextManager[Progress]":
    from fonds.progress import line_progress, terminal_progress

    return terminal_progress(line_progress())


def _tell_problems(report: "Report") -> None:
    """On standard error, the worst first. A dry run has no table to look the rest up in, so it names them all."""
    order = ("failed", "rejected", "waiting", "set aside", "skipped", "note")
    problems = sorted(report.problems, key=lambda problem: order.index(problem.severity))
    for problem in problems[: None if report.dry else _PROBLEMS_SHOWN]:
        tell(f"{problem.severity}: {problem}")
    if len(problems) > _PROBLEMS_SHOWN and not report.dry:
        tell(f'… and {len(problems) - _PROBLEMS_SHOWN:,} more: fonds sql "SELECT * FROM problems"')


def ingested(archive: "Archive", paths: list[Any], **options: Any) -> "Report":
    with _progress() as progress:
        report = archive.ingest(paths, progress=progress, **options)
    _tell_problems(report)
    return report


def _mapped(pairs: list[str]) -> dict[str, str]:
    if wrong := next((pair for pair in pairs if "=" not in pair), None):
        raise fonds.BadInputError(f'--map {wrong!r} must be a heading and a column, as in --map "Carton ID=box".')
    return {heading: column for heading, _, column in (pair.rpartition("=") for pair in pairs)}


def _print_report(report: "Report", format: Format) -> None:
    import pyarrow as pa

    def mapping(file: str) -> str | None:
        return ", ".join(f"{old} → {new}" for old, new in report.mappings.get(file, {}).items() if new) or None

    if format is Format.table:
        for file in sorted({*report.read, *report.mappings}) if report.dry else ():
            print(printable(file + f"\n  {mapping(file)}" * bool(mapping(file))))
        print(report)
        return
    lists = ("read", "updated", "unchanged", "unsettled", "left_out")
    outcomes = [
        {"file": file, "severity": name, "mapping": mapping(file)} for name in lists for file in getattr(report, name)
    ]
    schema = pa.schema(dict.fromkeys(("file", "severity", "place", "cause", "mapping"), pa.string()))
    show(
        pa.Table.from_pylist([*outcomes, *map(asdict, report.problems)], schema).rename_columns(
            {"severity": "outcome"}
        ),
        format,
    )


@commands.command()
def ingest(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Files and folders: finding aids, tables and scans.")
    ] = None,
    form: Annotated[
        str | None,
        typer.Option(help="The form of handwritten sheets: a name such as us-1940, a template file, or auto."),
    ] = None,
    collection: Annotated[str | None, typer.Option(help="Default: what a file calls it, or its folder's name.")] = None,
    visibility: Annotated[Visibility | None, typer.Option(help="Default: public, or what a known file had.")] = None,
    map: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADING=COLUMN", help="A table's heading, and its column or ignore. It is remembered."),
    ] = None,
    language: Annotated[str | None, typer.Option(help="For OCR, such as eng+fra. Default: the setting.")] = None,
    in_place: Annotated[bool | None, typer.Option("--in-place/--copy", help="Leave scans where they are.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report what would be read, and write nothing.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="With no paths: read again just what failed.")] = False,
    restore: Annotated[bool, typer.Option("--restore", help="Take back what was removed.")] = False,
    scheduler: Scheduler = None,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Read description and scans into the lake. Exits with 1 if any failed; the rest still go in."""
    options = {
        "form": form,
        "collection": collection,
        "visibility": visibility and visibility.value,
        "language": language,
    }
    options |= {"map": _mapped(map or []), "in_place": in_place, "dry_run": dry_run, "restore": restore}  # type: ignore[dict-item]
    if bool(paths) == retry or (retry and any(options.values())):
        raise fonds.BadInputError(
            "Give files or folders to read, or else --retry alone, which uses the options that each file had."
        )
    archive = fonds.open(lake, scheduler=scheduler)
    if paths:
        report = ingested(archive, paths, **options)
    else:
        with _progress() as progress:
            _tell_problems(report := archive.retry(progress=progress))
    _print_report(report, format)
    if not (report.ok or report.problems or retry):
        tell("There are no files there.")
    raise typer.Exit(0 if report.ok or (retry and not report.failed) else 1)


@commands.command()
def remove(
    names: Annotated[list[str], typer.Argument(help="Files, folders, reels or collections.")],
    purge: Annotated[
        bool, typer.Option("--purge", help="Erase the lake's copies too, and every older release.")
    ] = False,
    scheduler: Scheduler = None,
    lake: Lake = None,
) -> None:
    """Withdraw records from the tables, indices and models, for good. Your own files are left alone."""
    with _progress() as progress:
        count = len(fonds.open(lake, scheduler=scheduler).remove(names, purge=purge, progress=progress))
    print(f"{'Erased' if purge else 'Removed'} {count:,} {'file' if count == 1 else 'files'}.")


@commands.command()
def access(
    collection: str,
    setting: Annotated[Access, typer.Argument(help="Public lifts a restriction; it never shows what is internal.")],
    series: Annotated[str | None, typer.Option(help="Only this series.")] = None,
    box: Annotated[str | None, typer.Option(help="Only this box, or these, such as 1-3.")] = None,
    folder: Annotated[str | None, typer.Option(help="Only this folder, by number or label.")] = None,
    note: Annotated[str | None, typer.Option(help="What readers are told of a restriction.")] = None,
    lake: Lake = None,
) -> None:
    """Overrule what the description says of who may see a collection, or part of one."""
    chosen: Any = None if setting is Access.described else setting.value
    with _progress() as progress:
        count = fonds.open(lake).set_access(
            collection, chosen, series=series, box=box, folder=folder, note=note, progress=progress
        )
    print(f"That covers {count:,} {'box or folder' if count == 1 else 'boxes and folders'}.")


@commands.command()
def export(
    what: Annotated[str, typer.Argument(help="A table, or page-xml for the sheets with their readings.")],
    out: Annotated[Path, typer.Argument(help="A .csv, .xlsx or .parquet file; for page-xml, a folder.")],
    staff: Annotated[bool, typer.Option("--staff", help="Export restricted and internal records too.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")] = False,
    lake: Lake = None,
) -> None:
    """Write a table as CSV, XLSX or Parquet, or the sheets as PAGE XML."""
    count = fonds.open(lake, staff=staff).export(what, out, overwrite=overwrite)
    noun = ("" if staff else "public ") + ("sheet" if what == "page-xml" else "row")
    print(f"Wrote {count:,} {noun}{'s' * (count != 1)} to {printable(out)}.")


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
        "files": "files WHERE status NOT IN ('removed', 'skipped')",
        "sheets": "sheets",
        "scans_set_aside": "scans WHERE set_aside IS NOT NULL",
        "cells": "cells",
        "people": "people",
        "boxes": "containers WHERE level = 'box'",
        "folders": "containers WHERE level = 'folder'",
        "documents": "documents",
        "files_waiting_for_ocr": "problems WHERE severity = 'waiting'",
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
        print("To read just these again: fonds ingest --retry")
