"""Find the cells that hold typed words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fonds.errors import BadInputError
from fonds.lake.schema import PERSON_BITS, RELEASED
from fonds.models.handwriting import belief, priors
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Pattern, Scores
from fonds.search.answers import best_first, checked_text, with_note
from fonds.search.feedback.heard import heard_by
from fonds.search.feedback.nudges import nudged
from fonds.search.sheets.layout import sheets_of
from fonds.search.sheets.pools import Pool, pools_of
from fonds.search.sheets.scope import Scope, note_on, weights_of
from fonds.search.sheets.scoring import Cells
from fonds.search.view import View

MAX_QUERY = 200
_HIT = pa.schema(
    [RELEASED["cells"].field(name) for name in ("cell_id", "file", "row", "column", "reading")]
    + [pa.field("probability", pa.float64())]
    + [RELEASED["cells"].field(name) for name in ("x0", "y0", "x1", "y1")]
    + [RELEASED["sheets"].field(name) for name in ("year", "page")]
)


@dataclass(frozen=True)
class Scored:
    cells: Cells
    probabilities: Scores
    example: int | None = None  # the cell that was given, which is no hit


Scorer = Callable[[list[Pool]], list[Scored]]  # given each column's cells within the scope


def query_words(text: object) -> tuple[str, ...]:
    if not (found := tuple(words(checked_text(text, MAX_QUERY)))):
        raise BadInputError(f"The query {text!r} has no letters or digits.")
    return found


def by_text(text: object, limit: int) -> Scorer:
    typed = query_words(text)

    def chance(cells: Cells) -> Scores:
        in_order = cells.chance(Pattern(typed))
        if cells.holds != "name" or len(typed) == 1:
            return in_order
        return np.maximum(in_order, 0.98 * cells.chance(Pattern((typed[-1], *typed[:-1]))))  # surname first

    def score(pools: list[Pool]) -> list[Scored]:
        found = [pool.likely(typed, limit) for pool in pools]
        chances = [*map(chance, found)]
        ratios = [
            belief.evidence(p, priors.expected_share(pool.column.holds, typed), belief.usual(p, pool.size))
            for pool, p in zip(pools, chances, strict=True)
        ]
        believed = belief.believed(np.concatenate(chances), np.concatenate(ratios), sum(pool.size for pool in pools))
        return [*map(Scored, found, np.split(believed, np.cumsum([*map(len, found)])))]

    return score


def _hits(view: View, scored: Sequence[Scored], weights: Scores, asked: object, limit: int) -> pa.Table:
    sheets = sheets_of(view).table
    tables = [_HIT.empty_table()]
    for found in scored:
        cells, probabilities = found.cells, found.probabilities * weights[found.cells.sheets]
        if asked is not None and heard_by(view).votes:
            probabilities = nudged(view, cells.ids & PERSON_BITS, probabilities, {cells.column.name: asked})
        order = best_first(probabilities, limit + 1)
        ids = cells.column.ids(cells.places[order])
        own = {name: sheets[name].take(cells.sheets[order]) for name in ("file", "year", "page")}
        own |= {"cell_id": ids, "row": ids >> 8 & 0xFF}
        own |= {"column": [cells.column.name] * len(order), "probability": probabilities[order]}
        stored = cells.column.table(cells.places[order], [name for name in _HIT.names if name not in own])
        if corrected := heard_by(view).corrections(cells.column.name):
            own["reading"] = [*map(corrected.get, (ids & PERSON_BITS).tolist(), stored["reading"].to_pylist())]
        table = pa.table([own[name] if name in own else stored[name] for name in _HIT.names], schema=_HIT)
        tables.append(table.filter(ids != found.example) if found.example in ids else table)
    hits = pa.concat_tables(tables)
    return hits.take(best_first(hits["probability"].to_numpy(), limit))


def find_cells(
    view: View, scorer: Scorer, column: str | None, scope: Scope, limit: int, asked: object = None
) -> pa.Table:
    """`asked` is the words or the example's cell_id, by which feedback on earlier searches is found."""
    weights = weights_of(view, scope)
    pools = pools_of(view, column, scope, weights)
    hits = _hits(view, scorer(pools) if pools else [], weights, asked, max(limit, 1))
    best = hits["probability"][0].as_py() if len(hits) else 0
    return with_note(hits.slice(0, limit), note_on(view, scope, weights, best))
