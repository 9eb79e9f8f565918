"""Hide the real name cells among 100,000 generated ones, and search for each word of each real name.

The generated cells are drawn with the census's name frequencies and read by the shipped reader. Only cells
that say another name count against a real cell's rank. Give a number to generate another amount.
"""

import csv
import sys
import tempfile
from collections import defaultdict
from statistics import mean, median

import numpy as np

import fonds
from benchmarks.common import DATA, SHEETS, calibration_gap, report, require_data, timed
from fonds.archive import Archive
from fonds.evaluation import read_labels
from fonds.lake.draft import Draft
from fonds.lake.parts import Parts, write_rows
from fonds.lake.schema import cell_id, sheet_id
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage, digest
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.names import read_name
from fonds.models.handwriting.reader import Reader
from fonds.models.handwriting.training.distortion import filmed
from fonds.models.handwriting.training.fonts import load_fonts
from fonds.models.handwriting.training.synthesis import Synthesiser
from fonds.models.handwriting.training.texts import invent_name
from fonds.models.handwriting.vocabulary import frequencies
from fonds.paths import short_name
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.formats.sheet_rows import stored
from fonds.progress import line_progress

_ROWS = 40


def _generate(seeds: list[int], model: Row, storage: Storage, reader_path: str) -> tuple[Parts, dict[int, str]]:
    rng, reader = np.random.default_rng([1, seeds[0]]), Reader(storage.read(reader_path))
    synthesiser, tables, labels = Synthesiser(load_fonts(DATA / "handwriting" / "fonts"), rng), defaultdict(list), {}
    for seed in seeds:
        sheet = model | {"sheet_id": sheet_id(digest(b"%d" % seed)), "file": f"generated/{seed}", "reel": "generated"}
        drawn = [synthesiser.cell(invent_name(rng, power=1), 8.8) for _ in range(_ROWS)]
        images = [(240 - 190 * filmed(ink, 0.6, rng)).astype(np.uint8) for ink, _ in drawn]
        tables["sheets"].append(sheet)
        for row, ((_, text), frames) in enumerate(zip(drawn, reader.frames(images), strict=True), 1):
            cell = {"cell_id": cell_id(sheet["sheet_id"], row, 8), "row": row, "column": "name", "holds": "name"}
            tables["cells"].append(sheet | cell | stored(read_name(frames)))
            labels[cell["cell_id"]] = text
    return write_rows(storage, tables), labels


def _measure(archive: Archive, real: dict[int, str], every: dict[int, str]) -> dict[str, float]:
    holders = defaultdict(set)
    for cell, text in every.items():
        for word in words(text):
            holders[word].add(cell)
    sought = sorted({word for text in real.values() for word in text.split() if len(word) > 2})
    absent = [name for name in frequencies("surname") if name not in holders][: len(sought)]
    found, firsts, shown, seconds = [], [], [], []
    for word in sought + absent:
        with timed(clock := {}, "query"):
            hits = archive.cells(word, "name", limit=len(holders[word]) + 50).to_pylist()
        seconds.append(clock["query"])
        hits = [(hit["cell_id"], hit["probability"]) for hit in hits if hit["cell_id"] in every]
        claims = [(probability, cell in holders[word]) for cell, probability in hits]
        firsts.append(claims[0])
        shown += [right for probability, right in claims if 0.7 <= probability < 0.9]
        if targets := holders[word] & real.keys():
            rivals = np.cumsum([not right for _, right in claims])
            found.append(
                mean(any(cell == target and rivals[n] < 10 for n, (cell, _) in enumerate(hits)) for target in targets)
            )
    return {
        "real_cell_in_top_10": 100 * mean(found),
        "first_hit_calibration": calibration_gap(firsts),
        "hits_shown_70_to_90": len(shown),
        "of_them_right": 100 * mean(shown),
        "median_query_ms": 1000 * median(seconds),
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
        draft, every = Draft(Storage(lake)), dict(real)
        shared = draft.rows("sheets")[0] | {"corners": None}, draft.storage, draft.release.models["reader"]
        with Cluster(None, line_progress(60)) as cluster:
            for _, (parts, texts) in cluster.each("Generating sheets", _generate, range(count // _ROWS), 420, *shared):
                draft.attach(parts)
                every |= texts
        draft.publish()
        report(f"Among {len(every):,} names", _measure(archive, real, every))


if __name__ == "__main__":
    require_data()
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
