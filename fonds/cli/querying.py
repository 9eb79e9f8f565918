"""The commands that give out the lake's tables: sql and export."""

from pathlib import Path
from typing import Annotated

import typer

import fonds
from fonds.cli.options import Format, Lake, Output
from fonds.cli.output import printable

commands = typer.Typer()


@commands.command()
def sql(
    query: Annotated[str | None, typer.Argument(help="DuckDB SQL. Without it, a shell opens.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Stream the answer to a .parquet, .csv, .jsonl or .xlsx file.")
    ] = None,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Query the lake's tables. SQL is for staff: it sees every row."""
    from fonds.cli.shell import Shell

    with fonds.open(lake).connect() as session:
        shell = Shell(session, format, out)
        if query is None:
            shell.converse()
        else:
            shell.answer(query)


@commands.command()
def export(
    what: Annotated[str, typer.Argument(help="A table, or page-xml for the sheets with their readings.")],
    out: Annotated[Path, typer.Argument(help="A .csv, .xlsx, .parquet or .jsonl file; for page-xml, a folder.")],
    staff: Annotated[bool, typer.Option("--staff", help="Export restricted and internal records too.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")] = False,
    lake: Lake = None,
) -> None:
    """Write a table as CSV, XLSX, Parquet or JSON Lines, or the sheets as PAGE XML."""
    count = fonds.open(lake, staff=staff).export(what, out, overwrite=overwrite)
    noun = ("" if staff else "public ") + ("sheet" if what == "page-xml" else "row")
    print(f"Wrote {count:,} {noun}{'s' * (count != 1)} to {printable(out)}.")
