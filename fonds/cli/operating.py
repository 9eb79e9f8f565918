"""The commands that query the lake, run it and look after it."""

from typing import Annotated

import typer

import fonds
from fonds.cli.options import Format, Lake, Output
from fonds.cli.output import show

commands = typer.Typer()


@commands.command()
def sql(
    query: Annotated[str, typer.Argument(help="DuckDB SQL.")], lake: Lake = None, format: Output = Format.table
) -> None:
    """Query the lake's tables. SQL is for staff: it sees every row."""
    show(fonds.open(lake).sql(query), format)
