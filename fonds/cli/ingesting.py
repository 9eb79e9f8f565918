"""The command that fills the lake."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import fonds
from fonds.cli.options import Format, Lake, Output, Scheduler
from fonds.cli.output import printable, show, tell
from fonds.cli.working import PROBLEMS_SHOWN, tell_problems, working

if TYPE_CHECKING:
    from fonds.pipelines.records import Report

commands = typer.Typer()


def _mapped(pairs: list[str]) -> dict[str, str]:
    if wrong := next((pair for pair in pairs if "=" not in pair), None):
        raise fonds.BadInputError(f'--map {wrong!r} must be a heading and a column, as in --map "Carton ID=box".')
    return {heading: column for heading, _, column in (pair.rpartition("=") for pair in pairs)}


def _print_report(report: "Report", format: Format) -> None:
    import pyarrow as pa

    def mapping(file: str) -> str | None:
        return ", ".join(f"{old} → {new}" for old, new in report.mappings.get(file, {}).items() if new) or None

    if format is Format.table:
        for file in report.read if report.dry else ():
            print(printable("\n  ".join(filter(None, (file, report.summaries.get(file), mapping(file))))))
        print(report)
        return
    lists = ("read", "updated", "unchanged", "unsettled", "left_out")
    outcomes = [
        {"file": file, "outcome": name, "mapping": mapping(file), "summary": report.summaries.get(file)}
        for name in lists
        for file in getattr(report, name)
    ]
    outcomes += [asdict(problem) | {"outcome": problem.severity} for problem in report.problems]
    schema = pa.schema(dict.fromkeys(("file", "outcome", "place", "cause", "mapping", "summary"), pa.string()))
    show(pa.Table.from_pylist(outcomes, schema), format)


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
    visibility: Annotated[
        Literal["public", "restricted", "internal"] | None,
        typer.Option(help="Default: public, or what a known file had."),
    ] = None,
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
    if bool(paths) == retry or (
        retry and any((form, collection, visibility, map, language, in_place, dry_run, restore))
    ):
        raise fonds.BadInputError(
            "Give files or folders to read, or else --retry alone, which uses the options that each file had."
        )
    archive = fonds.open(lake, scheduler=scheduler)
    with working() as progress:
        if paths:
            report = archive.ingest(
                paths,
                form=form,
                collection=collection,
                visibility=visibility,
                map=_mapped(map or []),
                language=language,
                in_place=in_place,
                restore=restore,
                dry_run=dry_run,
                progress=progress,
            )
        else:
            report = archive.retry(progress=progress)
    tell_problems(report.problems, None if dry_run else PROBLEMS_SHOWN)  # a dry run leaves no table to look them up in
    _print_report(report, format)
    if not (report.ok or report.problems or retry):
        tell("There are no files there.")
    raise typer.Exit(0 if report.ok or (retry and not report.failed) else 1)
