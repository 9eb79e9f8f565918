"""The commands that make models: form and train."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import fonds
from fonds.cli.options import Lake
from fonds.cli.output import print_table, printable, tell

commands = typer.Typer()
forms = typer.Typer(no_args_is_help=True, help="Learn, check and list the templates of ruled forms.")
commands.add_typer(forms, name="form")


@forms.command("learn")
def learn_form(
    scans: Annotated[
        list[str], typer.Argument(help="A few filled sheets of one form, the right way up, or their folder.")
    ],
    name: Annotated[str | None, typer.Option(help="Default: the name of --out, or of the scans' folder.")] = None,
    out: Annotated[Path | None, typer.Option(help="The template to write. Default: NAME.toml.")] = None,
    rows: Annotated[
        int | None, typer.Option(min=5, max=255, help="How many rows, if the count found is wrong.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a template that exists.")] = False,
) -> None:
    """Find a form's grid, and write a template to edit and a picture to check it by."""
    from fonds.pipelines.sheets.templates import learn_template

    learned = learn_template(scans, name, out, rows, overwrite=overwrite)
    for problem in learned.problems:
        tell(f"{problem.severity}: {problem}")
    template, path = learned.template, printable(learned.path)
    print(f"{template.rows} rows and {len(template.columns)} columns. Look at {printable(learned.picture)}.")
    print(f"Name the columns in {path}, then: fonds ingest SCANS --form {path}")


@forms.command("check")
def check_form(
    form: Annotated[str, typer.Argument(help="A form's name, or a template file.")],
    scan: Annotated[Path, typer.Argument(help="A sheet of that form.")],
    out: Annotated[Path, typer.Option(help="The picture to write.")] = Path("form-check.png"),
) -> None:
    """Draw a template over a sheet, to check your edits."""
    from fonds.pipelines.sheets.templates import check_template

    print(f"It is {check_template(form, scan, out).name}. Look at {printable(out)}.")


@forms.command("list")
def list_forms() -> None:
    """List the forms that fonds ships, with their columns."""
    from fonds.models.forms.template import shipped_templates

    found = [
        (t.name, t.rows, ", ".join(c.name for c in t.columns if c.holds != "print"))
        for t in shipped_templates().values()
    ]
    print_table(["form", "rows", "columns"], found)


@commands.command()
def train(
    data: Annotated[
        Path | None, typer.Argument(help="A folder with census-cells.parquet, open-lines.parquet and fonts/.")
    ] = None,
    unlabelled: Annotated[
        Path | None, typer.Option(help="A folder of unlabelled census sheets to self-train on.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the reader and its checkpoint.")] = Path("fonds-reader"),
    steps: Annotated[
        int | None, typer.Option(min=1, help="Default: 200 to adapt, or as many as the shipped reader had.")
    ] = None,
    lake: Lake = None,
) -> None:
    """Adapt the lake's handwriting reader to approved feedback, or train a new one on DATA.

    With DATA, run it again to go on from its checkpoint.
    """
    if data:
        from fonds.pipelines.sheets.training import train_reader

        logging.basicConfig(format="%(message)s")
        logging.getLogger("fonds").setLevel(logging.INFO)
        reader = printable(train_reader(data, unlabelled, out, steps))
    elif unlabelled:
        raise fonds.BadInputError("--unlabelled is for training a new reader: give DATA too.")
    else:
        done = fonds.open(lake).adapt_reader(out, steps)
        reader = printable(done.reader)
        print(
            f"Of {done.cells:,} cells, a fifth were held out: {done.before:.1%} of their characters were misread,",
            end=" ",
        )
        print(f"and now {done.after:.1%}.")
    print(f'Wrote {reader}. To use it, set reader = "{reader}" in fonds.toml, and ingest the sheets again.')
