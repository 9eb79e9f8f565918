"""The commands for those who run a reading room: coverage, plan and feedback."""

from typing import Annotated, Any

import typer

import fonds
from fonds.cli.options import Collection, Format, Lake, Limit, Output
from fonds.cli.output import Row, show

commands = typer.Typer()
feedback = typer.Typer(no_args_is_help=True, help="List, approve and undo what readers have said of hits.")
commands.add_typer(feedback, name="feedback")
Ids = Annotated[list[str], typer.Argument(help="As `fonds feedback list` prints them.")]
_DETAILS = {"pages", "box_id", "visibility", "kind", "barcode", "first_year", "last_year", "has_scans", "place"}
_DETAILS |= {"boxes_with_documents", "folders_with_documents", "boxes_unmeasured", "held_from"}
_KINDS = "total, collection, series, box, year, curve, unscanned, pace, forecast, reel, column or missed"


def _amounts(row: Row) -> Row:
    """An estimate is marked ~, and what nobody knows is said to be unknown."""
    shown = {name: value for name, value in row.items() if name not in _DETAILS and not name.endswith("_estimated")}
    for name in {"held", "digitized"} & {name.removesuffix("_pages") for name in row}:
        count = row[f"{name}_pages"]
        shown[f"{name}_pages"] = "unknown" if count is None else f"{'~' * bool(row.get(f'{name}_estimated'))}{count:,}"
    return shown | ({"share": "unknown" if row["share"] is None else f"{row['share']:.1%}"} if "share" in row else {})


@commands.command()
def coverage(
    by: Annotated[str, typer.Option(help=f"One of {_KINDS}.")] = "collection",
    collection: Collection = None,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Count what is digitized against what is held."""
    kind: Any = by
    answer = fonds.open(lake, staff=True).coverage(kind, collection=collection)
    show(answer, format, _amounts if len(answer) and by not in ("pace", "forecast") else None)


def _brief_order(row: Row) -> Row:
    shown = ("priority", "collection", "box", "folder", "label", "location", "documents", "pages")
    return {name: row[name] for name in shown} | {"gain": f"{row['gain']:.{2 if row['gain'] > 1e-3 else 4}%}"}


@commands.command()
def plan(
    pages: Annotated[int, typer.Option(help="How many pages can be scanned.")],
    collection: Collection = None,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """List the folders to sample so that the most becomes findable. --format csv prints a work order."""
    show(fonds.open(lake).plan(pages, collection=collection), format, _brief_order)


@feedback.command("list")
def list_feedback(
    state: Annotated[str | None, typer.Option(help="pending, counted, approved or undone.")] = None,
    limit: Limit = 1000,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """List the feedback, newest first."""
    wanted: Any = state
    show(fonds.open(lake, staff=True).feedback(wanted, limit), format)


@feedback.command()
def approve(ids: Ids, lake: Lake = None) -> None:
    """Trust feedback. An approved correction replaces the cell's reading."""
    print(f"{fonds.open(lake, staff=True).approve(ids):,} approved.")


@feedback.command()
def undo(ids: Ids, lake: Lake = None) -> None:
    """Let feedback count for nothing. Approving it brings it back."""
    print(f"{fonds.open(lake, staff=True).undo(ids):,} undone.")


@feedback.command("correct")
def correct_cell(
    cell_id: Annotated[int, typer.Argument(help="As `fonds cells` prints it.")],
    text: Annotated[str, typer.Argument(help="What is written in the cell, with a dash for a repeated surname.")],
    lake: Lake = None,
) -> None:
    """Correct a cell's reading, as staff. It prints the id by which to undo that."""
    print(fonds.open(lake, staff=True).give_feedback(cell_id, "correction", text=text))
