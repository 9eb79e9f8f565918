"""Find a folder of a finding aid by its label, beside bm25s. Nothing is digitized, so the default weights rank.

The four largest real finding aids are searched together. No signal or weight was chosen on them.
"""

import re
import tempfile

import numpy as np

import fonds
from benchmarks.common import DATA, bm25s_over, calibration_gap, report, require_data

_ASKED = 1000
_FOLDERS = """SELECT box_id, container_id, label, concat_ws('. ', label, series) AS text FROM containers
WHERE level = 'folder' AND visibility = 'public' AND label IS NOT NULL ORDER BY container_id"""


def measure(lake: str) -> None:
    archive = fonds.open(lake)
    archive.ingest(sorted(DATA.glob("finding-aids/*/*.xml"), key=lambda path: path.stat().st_size)[-4:])
    folders = archive.sql(_FOLDERS).to_pylist()
    peer = bm25s_over([folder["text"] for folder in folders])
    rng = np.random.default_rng(0)
    worded = [(folder, words) for folder in folders if (words := re.findall("[A-Za-z]{4,}", folder["label"]))]
    asked = [worded[n] for n in rng.permutation(len(worded))[:_ASKED]]
    queries = {"two of its words": [" ".join(rng.permutation(words)[:2]) for _, words in asked]}
    queries["the whole label"] = [folder["label"] for folder, _ in asked]
    for name, texts in queries.items():
        theirs = peer(texts, 1)[:, 0]
        for level, key in (("box", "box_id"), ("folder", "container_id")):
            wanted = [folder[key] for folder, _ in asked]
            firsts = [archive.boxes(text, level).to_pylist()[0] for text in texts]
            claims = [(hit["probability"], hit[key] == own) for hit, own in zip(firsts, wanted, strict=True)]
            figures = {"fonds": 100 * np.mean([right for _, right in claims]), "calibration": calibration_gap(claims)}
            figures["bm25s"] = 100 * np.mean([folders[n][key] == own for n, own in zip(theirs, wanted, strict=True)])
            report(f"{len(folders):,} folders, {name}, the right {level} first", figures)


if __name__ == "__main__":
    require_data()
    with tempfile.TemporaryDirectory() as scratch:
        measure(scratch)
