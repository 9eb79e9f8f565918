"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import io
import sys
from typing import Annotated

import typer

import fonds
from fonds.cli import evaluating, keeping, modelling, searching, showing
from fonds.cli.output import tell

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for panel in (
    (searching.boxes, searching.documents, searching.cells, searching.rows, searching.sql),
    (keeping.ingest, keeping.remove, keeping.correct, keeping.status),
    (showing.dashboard, showing.demo, modelling.train),
):
    for command in panel:
        app.command()(command)

form = typer.Typer(no_args_is_help=True, help="Learn, check and list the templates of ruled forms.")
form.command("learn")(modelling.learn_form)
form.command("check")(modelling.check_form)
form.command("list")(modelling.list_forms)
app.add_typer(form, name="form")

evaluation = typer.Typer(no_args_is_help=True, help="Score searches against labels.")
evaluation.command("boxes")(evaluating.boxes)
evaluation.command("cells")(evaluating.cells)
evaluation.command("indices")(evaluating.indices)
app.add_typer(evaluation, name="eval")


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
