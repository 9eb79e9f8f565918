"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import io
import sys
from typing import Annotated

import typer

import fonds
from fonds.cli import evaluating, keeping, modelling, operating, searching, showing
from fonds.cli.output import tell

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for part in (searching, keeping, operating, showing, modelling, evaluating):
    app.add_typer(part.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fonds {fonds.__version__}")
        raise typer.Exit


@app.callback()
def _fonds(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Search what archives have not transcribed or even scanned."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="fonds")
    except fonds.FondsError as error:
        tell(f"fonds: {error}")
        sys.exit(2)
