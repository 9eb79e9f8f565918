"""Search a state's worth of names, 4 million, beside DuckDB and exact FAISS; then add a sheet to them.

The real sheets are among generated ones, and the queries are the real names. The lake is kept in the cache for the next
run. Give a number to generate another amount, and then the names of the measures to run only those.
"""

import csv
import multiprocessing
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
import numpy as np
import psutil

import fonds
from benchmarks.common import (
    SHEETS,
    peak_megabytes,
    report,
    require_data,
    run,
    shifted_sheets,
    size_of,
    timed,
    worker_peak,
)
from fonds.archive import Archive

_COMPARED, _PEOPLE_COMPARED = 48, 4  # queries that are also scored on every cell. Any of the cells that tie is right.
_COMMON = ("Smith", "Johnson", "Williams", "Jones", "Brown")


def _names() -> list[str]:
    with (SHEETS.parent / "labels.csv").open(encoding="utf-8") as file:
        return [row["text"] for row in csv.DictReader(file) if row["column"] == "name" and row["text"] != "?"]


def _queries() -> list[str]:
    """Single words of the real names and, one time in four, a whole name."""
    from fonds.models.handwriting.alphabet import words

    rng, names = np.random.default_rng(0), _names()
    single = rng.permutation(sorted({word for name in names for word in words(name) if len(word) > 2}))
    whole = rng.permutation(sorted({" ".join(words(name)[1::-1]) for name in names if "," in name[2:]}))
    return [str(query) for n, name in enumerate(whole[:50]) for query in (*single[3 * n : 3 * n + 3], name)]


def _milliseconds(ask: Callable[[Any], object], queries: list) -> float:
    """The median, after one query to warm up."""
    ask(queries[0])
    clock: dict = {}
    for number, query in enumerate(queries):
        with timed(clock, number):
            ask(query)
    return 1000 * median(clock.values())


def real_names(archive: Archive) -> list[int]:
    real = """SELECT cell_id FROM cells WHERE "column" = 'name' AND reel NOT LIKE 'generated%' AND reading != ''"""
    return archive.sql(f"{real} ORDER BY 1")["cell_id"].to_pylist()


def _agreements(lake: str, queries: list[str]) -> list[float]:
    """Each query's hits are judged by the probability that they have when every cell is scored."""
    archive = fonds.open(lake)
    every = fonds.open(lake, shortlist=10**9)
    agreed = []
    for query in queries:
        exact = every.cells(query, "name", 200_000)
        ids = exact["cell_id"].to_numpy()
        probabilities = exact["probability"].to_numpy()
        hits = archive.cells(query, "name")["cell_id"].to_numpy()
        agreed.append(np.count_nonzero(np.isin(hits, ids[probabilities >= probabilities[9]])) / 10)
    return agreed


def _in_processes(work: Callable[..., Any], lake: str, *shares: list) -> list:
    with ProcessPoolExecutor(len(shares), multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(work, [lake] * len(shares), shares))


def typed(archive: Archive) -> dict[str, float]:
    queries, database = _queries(), duckdb.connect()
    readings = archive.sql("""SELECT cell_id, lower(reading) AS reading FROM cells WHERE "column" = 'name'""")
    database.from_arrow(readings).create("names")  # the peer has its table in memory, and every core
    scan = "SELECT cell_id FROM names ORDER BY jaro_winkler_similarity(reading, ?) DESC LIMIT 10"
    for file in Path(archive.url, "indices").rglob("*.*"):
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    from_disk, ours = (_milliseconds(lambda query: archive.cells(query, "name"), queries) for _ in range(2))
    peer = _milliseconds(lambda query: database.execute(scan, [query]).fetchall(), queries[:20])
    agreed = _in_processes(_agreements, archive.url, queries[:_COMPARED:2], queries[1:_COMPARED:2])
    figures = {"from_disk_ms": from_disk, "ms": ours, "duckdb_ms": peer, "times_as_fast": peer / ours}
    return figures | {"top_10_agree": 100 * np.mean(agreed)}


def example(archive: Archive) -> dict[str, float]:
    import faiss

    from fonds.search.cells.examples import locate_cell
    from fonds.search.sheets.columns import columns_of

    cells = real_names(archive)
    (column,) = columns_of(archive._newest(), "name")
    exact = faiss.IndexFlatL2(64)
    every = fonds.open(archive.url, index={"probed": 1})
    for shard in column.shards:
        exact.add(shard.vectors("vector", "name").astype(np.float32))
    vectors = [column.vector("vector", locate_cell(archive._newest(), cell)[1]) for cell in cells]
    tenths = exact.search(np.array(vectors, np.float32), 11)[0][:, 10]  # the nearest is the example itself
    near = [column.nearest("vector", vector, 11, None)[1][1:] for vector in vectors]
    hits = [[each.cells(like=cell)["probability"].to_numpy() for each in (archive, every)] for cell in cells]
    ours = _milliseconds(lambda cell: archive.cells(like=cell), cells)
    peer = _milliseconds(lambda vector: exact.search(vector[None].astype(np.float32), 10), vectors[:30])
    return {
        "ms": ours,
        "exact_faiss_ms": peer,
        "times_as_fast": peer / ours,
        "recall_at_10": 100 * np.mean(np.array(near) <= tenths[:, None]),
        "hits_agree": 100 * np.mean([found >= best[-1] for found, best in hits]),
    }


