"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import fonds
from fonds.cli import (
    amending,
    caring,
    evaluating,
    ingesting,
    modelling,
    operating,
    querying,
    reviewing,
    searching,
    showing,
)
from fonds.cli.output import tell
from fonds.starting import lighten_imports

_SECTIONS = {
    "Start here": (showing, ingesting),
    "Search": (searching, querying),
    "For staff": (reviewing, amending),
    "Run and look after the lake": (operating, caring),
    "Models": (modelling, evaluating),
}


class _Sectioned(TyperGroup):
    """Typer's own sections need Rich, which would double the time that `--help` takes."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, parts in _SECTIONS.items():
            names = [name for part in parts for name in typer.main.get_group(part.commands).commands]
            with formatter.section(title):
                formatter.write_dl([(f"{name:9}", self.commands[name].get_short_help_str(200)) for name in names])


app = typer.Typer(
    cls=_Sectioned, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for _parts in _SECTIONS.values():
    for _part in _parts:
        app.add_typer(_part.commands)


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
    lighten_imports()
    try:
        app(prog_name="fonds")
    except fonds.FondsError as error:
        tell(f"fonds: {error}")
        sys.exit(2)
    finally:
        gc.freeze()
