"""Generated name cells, drawn with the census's name frequencies. They are slow to make, so they are cached."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from platformdirs import user_cache_path

from benchmarks.common import DATA
from fonds.lake.schema import RELEASED
from fonds.lake.storage import digest
from fonds.models.handwriting.names import read_name
from fonds.models.handwriting.reader import Reader
from fonds.models.handwriting.strip import HEIGHT
from fonds.models.handwriting.training.distortion import filmed
from fonds.models.handwriting.training.fonts import load_fonts
from fonds.models.handwriting.training.synthesis import Synthesiser
from fonds.models.handwriting.training.texts import invent_name
from fonds.pipelines.formats.sheet_rows import stored
from fonds.pipelines.formats.sheets import VERSION

CACHE = user_cache_path("fonds") / "benchmarks"
LOT = 2000  # cells in a cached file
READER = (files("fonds.models.handwriting") / "reader.onnx").read_bytes()
READ = CACHE / f"read-{VERSION}-{digest(READER)[:12]}"
STORED = ["reading", "confidence", "repeats", "guesses", "words", "unlisted", "probabilities"]


def cached(path: Path, make: Callable[[], pa.Table]) -> pa.Table:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(make(), unfinished := path.with_suffix(".partial"), compression="zstd")
        unfinished.replace(path)
    return pq.read_table(path)


@cache
def _fonts() -> list:
    return load_fonts(DATA / "handwriting" / "fonts")


def drawn(lot: int) -> pa.Table:
    def make() -> pa.Table:
        rng = np.random.default_rng([1, lot])
        synthesiser = Synthesiser(_fonts(), rng)
        cells = (synthesiser.cell(invent_name(rng, power=1), 8.8) for _ in range(LOT))
        rows = ((text, (240 - 190 * filmed(ink, 0.6, rng)).astype(np.uint8).tobytes()) for ink, text in cells)
        return pa.Table.from_pylist([{"text": text, "image": image} for text, image in rows])

    return cached(CACHE / "drawn" / f"{lot}.parquet", make)


def read(lot: int) -> pa.Table:
    """Each cell's true `text`, and what the shipped reader makes of it."""

    def make() -> pa.Table:
        cells = drawn(lot)
        images = [np.frombuffer(image, np.uint8).reshape(HEIGHT, -1) for image in cells["image"].to_pylist()]
        rows = [stored(read_name(frames)) for frames in Reader(READER).frames(images, "name")]
        table = pa.Table.from_pylist(rows, pa.schema(map(RELEASED["cells"].field, STORED)))
        return table.append_column("text", cells["text"])

    return cached(READ / f"{lot}.parquet", make)
