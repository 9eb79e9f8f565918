"""Ingest SUSHI with a sample of its documents and with all of them, and time a query beside bm25s alone."""

import csv
import tempfile
from itertools import groupby
from pathlib import Path
from statistics import median

import bm25s

import fonds
from benchmarks.common import DATA, report, require_data, timed

SUSHI = DATA / "sushi"


def _measure(documents: list[dict[str, str]], queries: list[str]) -> dict[str, float]:
    figures, ours, theirs = {"documents": float(len(documents))}, [], []
    with tempfile.TemporaryDirectory() as scratch:
        with Path(scratch, "documents.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(documents[0]))
            writer.writeheader()
            writer.writerows(documents)
        archive = fonds.open(Path(scratch, "lake"))
        with timed(figures, "ingest_seconds"):
            archive.ingest([SUSHI / "folders.csv", file.name], collection="brazil")
        boxes = groupby(sorted(documents, key=lambda row: row["box"]), lambda row: row["box"])
        peer = bm25s.BM25()
        texts = [" ".join(row["title"] for row in rows) for _, rows in boxes]
        peer.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
        for query in queries:
            with timed(clock := {}, "fonds"):
                archive.boxes(query)
            with timed(clock, "bm25s"):
                peer.retrieve(bm25s.tokenize(query, show_progress=False), k=10, show_progress=False)
            ours.append(1000 * clock["fonds"])
            theirs.append(1000 * clock["bm25s"])
    return figures | {"query_ms": median(ours), "bm25s_alone_ms": median(theirs)}


if __name__ == "__main__":
    require_data()
    with (SUSHI / "documents.csv").open(encoding="utf-8", newline="") as source:
        every = list(csv.DictReader(source))
    for step in (10, 1):
        report("SUSHI", _measure(every[::step], [row["title"] for row in every[7::300]]))