def _common_people(archive: Archive, count: int) -> list[tuple[int, dict[str, str]]]:
    """People with the commonest surnames, sought by name, by name and age, and with no given name."""
    found = archive.sql(
        "SELECT * FROM (SELECT person_id, surname, given_name, age, birthplace FROM people WHERE surname IN ? "
        "AND given_name IS NOT NULL AND birthplace ~ '[A-Za-z ]+' AND age ~ '[1-9][0-9]?') ORDER BY person_id LIMIT ?",
        [list(_COMMON), count],
    )
    people = []
    for number, person in enumerate(found.to_pylist()):
        name = {"name": f"{person['given_name'].split()[0]} {person['surname']}"}
        age = {"age": person["age"]}
        place = {"birthplace": person["birthplace"]}
        kinds = (
            name | age | place,
            name | {"age": f"about {person['age']}"},
            {"surname": person["surname"]} | age | place,
        )
        people.append((person["person_id"], kinds[number % 3]))
    return people


def _people_agreements(lake: str, queries: list[dict[str, str]]) -> list[float]:
    archive = fonds.open(lake)
    every = fonds.open(lake, shortlist=10**9)
    agreed = []
    for query in queries:
        exact = every.rows(query, 300)
        ids = exact["person_id"].to_numpy()
        probabilities = exact["probability"].to_numpy()
        hits = archive.rows(query)["person_id"].to_numpy()
        agreed.append(np.count_nonzero(np.isin(hits, ids[probabilities >= probabilities[9]])) / 10)
    return agreed


def people(archive: Archive) -> dict[str, float]:
    queries = [query for _, query in _common_people(archive, 30)]
    agreed = _in_processes(_people_agreements, archive.url, queries[:_PEOPLE_COMPARED:2], queries[1:_PEOPLE_COMPARED:2])
    return {"ms": _milliseconds(archive.rows, queries), "top_10_agree": 100 * np.mean(agreed)}


def _serve(lake: str, asked: list) -> dict[str, float]:
    archive, (cells, persons) = fonds.open(lake), asked
    for query, cell in zip(_queries(), cells, strict=False):
        archive.cells(query, "name")
        archive.cells(like=cell)
    names = peak_megabytes()
    for query in persons:
        archive.rows(query)
    mapped = psutil.Process().memory_info().shared / 1e6
    return {"names_mb": names, "with_people_mb": peak_megabytes(), "of_that_mapped_files_mb": mapped}


def memory(archive: Archive) -> dict[str, float]:
    """The peak of a new process that answers 200 queries by text, as many by example and 30 for people."""
    asked = [real_names(archive), [query for _, query in _common_people(archive, 30)]]
    return _in_processes(_serve, archive.url, asked)[0]


def commands(archive: Archive) -> dict[str, float]:
    asked = {"cells": ["cells", "Taylor", "--column", "name"], "rows": ["rows", "John Smith, about 30, born in Kansas"]}
    return {
        f"{name}_ms": _milliseconds(lambda words: run(*words, "--lake", archive.url), [words] * 3)
        for name, words in asked.items()
    }


def adding(archive: Archive) -> dict[str, float]:
    """One real sheet, by the command line, into a full reel. A lake's files never change, so links can copy it."""
    times = defaultdict(list)
    for _ in range(3):
        with tempfile.TemporaryDirectory(dir=Path(archive.url).parent) as scratch:
            (sheet,) = shifted_sheets(Path(scratch, "generated-0"), 1)
            shutil.copytree(archive.url, Path(scratch, "large"), copy_function=os.link)
            for lake in ("empty", "large"):
                with timed(clock := {}, lake):
                    run("ingest", sheet, "--form", "us-1940", "--lake", Path(scratch, lake))
                times[lake].append(clock[lake])
    empty = median(times["empty"])
    large = median(times["large"])
    return {"to_an_empty_lake_s": empty, "to_this_one_s": large, "times_the_cost": large / empty}


def large_lake(count: int) -> Archive:
    from benchmarks.filling import fill
    from benchmarks.generated import READ

    archive = fonds.open(READ / f"lake-{count}")
    if archive.release < 2:
        archive.ingest(SHEETS, form="us-1940")
        with timed(figures := {}, "seconds"), worker_peak(figures):
            fill(archive, count)
        report("Generating and indexing", figures | {"lake_gb": size_of(archive.url) / 1e9})
    return archive


if __name__ == "__main__":
    require_data()
    lake = large_lake(int(sys.argv[1]) if sys.argv[1:] else 4_000_000)
    for measure in (typed, example, people, memory, commands, adding):
        if measure.__name__ in (sys.argv[2:] or [measure.__name__]):
            report(measure.__name__, measure(lake))
