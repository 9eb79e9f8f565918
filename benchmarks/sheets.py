"""100 full-size sheets, from JPEG to searchable, beside PP-OCRv6 merely reading their non-empty cells.

fonds is timed as a user runs it, start-up included. The peer is timed at its fastest: the bare ONNX network,
already loaded, on cells already cut, each at its own width, with a thread on each core. Give a number for another
amount of sheets.
"""

import itertools
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from statistics import mean

import cv2
import numpy as np

import fonds
from benchmarks.common import SHEETS, report, require_data, run, shifted_sheets, size_of, timed, worker_peak
from benchmarks.generated import CACHE
from fonds.evaluation.labels import read_labels
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.strip import MARGIN_ABOVE, MARGIN_BELOW, to_height
from fonds.models.runtime import session_of
from fonds.paths import short_name


def _cut(file: str, cells: list[dict]) -> list[np.ndarray]:
    scan, inputs = cv2.imread(file), []
    for cell in cells:
        height = cell["y1"] - cell["y0"]
        top = cell["y0"] - round(MARGIN_ABOVE * height)
        bottom = cell["y1"] + round(MARGIN_BELOW * height)
        image = to_height(scan[top:bottom, cell["x0"] : cell["x1"]], 48)
        inputs.append(image.transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1)
    return inputs


def _peer(cells: list[dict]) -> tuple[float, list[str]]:
    """Its seconds, and what it reads."""
    (model,) = (file for file in (files("rapidocr") / "models").iterdir() if "v6_rec" in file.name)
    session = session_of(model.read_bytes(), threads=1)
    clock = {}
    texts = []
    characters = ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    name = session.get_inputs()[0].name
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for file, theirs in itertools.groupby(cells, lambda cell: cell["file"]):
            inputs = _cut(file, list(theirs))
            with timed(clock, file):
                paths = list(pool.map(lambda cell: session.run(None, {name: cell})[0][0].argmax(1), inputs))
            texts += ["".join(characters[n] for n, _ in itertools.groupby(path)) for path in paths]
    return sum(clock.values()), texts


def _ingest(scans: list[Path], workers: int | None = None) -> tuple[dict[str, float], list[dict]]:
    os.environ["FONDS_WORKERS"] = str(workers or "")
    with tempfile.TemporaryDirectory() as lake:
        with timed(figures := {}, "seconds"), worker_peak(figures):
            run("ingest", *scans, "--form", "us-1940", "--lake", lake)
        shown = 'file, "row", "column", reading, x0, y0, x1, y1'
        cells = fonds.open(lake).sql(f"SELECT {shown} FROM cells WHERE reading != '' ORDER BY file").to_pylist()
        for part in ("tables", "indices", ""):
            size = size_of(Path(lake, part)) - (0 if part else size_of(Path(lake, "originals")))
            figures[f"{part or 'all'}_bytes_a_cell"] = size / len(cells)
    return figures | {"cells": len(cells)}, cells


def _real() -> dict[str, float]:
    (figures, cells) = _ingest([SHEETS])
    labels = read_labels(SHEETS.parent / "labels.csv")
    seconds, texts = _peer(cells)
    read = {
        (short_name(c["file"]), c["row"], c["column"]): "".join(words(t)) for c, t in zip(cells, texts, strict=True)
    }
    right = mean(read.get(key) == text.replace(" ", "") for key, text in labels.items())
    return {"seconds": figures["seconds"], "peer_seconds": seconds, "peer_cells_read": 100 * right}


def _many(count: int) -> dict[str, float]:
    figures, cells = _ingest(scans := shifted_sheets(CACHE / "shifted", count))
    alone, two = (figures if n == os.cpu_count() else _ingest(scans, n)[0] for n in (1, 2))
    peer = _peer(cells)[0]
    figures |= {"peer_seconds": peer, "times_as_fast": peer / figures["seconds"]}
    return figures | {"one_worker_seconds": alone["seconds"], "two_against_one": alone["seconds"] / two["seconds"]}


if __name__ == "__main__":
    require_data()
    report("The six real sheets", _real())
    report("Shifted sheets", _many(int(sys.argv[1]) if sys.argv[1:] else 100))
