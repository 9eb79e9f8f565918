"""Search 100,000 folders, beside encoding the query and searching with bm25s.

SUSHI's folders and five documents a box stand among invented folders, labelled with the titles of its other documents.
"""

import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np

import fonds
from benchmarks.common import DATA, bm25s_over, peak_megabytes, report, require_data, timed


def _inventory(path: Path, count: int) -> tuple[list[str], list[str]]:
    """Returns each folder's text, and some queries."""
    import pandas as pd

    folders, documents = (pd.read_csv(DATA / "sushi" / f"{name}.csv", dtype=str) for name in ("folders", "documents"))
    documents = documents.drop(columns="title_by").sample(frac=1, random_state=0)
    place = documents.groupby("box").cumcount()
    rng = np.random.default_rng(0)
    titles = documents.title[place > 6].to_numpy()
    numbers = np.arange(count - len(folders))
    invented = {"box": numbers // 12, "folder": numbers % 12, "folder_label": rng.choice(titles, len(numbers))}
    folders = pd.concat([folders, pd.DataFrame(invented | {"folder_date": rng.integers(1950, 1980, len(numbers))})])
    pd.concat([folders, documents[place < 5]]).to_csv(path, index=False)
    return list(folders.folder_label + " " + folders.folder_note.fillna("")), list(documents.title[place == 5])


def _serve(lake: str, queries: list[str]) -> float:
    archive = fonds.open(lake)
    for query in queries:
        archive.boxes(query)
    return peak_megabytes()


def _measure(folder: Path, count: int) -> dict[str, float]:
    from fonds.models.boxes.encoder import Encoder
    from fonds.pipelines.boxes.encoding import converted_encoder

    (texts, queries) = _inventory(folder / "inventory.csv", count)
    archive = fonds.open(folder / "lake")
    with timed(figures := {}, "ingest_s"):
        archive.ingest(folder / "inventory.csv", collection="brazil")
    peer = bm25s_over(texts)
    encoder = Encoder(*(file.read_bytes() for file in converted_encoder(archive.settings.encoder)))
    clocks = []
    for query in queries:
        with timed(clock := {}, "boxes_ms"):
            archive.boxes(query)
        with timed(clock, "folders_ms"):
            archive.boxes(f"{query} ?", "folder")  # or its encoding would be remembered
        with timed(clock, "encoding_ms"):
            encoder.encode([query])
        with timed(clock, "bm25s_ms"):
            peer(query, 10)
        clocks.append(clock)
    figures |= {name: 1000 * median(clock[name] for clock in clocks) for name in clocks[0]}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        figures["serving_mb"] = pool.submit(_serve, archive.url, queries).result()
    return figures | {"times_the_peer": figures["boxes_ms"] / (figures["encoding_ms"] + figures["bm25s_ms"])}


if __name__ == "__main__":
    require_data()
    with tempfile.TemporaryDirectory() as scratch:
        size = int(sys.argv[1]) if sys.argv[1:] else 100_000
        report(f"{size:,} folders", _measure(Path(scratch), size))
