"""Find the cells that say what an example says: FAISS draws up a shortlist, which is then scored exactly."""

from dataclasses import dataclass

import numpy as np

from fonds.errors import BadInputError
from fonds.lake.schema import SHEET_BITS
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Pattern, Scores, pack
from fonds.models.handwriting.reader import Reader, read_column
from fonds.models.handwriting.strip import Grey
from fonds.models.handwriting.vectors import Vectors, vector_of
from fonds.models.indices.faiss_index import FaissIndex
from fonds.search.cells import Scored, Scorer
from fonds.search.columns import Column, Places, columns_of
from fonds.search.scope import sheets_of
from fonds.search.view import View, per_release

_SHORTLIST = 500


@dataclass(frozen=True)
class Example:
    texts: dict[str, float]  # what it may say
    vector: Vectors
    cell_id: int | None = None


@per_release
def _index(view: View, column: str) -> FaissIndex:
    return FaissIndex.from_bytes(view.storage.read(view.release.indices[f"cells/{column}"]["path"]))


@per_release
def _reader(view: View) -> Reader:
    return Reader(view.storage.read(view.release.models["reader"]))


def locate_cell(view: View, cell_id: int) -> tuple[Column, int]:
    sheets, number = sheets_of(view), cell_id & 0xFF
    place = int(sheets.place_of(np.array([cell_id]))[0]) if 0 <= cell_id < 2**63 else len(sheets.rows)
    if place < len(sheets.rows) and sheets.ids[place] == cell_id & SHEET_BITS:
        for kind in sheets.rows[place]["columns"][number - 1 : number]:
            for column in columns_of(view, kind["name"]) if kind["holds"] != "print" else []:
                if (at := int(np.searchsorted(column.ids, cell_id))) < len(column.ids) and column.ids[at] == cell_id:
                    return column, at
    raise BadInputError(f"There is no cell {cell_id}.")


def _scored(view: View, example: Example, column: Column, cells: Places, limit: int) -> Scored:
    whole = len(cells) == view.release.indices[f"cells/{column.name}"]["vectors"]
    near = _index(view, column.name).nearest(
        example.vector, max(_SHORTLIST, 2 * limit + 1), None if whole else column.ids[cells]
    )
    near = np.searchsorted(column.ids, near[near != example.cell_id])
    same: Scores = np.zeros(len(near))
    for text, chance in example.texts.items():
        if typed := tuple(words(text)):
            same += chance * column.chance(Pattern(typed, first=True, last=True), near)
    return Scored(column, near, np.minimum(same, 1))


def by_cell(view: View, cell_id: int, limit: int) -> Scorer:
    column, at = locate_cell(view, cell_id)
    (row,) = column.table.slice(at, 1).select(["reading", "guesses"]).to_pylist()
    texts = {guess["text"]: guess["probability"] for guess in row["guesses"]} or {row["reading"]: 1}
    example = Example(
        texts, vector_of(column.packed.data[column.packed.offsets[at] : column.packed.offsets[at + 1]].copy()), cell_id
    )
    return lambda candidates: [_scored(view, example, *candidate, limit) for candidate in candidates]


def by_image(view: View, image: Grey, limit: int) -> Scorer:
    def score(candidates: list[tuple[Column, Places]]) -> list[Scored]:
        frames, scored = _reader(view).frames([image]), []
        for column, cells in candidates:
            (reading,) = read_column(frames, column.holds)
            example = Example(reading.guesses or {reading.text: 1}, vector_of(pack(reading.frames, reading.fits)))
            scored.append(_scored(view, example, column, cells, limit))
        return scored

    return score
