"""Find the cells that hold typed words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fonds.errors import BadInputError
from fonds.lake.schema import RELEASED
from fonds.models.handwriting import belief, priors
from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.frames import Pattern, Scores
from fonds.search.answers import best_first, checked_text, with_note
from fonds.search.columns import SHOWN, Column, Places, columns_of
from fonds.search.scope import Scope, note_on, sheets_of, weights_of
from fonds.search.view import View

MAX_QUERY = 200
_HIT = pa.schema(
    [RELEASED["cells"].field(name) for name in ("cell_id", "file", "row", "column", "reading")]
    + [pa.field("probability", pa.float64())]
    + [RELEASED["cells"].field(name) for name in ("x0", "y0", "x1", "y1")]
)


@dataclass(frozen=True)
class Scored:
    column: Column
    cells: Places
    probabilities: Scores


Scorer = Callable[[list[tuple[Column, Places]]], list[Scored]]  # given each column's cells within the scope


def query_words(text: object) -> tuple[str, ...]:
    if not (found := tuple(words(checked_text(text, MAX_QUERY)))):
        raise BadInputError(f"The query {text!r} has no letters or digits.")
    return found


def by_text(text: object) -> Scorer:
    typed = query_words(text)

    def chance(column: Column, cells: Places) -> Scores:
        in_order = column.chance(Pattern(typed), cells)
        if column.holds != "name" or len(typed) == 1:
            return in_order
        return np.maximum(in_order, 0.98 * column.chance(Pattern((typed[-1], *typed[:-1])), cells))  # surname first

    def score(candidates: list[tuple[Column, Places]]) -> list[Scored]:
        chances = [chance(*candidate) for candidate in candidates]
        ratios = [
            belief.evidence(p, priors.expected_share(c.holds, typed))
            for (c, _), p in zip(candidates, chances, strict=True)
        ]
        believed = np.split(
            belief.believed(np.concatenate(chances), np.concatenate(ratios)), np.cumsum([*map(len, chances)])
        )
        return [Scored(*candidate, p) for candidate, p in zip(candidates, believed, strict=False)]

    return score


def _hits(view: View, scored: Sequence[Scored], weights: Scores, limit: int) -> pa.Table:
    sheets, tables = sheets_of(view).rows, [_HIT.empty_table()]
    for found in scored:
        probabilities = found.probabilities * weights[found.column.sheets[found.cells]]
        order = best_first(probabilities, limit)
        shown = found.column.table.select(SHOWN).take(found.cells[order])
        more: dict[str, object] = {
            "file": [sheets[n]["file"] for n in found.column.sheets[found.cells[order]].tolist()]
        }
        more |= {"column": [found.column.name] * len(order), "probability": probabilities[order]}
        tables.append(pa.table({name: more[name] if name in more else shown[name] for name in _HIT.names}, _HIT))
    hits = pa.concat_tables(tables)
    return hits.take(best_first(hits["probability"].to_numpy(), limit))


def find_cells(view: View, scorer: Scorer, column: str | None, scope: Scope, limit: int) -> pa.Table:
    weights = weights_of(view, scope)
    candidates = [(c, cells) for c in columns_of(view, column) if len(cells := np.flatnonzero(weights[c.sheets]))]
    hits = _hits(view, scorer(candidates) if candidates else [], weights, max(limit, 1))
    return with_note(
        hits.slice(0, limit), note_on(view, scope, weights, hits["probability"][0].as_py() if len(hits) else 0)
    )
