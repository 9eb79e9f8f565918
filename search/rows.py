"""Find people: rows that agree with several fields at once."""

from collections.abc import Mapping
from functools import reduce
from operator import and_

import numpy as np
import pyarrow as pa

from fonds.errors import BadInputError
from fonds.models.handwriting import belief
from fonds.search.answers import best_first, with_note
from fonds.search.clues import Chosen, Clue, age_clue, parse_age, value_clue
from fonds.search.columns import Places
from fonds.search.name_clues import given_clue, housemate_clue, name_clue, name_words, surname_clue
from fonds.search.queries import parse_query
from fonds.search.roll import Field, Roll, field_of, roll_of
from fonds.search.scope import note_on, sheets_of, weights_of
from fonds.search.view import View

# Fields that are not columns, and the kind of column that each reads.
SPECIAL = {"surname": "name", "given_name": "name", "living_with": "name", "birth_year": "age"}
_MEMBER = pa.struct(
    {"person_id": pa.int64(), "line": pa.int32()} | dict.fromkeys(("name", "relation", "age"), pa.string())
)
_MOST_MEMBERS = 25  # shown around a hit in a hotel or a hospital


def _field(view: View, key: str) -> Field:
    sheets = sheets_of(view)
    name = next((name for name, holds in sheets.kinds if holds == SPECIAL.get(key)), key)
    if name not in sheets.columns:
        known = [
            *sheets.columns,
            *(special for special, kind in SPECIAL.items() if kind in dict(sheets.kinds).values()),
        ]
        raise BadInputError(
            f"No sheet has a column {key!r}. People can be sought by {', '.join(dict.fromkeys(known))}."
        )
    return field_of(view, name)


def _clue(view: View, key: str, text: object, chosen: Chosen) -> Clue:
    field = _field(view, key)
    if field.holds == "age":
        years = np.array([sheet["year"] or 0 for sheet in sheets_of(view).rows], np.float64)[field.roll.sheets]
        return age_clue(field, parse_age(text, born=key == "birth_year"), years, chosen)
    if field.holds != "name":
        return value_clue(field, text, chosen)
    if key in ("surname", "given_name"):
        return (surname_clue if key == "surname" else given_clue)(field, name_words(text), chosen)
    return (housemate_clue if key == "living_with" else name_clue)(field, text, chosen)


def _household(roll: Roll, person: int) -> list[dict[str, object]]:
    start, stop = np.searchsorted(roll.households, roll.households[person] + np.array([0, 1])).tolist()
    start = max(start, min(person - _MOST_MEMBERS // 2, stop - _MOST_MEMBERS))
    members = roll.table.slice(start, min(stop - start, _MOST_MEMBERS)).select(["person_id", "line", "readings"])
    return [dict(member["readings"]) | member for member in members.to_pylist()]


def _hits(view: View, people: Places, probabilities: np.ndarray) -> pa.Table:
    roll, columns = roll_of(view), sheets_of(view).columns
    found = roll.table.take(people)
    readings = [dict(pairs) for pairs in found["readings"].to_pylist()]
    return pa.table(
        {"file": found["file"], "row": found["row"], "probability": probabilities}
        | {column: pa.array([row.get(column) for row in readings], pa.string()) for column in columns}
        | {"household": pa.array([_household(roll, person) for person in people.tolist()], pa.list_(_MEMBER))}
        | {"citation": found["citation"], "person_id": found["person_id"]}
    )


def find_rows(view: View, query: Mapping[str, object], narrowing: Mapping[str, object], limit: int) -> pa.Table:
    given, scope = parse_query(query, narrowing, sheets_of(view).columns)
    roll, weights = roll_of(view), weights_of(view, scope)
    chosen = weights[roll.sheets] > 0
    people, probabilities = np.flatnonzero(chosen), np.zeros(0)
    if len(roll):
        clue = reduce(and_, (_clue(view, key, value, chosen) for key, value in given.items()))
        weight = weights[roll.sheets[people]]
        probabilities = belief.believed(clue.chances[people] * weight, clue.ratios[people] * weight)
    order = best_first(probabilities, limit)
    return with_note(
        _hits(view, people[order], probabilities[order]), note_on(view, scope, weights, probabilities.max(initial=0))
    )
