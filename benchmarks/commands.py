"""Time each command and call on the demo's archive, enlarged: python -m benchmarks.commands [TIMES…]

A command starts a new process, so it is cold. A call's `first` time is on a newly opened archive, with nothing loaded
from the lake but its imports done.
"""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import fonds
from benchmarks.common import median_ms, report, run
from benchmarks.enlarged import SIZES, enlarged
from fonds.archive import Archive
from fonds.demo.archive import BOX_QUERY, PERSON_QUERY

_SQL = "SELECT birthplace, count(*) FROM people GROUP BY ALL"
Asked = dict[str, tuple[str | None, Callable[[Archive], object] | None]]  # each one's command and call


def _reading(archive: Archive) -> Asked:
    cell = archive.cells("Vermont", "birthplace")["cell_id"][0].as_py()
    people = archive.rows(PERSON_QUERY, 20)["person_id"].to_pylist()
    picks = [{"box_id": box, "query": BOX_QUERY} for box in archive.boxes(BOX_QUERY)["box_id"].to_pylist()]
    document = archive.documents("high water")["document_id"][0].as_py()
    return {
        "--help": ("--help", None),
        "status": ("status", Archive.status),
        "boxes": (f"boxes {BOX_QUERY}", lambda a: a.boxes(BOX_QUERY)),
        "documents": ("documents high water", lambda a: a.documents("high water")),
        "cells": ("cells Marlowe --column name", lambda a: a.cells("Marlowe", "name")),
        "cells, in every column": ("cells Marlowe", lambda a: a.cells("Marlowe")),
        "cells, by example": (f"cells --like {cell}", lambda a: a.cells(like=cell)),
        "rows": (shlex.join(["rows", *map("=".join, PERSON_QUERY.items())]), lambda a: a.rows(PERSON_QUERY)),
        "sql": (shlex.join(["sql", _SQL]), lambda a: a.sql(_SQL)),
        "select": (None, lambda a: a.select(_SQL)),
        "coverage": ("coverage", Archive.coverage),
        "coverage, by reel": ("coverage --by reel", lambda a: a.coverage("reel")),
        "plan": ("plan --pages 2000", lambda a: a.plan(2000)),
        "export": ("export people people.csv --overwrite", lambda a: a.export("people", "people.csv", overwrite=True)),
        "runs": ("runs", Archive.runs),
        "releases": ("releases", Archive.releases),
        "feedback": ("feedback list", Archive.feedback),
        "pull_list": (None, lambda a: a.pull_list(picks)),
        "page": (None, lambda a: a.page(document)),
        "images": (None, lambda a: a.images(people, columns=["name", "age"])),
        "sheet": (None, lambda a: a.sheet(people[0])),
        "sheet_image": (None, lambda a: a.sheet_image(people[0])),
        "reels": (None, Archive.reels),
    }


def _writing(sources: Path, archive: Archive) -> dict[str, list[object]]:
    """In order: each leaves the lake as the next needs it."""
    Path("reel").mkdir()
    Path("reel/new.jpg").write_bytes(next(sources.glob("*/reel-*/*.jpg")).read_bytes() + b"\0")
    Path("list.csv").write_text("collection,box,folder,folder_label\nGifts,1,1,Diaries of a ferryman\n")
    Path("fonds.toml").write_text(f'[[sources]]\npath = "{sources}"\nform = "us-1940"\n')
    return {
        "ingest, with nothing new": ["ingest", sources],
        "run, with nothing new": ["run"],
        "ingest of a sheet": ["ingest", "reel", "--form", "us-1940"],
        "ingest of an inventory": ["ingest", "list.csv"],
        "correct": ["correct", "reel", "--township", "Demo Falls"],
        "access": ["access", archive.collections()[0], "restricted", "--box", "1"],
        "remove": ["remove", "reel"],
        "rollback": ["rollback", archive.release + 1],
        "clean": ["clean"],
        "verify": ["verify"],
        "backup": ["backup", "backup"],
    }


def measure(times: int, folder: Path) -> None:
    demo = enlarged(times)
    lake = shutil.copytree(demo / "lake", folder / "lake", copy_function=os.link)  # a lake's files never change
    os.environ["FONDS_LAKE"] = str(lake)
    archive = fonds.open(staff=True)
    for name, (command, call) in _reading(archive).items():
        figures = {}
        if command:
            figures["command_ms"] = median_ms(lambda command=command: run(*shlex.split(command)), 3)
        if call:
            call(archive)
            figures["first_ms"] = median_ms(lambda call=call: call(fonds.open(staff=True)), 3)
            figures["warm_ms"] = median_ms(lambda call=call: call(archive), 5)
        report(f"{times:,} x, {name}", figures)
    for name, arguments in _writing(demo / "sources", archive).items():
        report(f"{times:,} x, {name}", {"command_ms": median_ms(lambda arguments=arguments: run(*arguments), 1)})


if __name__ == "__main__":
    for size in [*map(int, sys.argv[1:])] or SIZES:
        with tempfile.TemporaryDirectory(dir=enlarged(size)) as scratch, chdir(scratch):
            measure(size, Path(scratch))
