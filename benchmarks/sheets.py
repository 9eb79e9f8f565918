"""The six 1940 sheets, from JPEG to searchable, beside PP-OCRv6 merely reading their non-empty cells.

fonds is timed as a user runs it, start-up included. The peer is timed at its fastest: the bare ONNX network,
already loaded, on cells already cut, each at its own width, with a thread on each core.
"""

import itertools
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from statistics import mean, median

import cv2
import numpy as np

import fonds
from benchmarks.common import FONDS, SHEETS, report, require_data, timed
from fonds.evaluation import read_labels
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.strip import MARGIN_ABOVE, MARGIN_BELOW, to_height
from fonds.models.runtime import session_of
from fonds.paths import short_name


def _cut(cells: list[dict]) -> list[np.ndarray]:
    inputs = []
    for file, theirs in itertools.groupby(cells, lambda cell: cell["file"]):
        scan = cv2.imread(file)
        for cell in theirs:
            height = cell["y1"] - cell["y0"]
            top, bottom = cell["y0"] - round(MARGIN_ABOVE * height), cell["y1"] + round(MARGIN_BELOW * height)
            image = to_height(scan[top:bottom, cell["x0"] : cell["x1"]], 48)
            inputs.append(image.transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1)
    return inputs


def _round(figures: dict[str, float]) -> None:
    with tempfile.TemporaryDirectory() as lake:
        with timed(figures, "fonds_seconds"):
            subprocess.run(
                [FONDS, "ingest", SHEETS, "--form", "us-1940", "--lake", lake], check=True, capture_output=True
            )
        cells = fonds.open(lake).sql("SELECT * FROM cells WHERE reading != '' ORDER BY file").to_pylist()
    (model,) = (file for file in (files("rapidocr") / "models").iterdir() if "v6_rec" in file.name)
    session, inputs = session_of(model.read_bytes(), threads=1), _cut(cells)
    characters = ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    name = session.get_inputs()[0].name
    with timed(figures, "peer_seconds"), ThreadPoolExecutor(os.cpu_count()) as pool:
        paths = list(pool.map(lambda cell: session.run(None, {name: cell})[0][0].argmax(1), inputs))
    peer = ["".join(characters[n] for n, _ in itertools.groupby(path)) for path in paths]
    labels, keys = (
        read_labels(SHEETS.parent / "labels.csv"),
        [(short_name(c["file"]), c["row"], c["column"]) for c in cells],
    )
    for who, texts in (("fonds", [cell["reading"] for cell in cells]), ("peer", peer)):
        read = {key: "".join(words(text)) for key, text in zip(keys, texts, strict=True)}
        figures[f"{who}_cells_read"] = 100 * mean(
            read.get(key) == text.replace(" ", "") for key, text in labels.items()
        )
    figures |= {"cells": len(cells), "times_as_fast": figures["peer_seconds"] / figures["fonds_seconds"]}


if __name__ == "__main__":
    require_data()
    rounds = [dict[str, float]() for _ in range(3)]
    for each in rounds:
        _round(each)
    report("Six sheets, median of three", {name: median(each[name] for each in rounds) for name in rounds[0]})
