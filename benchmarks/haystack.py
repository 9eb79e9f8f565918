"""Hide the real name cells among 100,000 generated ones, and search for each word of each real name.

The generated cells are drawn with the census's name frequencies and read by the shipped reader. Only cells
that say another name count against a real cell's rank. Give a number to generate fewer.
"""

import csv
import sys
import tempfile
from collections import defaultdict
from statistics import mean

import numpy as np

import fonds
from benchmarks import generated
from benchmarks.common import SHEETS, calibration_gap, report, require_data
from benchmarks.filling import DISTINCT, fill, name_ids
from fonds.archive import Archive
from fonds.evaluation.labels import read_labels
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.vocabulary import frequencies
from fonds.paths import short_name


def _measure(archive: Archive, real: dict[int, str], every: dict[int, str]) -> dict[str, float]:
    holders = defaultdict(set)
    for cell, text in every.items():
        for word in words(text):
            holders[word].add(cell)

    def claims(word: str) -> list[tuple[float, bool, int]]:
        hits = archive.cells(word, "name", limit=len(holders.get(word, ())) + 50).to_pylist()
        return [
            (h["probability"], h["cell_id"] in holders.get(word, ()), h["cell_id"])
            for h in hits
            if h["cell_id"] in every
        ]

    sought = sorted({word for text in real.values() for word in text.split() if len(word) > 2})
    surnames = [name for name in frequencies("surname") if name not in sought]
    # These are picked without looking at the generated cells, as a user would pick them.
    others = [surnames[n] for n in np.random.default_rng(0).choice(len(surnames) // 2, len(sought), replace=False)]
    absent = [name for name in surnames if name not in holders][: len(sought)]
    found, firsts, shown = [], {}, []
    for word in dict.fromkeys(sought + others + absent):
        hits = claims(word)
        firsts[word] = hits[0][:2]
        shown += [right for probability, right, _ in hits if 0.7 <= probability < 0.9 and word not in absent]
        if targets := holders.get(word, set()) & real.keys():
            rivals = np.cumsum([not right for _, right, _ in hits])
            top = {cell for (_, _, cell), before in zip(hits, rivals, strict=True) if before < 10}
            found.append(len(targets & top) / len(targets))
    return {
        "real_cell_in_top_10": 100 * mean(found),
        "first_hit_calibration": calibration_gap([firsts[word] for word in sought + others]),
        "the_same_with_commonest_absent": calibration_gap([firsts[word] for word in sought + absent]),
        "hits_shown_70_to_90": len(shown),
        "of_them_right": 100 * mean(shown),
    }


def _people(archive: Archive) -> dict[str, float]:
    """Seek by name everyone whose surname is written out, and as many who are not there but share half a name."""
    with (SHEETS.parent / "labels.csv").open(encoding="utf-8") as file:
        labels = [row for row in csv.DictReader(file) if row["column"] == "name"]
    rows = defaultdict(set)
    for label in labels:
        surname, _, given = label["text"].partition(",")
        if words(surname) and words(given):
            rows[words(given)[0], " ".join(words(surname))].add((label["sheet"], int(label["row"])))
    present = list(rows)
    mixed = [(given, surname) for (given, _), (_, surname) in zip(present, present[7:] + present[:7], strict=True)]
    claims = {}
    for name in present + mixed:
        (hit,) = archive.rows({"name": " ".join(name)}, limit=1).to_pylist()
        claims[name] = hit["probability"], (short_name(hit["file"]), hit["row"]) in rows.get(name, ())
    return {
        "people": len(present),
        "first_and_likely": 100 * mean(claims[name][1] and claims[name][0] >= 0.5 for name in present),
        "false_alarms": 100 * mean(claims[name][0] >= 0.5 for name in mixed if name not in rows),
        "calibration": calibration_gap(list(claims.values())),
    }


def main(count: int) -> None:
    labels = read_labels(SHEETS.parent / "labels.csv")
    with tempfile.TemporaryDirectory() as lake:
        archive = fonds.open(lake)
        archive.ingest(SHEETS, form="us-1940")
        cells = archive.sql("""SELECT cell_id, file, "row" FROM cells WHERE "column" = 'name'""").to_pylist()
        real = {
            c["cell_id"]: labels[key] for c in cells if (key := (short_name(c["file"]), c["row"], "name")) in labels
        }
        report(f"Among {len(real)} real names", _measure(archive, real, real))
        report("People by name alone", _people(archive))
        fill(archive, count)
        texts = (text for lot in range(-(-count // generated.LOT)) for text in generated.read(lot)["text"].to_pylist())
        every = real | dict(zip(name_ids(count, cells[0]["cell_id"] & 0xFF), texts, strict=False))
        report(f"Among {len(every):,} names", _measure(archive, real, every))


if __name__ == "__main__":
    require_data()
    main(min(int(sys.argv[1]), DISTINCT) if sys.argv[1:] else DISTINCT)
