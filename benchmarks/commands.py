"""Time each search on the real data: from a cold command line, and through Python once it is warm."""

import subprocess
import tempfile
from statistics import median

import fonds
from benchmarks.common import DATA, FONDS, SHEETS, report, require_data, timed

PERSON = {"name": "Estella Taylor", "age": "30", "birthplace": "Kansas"}


def _median_ms(action, rounds: int) -> float:
    clocks = [dict[str, float]() for _ in range(rounds)]
    for clock in clocks:
        with timed(clock, "it"):
            action()
    return 1000 * median(clock["it"] for clock in clocks)


def main(lake: str) -> None:
    archive = fonds.open(lake)
    archive.ingest([SHEETS, DATA / "sushi" / "folders.csv"], form="us-1940")
    cell = archive.cells("Kansas", "birthplace")["cell_id"][0].as_py()
    query = "SELECT birthplace, count(*) FROM people GROUP BY ALL"
    searches = {
        "boxes": (["boxes", "coffee quota"], lambda: archive.boxes("coffee quota")),
        "cells": (["cells", "Birdsell", "--column", "name"], lambda: archive.cells("Birdsell", "name")),
        "cells by example": (["cells", "--like", str(cell)], lambda: archive.cells(like=cell)),
        "rows": (["rows", *map("=".join, PERSON.items())], lambda: archive.rows(PERSON)),
        "sql": (["sql", query], lambda: archive.sql(query)),
        "ingest, nothing new": (["ingest", str(SHEETS)], lambda: archive.ingest(SHEETS)),
    }
    report("--help", {"command_ms": _median_ms(lambda: subprocess.run([FONDS, "--help"], capture_output=True), 5)})
    for name, (arguments, call) in searches.items():
        command = [FONDS, *arguments, "--lake", lake]
        cold = _median_ms(lambda command=command: subprocess.run(command, check=True, capture_output=True), 5)
        report(name, {"command_ms": cold, "python_ms": _median_ms(call, 21)})


if __name__ == "__main__":
    require_data()
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
