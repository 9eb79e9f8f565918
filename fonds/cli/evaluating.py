"""The commands that score searches and indices."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fonds.cli.options import Format, Output
from fonds.cli.output import printable, show, tell


class Method(StrEnum):
    reader = "reader"
    profile = "profile"


Labels = Annotated[Path, typer.Argument(help="A CSV file with the columns sheet, row, column and text.")]
Scans = Annotated[
    list[Path] | None, typer.Option(help="A folder of scans; may be repeated. Default: sheets/ beside the labels.")
]
Form = Annotated[str, typer.Option(help="Their form.")]


def cells(
    labels: Labels,
    scans: Scans = None,
    form: Form = "auto",
    method: Annotated[list[Method] | None, typer.Option(help="Give it twice to compare. Default: reader.")] = None,
    format: Output = Format.table,
) -> None:
    """Score handwriting search on labelled sheets, in a lake of its own."""
    from fonds.evaluation.cells import evaluate_cells

    methods = [each.value for each in method or [Method.reader]]
    show(evaluate_cells(labels, scans or [labels.parent / "sheets"], form, methods), format)


def indices(
    labels: Labels,
    scans: Scans = None,
    form: Form = "auto",
    method: Annotated[
        Method, typer.Option(help="Whose vectors to index: the paper's, or the reader's.")
    ] = Method.profile,
    most: Annotated[int, typer.Option(min=100, max=1_000_000, help="The most cells to time the indices on.")] = 10_000,
    runs: Annotated[int, typer.Option(min=2, max=1000, help="How often each choice of references is drawn.")] = 20,
    out: Annotated[Path, typer.Option(help="The picture to write: .png, .svg or .pdf.")] = Path("indices.png"),
    format: Output = Format.table,
) -> None:
    """Redraw the census paper's figures: time to build, query and merge, and accuracy by choice of references."""
    from fonds.evaluation.figures import checked_picture, draw_indices
    from fonds.evaluation.indices import evaluate_indices

    checked_picture(out)
    measures = evaluate_indices(labels, scans or [labels.parent / "sheets"], form, method.value, most, runs)
    show(measures, format)
    draw_indices(measures, out)
    tell(f"Drew {printable(out)}.")
