"""The commands that score searches and indices."""

from enum import StrEnum
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

import typer

from fonds.cli.options import Format, Output
from fonds.cli.output import printable, show, tell
from fonds.cli.working import working
from fonds.errors import BadInputError

commands = typer.Typer()
scoring = typer.Typer(no_args_is_help=True, help="Score searches against labels.")
commands.add_typer(scoring, name="eval")


class Method(StrEnum):
    reader = "reader"
    profile = "profile"


class Sampling(StrEnum):
    even = "even"
    uneven = "uneven"


Labels = Annotated[Path, typer.Argument(help="A CSV file with the columns sheet, row, column and text.")]
Scans = Annotated[
    list[Path] | None, typer.Option(help="A folder of scans; may be repeated. Default: sheets/ beside the labels.")
]
Form = Annotated[str, typer.Option(help="Their form.")]


@scoring.command()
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


@scoring.command()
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


@scoring.command()
def boxes(
    inventories: Annotated[list[Path], typer.Argument(help="The folders and all the documents of one collection.")],
    sample: Annotated[list[Sampling] | None, typer.Option(help="May be repeated. Default: even.")] = None,
    per_box: Annotated[
        list[int] | None, typer.Option(min=1, help="Known documents; may be repeated. Default: 5.")
    ] = None,
    boxes: Annotated[list[int] | None, typer.Option(min=0, help="How many, or 0 for all; may be repeated.")] = None,
    graphs: Annotated[
        Literal["none", "default", "variants", "all"],
        typer.Option(help="Edgeformer's: add the paper's variants, or its year ablation too."),
    ] = "default",
    draws: Annotated[int, typer.Option(min=1, max=1000, help="Samples; each trains every system afresh.")] = 3,
    seed: Annotated[int, typer.Option(min=0, help="Of the first draw.")] = 0,
    topics: Annotated[Path | None, typer.Option(help="Ask these: a CSV file of topic, title and description.")] = None,
    qrels: Annotated[Path | None, typer.Option(help="The topics' judged folders, in TREC's form.")] = None,
    runs: Annotated[Path | None, typer.Option(help="A folder to write the topics' TREC runs to.")] = None,
    format: Output = Format.table,
) -> None:
    """Score box search as the box paper does: know a few documents a box, and ask for others by their titles."""
    from fonds.evaluation.boxes import evaluate_boxes, evaluate_topics
    from fonds.evaluation.drawing import Draw
    from fonds.settings import load_settings

    kinds = product(sample or [Sampling.even], per_box or [5], boxes or [0])
    samples = list(
        dict.fromkeys(Draw(seed, count, kind is Sampling.uneven, size or None) for kind, count, size in kinds)
    )
    with working() as progress:
        if not (topics or qrels or runs):
            scores = evaluate_boxes(inventories, samples, draws, graphs, load_settings(), progress)
        elif topics and qrels and len(samples) == 1:
            scores = evaluate_topics(inventories, (topics, qrels), samples[0], draws, runs, load_settings(), progress)
        else:
            raise BadInputError("Topics need both --topics and --qrels, and one kind of sample.")
    show(scores, format)
