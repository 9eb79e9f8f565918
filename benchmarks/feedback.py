"""What feedback gains, from simulated readers a fifth of whose clicks and corrections are wrong."""

import secrets
import shutil
import sys
import tempfile
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.stats import ttest_rel

import fonds
from benchmarks.common import DATA, SHEETS, report, require_data
from fonds.archive import Archive
from fonds.evaluation.labels import labelled_cells, lake_of, read_labels
from fonds.models.handwriting.alphabet import squeezed
from fonds.search.feedback.giving import append

WRONG, READERS, PAGE = 0.2, 3, 20
Search = tuple[str, str]  # a column, and words or an example's cell_id


class Trial:
    def __init__(self, archive: Archive) -> None:
        labels = read_labels(DATA / "census-1940" / "labels.csv")
        cells = labelled_cells(archive, labels)
        self.text = {cell["cell_id"]: labels[key] for key, cell in cells.items()}
        self.reading = {cell["cell_id"]: str(cell["reading"]) for cell in cells.values()}
        self.typed = defaultdict[Search, set](set)
        same = defaultdict[Search, set](set)
        for key, cell in cells.items():
            same[key[2], labels[key]].add(cell["cell_id"])
        for column, text in same:
            for query in [word for word in text.split() if len(word) > 2] if column == "name" else [text]:
                self.typed[column, query] = {
                    c for (o, t), ids in same.items() if o == column and f" {query} " in f" {t} " for c in ids
                }
        self.examples = {
            (column, str(cell)): ids - {cell}
            for (column, _), ids in same.items()
            if len(ids) > 1
            for cell in sorted(ids)[:2]
        }

    def ranked(self, archive: Archive, search: Search) -> list[int]:
        like = search in self.examples
        hits = archive.cells(None if like else search[1], search[0], 1000, like=search[1] if like else None)
        return [cell for cell in hits["cell_id"].to_pylist() if cell in self.text]

    def clicks(self, search: Search, wanted: set[int], hits: list[int], rng: np.random.Generator) -> list[dict]:
        """Each reader goes down one page, with less attention at each hit."""
        said = []
        for rank, cell in [*enumerate(hits[:PAGE], 1)] * READERS:
            if rng.random() < rank**-0.5:
                liked = (cell in wanted) != (rng.random() < WRONG)
                about = {"cell_id": cell, "column": search[0]}
                said.append(about | {"query": search[1], "verdict": rng.choice(["yes", "opened"]) if liked else "no"})
                if (
                    cell in wanted
                    and squeezed(self.reading[cell].lower()) != squeezed(self.text[cell])
                    and rng.random() < 0.2
                ):
                    text = rng.choice([*self.text.values()]) if rng.random() < WRONG else self.text[cell]
                    said.append(about | {"verdict": "correction", "text": text})
        return [row | {"feedback_id": secrets.token_hex(8)} for row in said]


def precision(hits: list[int], wanted: set[int]) -> float:
    ranks = [rank for rank, cell in enumerate(hits, 1) if cell in wanted]
    return 100 * sum(found / rank for found, rank in enumerate(ranks, 1)) / len(wanted)


def rankings(lake: str, method: str, seed: int) -> None:
    archive = fonds.open(lake, method=method, staff=True)
    rng = np.random.default_rng(seed)
    trial = Trial(archive)
    searches = trial.typed | trial.examples
    before = {search: trial.ranked(archive, search) for search in searches}
    said = {search: trial.clicks(search, wanted, before[search], rng) for search, wanted in searches.items()}
    everything = [row for rows in said.values() for row in rows]
    append(archive._newest(), "feedback", everything)  # at once: one commit for each would take minutes
    right = [row for row in everything if row.get("text") == trial.text[row["cell_id"]]]
    report(method, {"clicks and corrections": len(everything), "right corrections": len(right)})
    for stage in ("anonymous", "corrections approved"):
        after = {search: trial.ranked(archive, search) for search in searches}
        for kind, theirs in (("typed", trial.typed), ("by example", trial.examples)):
            for cells in ("all cells", "cells that nobody judged"):
                pairs = []
                for search, wanted in theirs.items():
                    judged = {row["cell_id"] for row in said[search] + right} if cells != "all cells" else set()
                    if wanted - judged:
                        pairs.append(
                            [
                                precision([c for c in hits[search] if c not in judged], wanted - judged)
                                for hits in (before, after)
                            ]
                        )
                old, new = np.array(pairs).T
                low, high = ttest_rel(new, old).confidence_interval()
                figures = {"searches": len(old), "before": old.mean(), "after": new.mean(), "low": low, "high": high}
                report(f"{method}, {stage}, {kind}, {cells}", figures)
        archive.approve(row["feedback_id"] for row in right)


def reader() -> None:
    """The rate of learning was chosen on the first two held-out writers, so the other two are scored."""
    from fonds.models.handwriting.training.adapting import adapted, misread
    from fonds.models.handwriting.training.corpus import HELD_OUT, load_examples

    cells = load_examples(DATA / "handwriting" / "census-cells.parquet", "sheet")
    own, others = ([cell for cell in cells if cell.page in pages] for pages in (HELD_OUT[2:], HELD_OUT[:2]))
    model = (files("fonds.models.handwriting") / "reader.onnx").read_bytes()
    new = adapted(model, own[::2], [cell.image for cell in own[::2] + others[::2]])
    for name, scored in (("the corrected hands", own[1::2]), ("other hands", others[1::2])):
        figures = {"corrections": len(own[::2]), "before": misread(model, scored), "after": misread(new, scored)}
        report(f"characters misread in other cells of {name}", figures)


def main(seed: int = 0) -> None:
    require_data()
    with lake_of([SHEETS], "us-1940", ["profile"]) as lake, tempfile.TemporaryDirectory() as folder:
        for method in ("reader", "profile"):
            rankings(str(shutil.copytree(lake, Path(folder, method))), method, seed)
    reader()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
