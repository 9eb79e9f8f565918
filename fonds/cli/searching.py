"""The commands that ask questions: boxes, documents, cells and rows."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import fonds
from fonds.cli.cards import brief_person, show_boxes, show_people, show_slips
from fonds.cli.options import CensusYear, Collection, Format, Heading, Lake, Limit, Output, Reel, Staff
from fonds.cli.output import Row, show
from fonds.paths import short_name

commands = typer.Typer()
Subject = Annotated[list[str], typer.Argument(help="What the document is about.")]


def brief_document(hit: Row) -> Row:
    return {name: hit[name] for name in ("title", "date", "url", "box", "folder")}


def brief_cell(hit: Row) -> Row:
    shown = {name: hit[name] for name in ("probability", "year", "file", "row", "column", "reading", "cell_id")}
    return shown | {"file": short_name(hit["file"], hit["page"])}


@commands.command()
def boxes(
    query: Subject,
    level: Annotated[Literal["box", "folder"], typer.Option(help="Rank boxes or folders.")] = "box",
    year: Annotated[str | None, typer.Option(help="A year or a range. It is a hint, and hides nothing.")] = None,
    collection: Collection = None,
    limit: Limit = 10,
    pull: Annotated[bool, typer.Option("--pull", help="Print a pull list: a call slip for each box.")] = False,
    staff: Staff = False,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Find which boxes or folders to open."""
    archive = fonds.open(lake, staff=staff)
    text = " ".join(query)
    if pull:
        hits = archive.boxes(text, "box", year, limit, collection=collection)["box_id"].to_pylist()
        search = {"query": text, "year": year, "collection": collection}
        show_slips(archive.pull_list(search | {"box_id": box} for box in hits), format)
        return
    show_boxes(archive.boxes(text, level, year, limit, collection=collection), format)
    if format is Format.table and len(known := archive.documents(text, min(limit, 5), collection=collection)):
        print("Already digitized:")
        show(known, format, brief_document)


@commands.command()
def documents(
    query: Subject,
    collection: Collection = None,
    limit: Limit = 10,
    staff: Staff = False,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Find documents that are already digitized."""
    show(fonds.open(lake, staff=staff).documents(" ".join(query), limit, collection=collection), format, brief_document)


@commands.command()
def cells(
    query: Annotated[list[str] | None, typer.Argument(help="The words to find.")] = None,
    column: Annotated[str | None, typer.Option(help="Search this column alone, such as name.")] = None,
    like: Annotated[str | None, typer.Option(help="A cell_id, or an image of one cell, to find the like of.")] = None,
    year: CensusYear = None,
    reel: Reel = None,
    state: Heading = None,
    county: Heading = None,
    township: Heading = None,
    district: Heading = None,
    sheet: Heading = None,
    limit: Limit = 10,
    staff: Staff = False,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Find handwritten cells by typed words or by example."""
    place = {"state": state, "county": county, "township": township, "district": district, "sheet": sheet}
    typed = " ".join(query) if query else None
    show(
        fonds.open(lake, staff=staff).cells(typed, column, limit, like=like, year=year, reel=reel, **place),
        format,
        brief_cell,
    )


def _fields(arguments: list[str]) -> dict[str, str]:
    pairs = [argument.split("=", 1) for argument in arguments if "=" in argument]
    if bare := [argument for argument in arguments if "=" not in argument]:
        pairs.append(["name", " ".join(bare)])
    if len(dict(pairs)) < len(pairs):
        raise fonds.BadInputError(
            'A field is given twice. Put quotes around a value with spaces: name="Estella Taylor".'
        )
    return dict(pairs)


@commands.command()
def rows(
    fields: Annotated[list[str] | None, typer.Argument(help='A name, and fields such as age="about 30".')] = None,
    file: Annotated[Path | None, typer.Option("--from", help="A CSV file with a person on each line.")] = None,
    year: CensusYear = None,
    reel: Reel = None,
    state: Heading = None,
    county: Heading = None,
    township: Heading = None,
    district: Heading = None,
    sheet: Heading = None,
    limit: Limit = 10,
    staff: Staff = False,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Find people on handwritten sheets.

    For example: fonds rows "Estella Taylor" birthplace=Kansas age=30

    A field is any column of the form, or surname, given_name, birth_year or living_with.
    """
    if bool(fields) == bool(file):
        raise fonds.BadInputError("Give either a person's fields or --from a CSV file, and not both.")
    place = {"state": state, "county": county, "township": township, "district": district, "sheet": sheet}
    hits = fonds.open(lake, staff=staff).rows(file or _fields(fields or []), limit, year=year, reel=reel, **place)
    if not file:
        show_people(hits, format)
        return
    from fonds.batch import REFUSED

    show(hits, format, brief_person)
    if any((note or "").startswith(REFUSED) for note in hits["note"].to_pylist()):
        raise typer.Exit(1)
