"""A few steps of the real training, on drawn cells."""

import logging
from importlib.resources import files

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

from fonds.models.handwriting.alphabet import CLASSES
from fonds.models.handwriting.pen import stroke_font
from fonds.models.handwriting.reader import Reader
from fonds.models.handwriting.training import recipe
from fonds.models.handwriting.training.corpus import HELD_OUT, Corpus
from fonds.models.handwriting.training.self_labels import self_labelled
from fonds.models.handwriting.training.synthesis import Synthesiser
from fonds.models.handwriting.training.texts import invent
from fonds.pipelines.sheets.training import train_reader


def test_training_learns_resumes_and_exports_a_reader(tmp_path, monkeypatch, caplog):
    synthesiser = Synthesiser([stroke_font()], np.random.default_rng(0))
    cells = [synthesiser.cell(*invent(synthesiser.rng)) for _ in range(12)]
    images = [cv2.imencode(".png", (250 - 220 * ink).astype(np.uint8))[1].tobytes() for ink, _ in cells]
    table = pa.table({"image": images, "text": [text for _, text in cells], "sheet": ["a", "b", HELD_OUT[0]] * 4})
    pq.write_table(table, "census-cells.parquet")
    pq.write_table(table.rename_columns({"sheet": "page"}), "open-lines.parquet")
    assert {cell.page for cell in Corpus.load(tmp_path).cells} == {"a", "b"}

    torch.set_num_threads(1)
    monkeypatch.setattr(recipe, "FRAMES", 256)
    with caplog.at_level(logging.INFO, "fonds"):
        train_reader(tmp_path, None, tmp_path / "out", 4)
        reader = train_reader(tmp_path, None, tmp_path / "out", 30)
    reports = [record.args for record in caplog.records if record.msg.startswith("Step")]
    assert [step for step, *_ in reports] == [2, 4, 15, 30]
    assert reports[-1][2] < 0.7 * reports[0][2]
    (frames,) = Reader(reader.read_bytes()).frames([np.full((32, 80), 200, np.uint8)], "name")
    assert frames.shape[1] == CLASSES and np.allclose(frames.sum(1), 1, atol=0.01)


def test_self_training_labels_a_sheet_unless_its_writer_is_held_out(demo_files):
    scan = cv2.imread(str(demo_files[1] / "sheet-2a.jpg"), 0)
    reader = Reader((files("fonds.models.handwriting") / "reader.onnx").read_bytes())
    cells = list(self_labelled([("new", scan), (HELD_OUT[0], scan)], reader))
    assert {cell.page for cell in cells} == {"new"}
    assert {"ohio", "head", "wife"} < {cell.text for cell in cells}
