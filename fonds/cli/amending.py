"""The commands by which staff overrule what was ingested: remove, access and correct."""

from typing import Annotated, Literal

import typer

import fonds
from fonds.cli.options import Lake, Scheduler
from fonds.cli.working import working

commands = typer.Typer()
Value = Annotated[str | None, typer.Option(help='The right value, or "" to go back to what was read.')]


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
    with working() as progress:
        count = len(fonds.open(lake, scheduler=scheduler).remove(names, purge=purge, progress=progress))
    print(f"{'Erased' if purge else 'Removed'} {count:,} {'file' if count == 1 else 'files'}.")


@commands.command()
def access(
    collection: str,
    setting: Annotated[
        Literal["public", "restricted", "internal", "as-described"],
        typer.Argument(help="Public lifts a restriction; it never shows what is internal."),
    ],
    series: Annotated[str | None, typer.Option(help="Only this series.")] = None,
    box: Annotated[str | None, typer.Option(help="Only this box, or these, such as 1-3.")] = None,
    folder: Annotated[str | None, typer.Option(help="Only this folder, by number or label.")] = None,
    note: Annotated[str | None, typer.Option(help="What readers are told of a restriction.")] = None,
    lake: Lake = None,
) -> None:
    """Overrule what the description says of who may see a collection, or part of one."""
    chosen = None if setting == "as-described" else setting
    with working() as progress:
        count = fonds.open(lake).set_access(
            collection, chosen, series=series, box=box, folder=folder, note=note, progress=progress
        )
    print(f"That covers {count:,} {'box or folder' if count == 1 else 'boxes and folders'}.")


@commands.command()
def correct(
    scans: Annotated[str, typer.Argument(help="A scan, a folder of scans or a reel.")],
    state: Value = None,
    county: Value = None,
    township: Value = None,
    district: Value = None,
    sheet: Value = None,
    pages: Annotated[str | None, typer.Option(help="Only these pages of one file, such as 3-40.")] = None,
    lake: Lake = None,
) -> None:
    """Correct the heading of sheets. The correction outlives reading them again."""
    given = {"state": state, "county": county, "township": township, "district": district, "sheet": sheet}
    count = fonds.open(lake).correct(
        scans, pages, **{field: value for field, value in given.items() if value is not None}
    )
    print(f"Corrected {count:,} {'sheet' if count == 1 else 'sheets'}.")
