"""Find the cells that say what an example says: the vector index draws up a shortlist, which is then scored exactly."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fonds.errors import BadInputError
from fonds.lake.schema import PERSON_BITS
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Bytes, Packed, Pattern
from fonds.models.handwriting.vectors import vectors_of
from fonds.models.types import Grey
from fonds.search.cells.hits import Scored, Scorer
from fonds.search.feedback.heard import heard_by
from fonds.search.sheets.columns import Column, columns_of
from fonds.search.sheets.layout import layout_of, sheets_of
from fonds.search.sheets.pools import Pool
from fonds.search.view import View, per_release

if TYPE_CHECKING:
    from fonds.models.handwriting.reader import Reader


@dataclass(frozen=True)
class Example:
    texts: dict[str, float]  # what it may say
    packed: Bytes
    cell_id: int | None = None


@per_release
def _reader(view: View) -> "Reader":
    from fonds.models.handwriting.reader import Reader

    return Reader(view.storage.read(view.release.models["reader"]))


def locate_cell(view: View, cell_id: int) -> tuple[Column, int]:
    ids = np.array([cell_id if 0 <= cell_id < 2**63 else -1])
    if sheets_of(view).place_of(ids)[0] >= 0:
        for name in layout_of(view).names_at(cell_id & 0xFF):
            for column in columns_of(view, name):
                if (place := column.find(ids)[0]) >= 0 and column.ids(np.array([place]))[0] == cell_id:
                    return column, int(place)
    raise BadInputError(f"There is no cell {cell_id}.")


def _scored(example: Example, pool: Pool, limit: int) -> Scored:
    cells, _ = pool.nearest("vector", vectors_of(Packed.of([example.packed]), pool.column.holds)[0], limit)
    same = np.zeros(len(cells))
    for text, chance in example.texts.items():
        if typed := tuple(words(text)):
            same += chance * cells.chance(Pattern(typed, first=True, last=True))
    return Scored(cells, np.minimum(same, 1), example.cell_id)


def by_cell(column: Column, place: int, limit: int) -> Scorer:
    (row,) = column.table(np.array([place]), ["reading", "guesses", "probabilities"]).to_pylist()
    texts = {guess["text"]: guess["probability"] for guess in row["guesses"]} or {row["reading"]: 1}
    cell_id = int(column.ids(np.array([place]))[0])
    if corrected := heard_by(column.view).corrections(column.name).get(cell_id & PERSON_BITS):
        texts = {corrected: 1}
    example = Example(texts, np.frombuffer(row["probabilities"], np.uint8), cell_id)
    return lambda pools: [_scored(example, pool, limit) for pool in pools]


def by_image(view: View, image: Grey, limit: int) -> Scorer:
    from fonds.models.handwriting.reader import read_column

    def scored(pool: Pool) -> Scored:
        (reading,) = read_column(_reader(view).frames([image], pool.column.holds), pool.column.holds)
        return _scored(Example(reading.guesses or {reading.text: 1}, reading.packed), pool, limit)

    return lambda pools: [*map(scored, pools)]
