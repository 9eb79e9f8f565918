"""Score handwriting search on labelled sheets. Every method goes through the public API and the same measures."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import pyarrow as pa

import fonds
from fonds.archive import Archive
from fonds.evaluation.labels import Key, Labels, labelled_cells, lake_of, read_labels
from fonds.models.handwriting.alphabet import words

_DEPTH, _TOPS = 1000, (1, 5, 10)


def _score_column(
    archive: Archive, column: str, labels: Labels, cells: dict[Key, dict[str, object]]
) -> dict[str, list[float]]:
    """Each measure's value for each query or cell."""
    key_of = {cell["cell_id"]: key for key, cell in cells.items()}
    scores = defaultdict[str, list[float]](list)

    def ranked(query: str | None = None, like: object = None) -> list[Key]:
        found = archive.cells(query, column, _DEPTH, like=like)["cell_id"].to_pylist()
        return [key_of[cell] for cell in found if cell in key_of]

    texts = set(labels.values())
    for query in {word for text in texts for word in text.split() if len(word) > 2} if column == "name" else texts:
        relevant = {key for key, text in labels.items() if f" {query} " in f" {text} "}
        ranks = [rank for rank, key in enumerate(ranked(query), 1) if key in relevant]
        scores["typed_map"].append(sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant))
    for key, text in labels.items():
        nearest = ranked(like=cells[key]["cell_id"]) if key in cells else []
        for top in _TOPS:  # as in the paper: the share of the nearest cells that say the same
            scores[f"example_top_{top}"].append(sum(labels[other] == text for other in nearest[:top]) / top)
        if archive.settings.method == "reader":
            scores["read"].append(key in cells and "".join(words(str(cells[key]["reading"]))) == text.replace(" ", ""))
    return scores


def evaluate_cells(labels_file: Path, scans: Sequence[Path], form: str, methods: Sequence[str]) -> pa.Table:
    """Percentages for each method and column, and for all columns together."""
    labels, rows = read_labels(labels_file), []
    with lake_of(scans, form, methods) as lake:
        for method in methods:
            archive = fonds.open(lake, method=method)
            every = defaultdict[str, list[float]](list)
            cells, by_column = labelled_cells(archive, labels), {}
            for column in dict.fromkeys(column for _, _, column in labels):
                by_column[column] = _score_column(
                    archive, column, {k: t for k, t in labels.items() if k[2] == column}, cells
                )
                for measure, values in by_column[column].items():
                    every[measure] += values
            for column, scores in [*by_column.items(), ("all", every)]:
                figures = {measure: round(100 * mean(values), 1) for measure, values in scores.items()}
                rows.append({"method": method, "column": column, "cells": len(scores["example_top_1"])} | figures)
    measures = dict.fromkeys(("typed_map", *(f"example_top_{top}" for top in _TOPS), "read"), pa.float64())
    return pa.Table.from_pylist(
        rows, pa.schema({"method": pa.string(), "column": pa.string(), "cells": pa.int64()} | measures)
    )
