"""Real labelled handwriting, read from Parquet files of `image`, `text` and `sheet` or `page`."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pyarrow.parquet as pq

from fonds.errors import BadInputError
from fonds.models.handwriting.alphabet import fold
from fonds.models.handwriting.strip import to_height
from fonds.models.handwriting.training.synthesis import DRAWN
from fonds.models.types import Grey

# No model trains on these writers. They choose between models and set the search's probabilities.
HELD_OUT = ("1900/4.jpg", "1920/3.jpg", "1930/2.jpg", "other-74")


@dataclass(frozen=True)
class Example:
    image: Grey
    text: str  # the label in the reader's alphabet
    page: str


def load_examples(path: Path, page: str) -> list[Example]:
    try:
        rows = pq.read_table(path, columns=["image", "text", page]).to_pylist()
    except (OSError, ValueError) as error:
        raise BadInputError(f"{path} must be a Parquet file with the columns image, text and {page}.") from error
    examples = []
    for number, row in enumerate(rows, 1):
        image = row["image"] and cv2.imdecode(np.frombuffer(row["image"], np.uint8), cv2.IMREAD_GRAYSCALE)
        if not isinstance(image, np.ndarray) or row["text"] is None:
            raise BadInputError(f"{path}: row {number}: it needs a readable image and a text.")
        examples.append(Example(to_height(image, DRAWN), fold(row["text"]), row[page]))
    return examples


@dataclass(frozen=True)
class Corpus:
    cells: list[Example]
    held_out: list[Example]
    lines: list[Example]

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        cells = load_examples(folder / "census-cells.parquet", "sheet")
        return cls(
            cells=[cell for cell in cells if cell.page not in HELD_OUT],
            held_out=[cell for cell in cells if cell.page in HELD_OUT],
            lines=[line for line in load_examples(folder / "open-lines.parquet", "page") if line.text],
        )
