"""Find people: rows that agree with several fields at once."""

from collections.abc import Mapping
from functools import reduce
from operator import and_

import numpy as np
import pyarrow as pa

from fonds.errors import BadInputError
from fonds.lake.picking import Picker
from fonds.lake.snapshot import Row
from fonds.models.handwriting import belief
from fonds.models.handwriting.frames import Scores
from fonds.models.handwriting.reading import REPEAT
from fonds.models.indices.text_index import UNIT
from fonds.models.types import Mask, Places
from fonds.search.answers import best_first, meant, with_note
from fonds.search.feedback.heard import heard_by
from fonds.search.feedback.nudges import nudged, vouched_for
from fonds.search.people.clues import Age, Crowd, Sought, Value, parse_age
from fonds.search.people.fields import Field
from fonds.search.people.name_clues import Given, Housemate, Name, Surname, name_words
from fonds.search.people.queries import parse_query
from fonds.search.people.roll import Written, roll_of, written_in
from fonds.search.sheets.layout import layout_of, sheets_of
from fonds.search.sheets.pools import best_of, shortlist_size
from fonds.search.sheets.scope import note_on, weights_of
from fonds.search.view import View, per_release

# Fields that are not columns, and the kind of column that each reads.
SPECIAL = {"surname": "name", "given_name": "name", "living_with": "name", "birth_year": "age"}
_MEMBER = pa.struct(
    {"person_id": pa.int64(), "line": pa.int32()} | dict.fromkeys(("name", "relation", "age"), pa.string())
)
_MOST_MEMBERS = 25  # shown around a hit in a hotel or a hospital
_SAMPLE = 1000  # people who stand for those left off a shortlist


def _written(view: View, key: str) -> Written:
    layout = layout_of(view)
    name = next((name for name, holds in layout.kinds if holds == SPECIAL.get(key)), key)
    if name not in layout.columns:
        held = {holds for _, holds in layout.kinds}
        known = dict.fromkeys([*layout.columns, *(special for special, kind in SPECIAL.items() if kind in held)])
        raise BadInputError(f"No sheet has a column {key!r}. {meant(key, known, 'People can be sought by')}")
    return written_in(view, name)


def by_column(view: View, given: Mapping[str, object]) -> dict[str, str]:
    """What the fields say of the person's own cells, by the column that each reads."""
    found: dict[str, str] = {}
    for key, text in sorted(given.items()):
        if key != "living_with":
            name = _written(view, key).name
            found[name] = f"{found.get(name, '')} {text}".strip()
    return found


def _sought(view: View, key: str, text: object) -> Sought:
    written = _written(view, key)
    if written.holds == "age":
        return Age(written, parse_age(text, born=key == "birth_year"))
    if written.holds != "name":
        return Value(written, text)
    if key in ("surname", "given_name"):
        return Surname(written, name_words(text)) if key == "surname" else Given(written, name_words(text))
    return Housemate(written, text) if key == "living_with" else Name(written, text)


def _shortlist(view: View, sought: list[Sought], weights: Scores, chosen: Mask, count: int) -> Places:
    """The people for whom all the fields together speak the most."""
    evidence = np.zeros(len(chosen), np.int32)
    for each in sought:
        evidence += each.rough()
    if ((weights > 0) & (weights < 1)).any():
        evidence += (np.log(weights.clip(1e-3)) / UNIT).astype(np.int32)[roll_of(view).sheets]
    return best_of(evidence.clip(0, 0xFFFF, out=evidence).astype(np.uint16), count, chosen)


@per_release
def _everyones(view: View, name: str, _edition: int) -> Field:
    return Field(written_in(view, name), np.arange(len(roll_of(view))))


def _vouched(view: View, asked: Mapping[str, str], chosen: Mask) -> Places:
    """Those for whom staff have spoken, and their households, who may take their surname."""
    if not len(rows := np.concatenate([np.zeros(0, np.int64), *(vouched_for(view, *each) for each in asked.items())])):
        return rows
    roll = roll_of(view)
    households = roll.household_of(np.flatnonzero(np.isin(roll.ids, rows)))
    people = np.concatenate([rows[:0], *map(np.arange, roll.households[households], roll.households[households + 1])])
    return people[chosen[people]]


def _scored(
    view: View, sought: list[Sought], asked: Mapping[str, str], weights: Scores, limit: int
) -> tuple[Places, Scores]:
    roll = roll_of(view)
    weights = np.append(weights, 0)
    chosen = (weights > 0)[roll.sheets]
    people = listed = np.flatnonzero(chosen)
    if not (population := len(people)):
        return people, np.zeros(0)
    sample = people[:0]
    if (count := shortlist_size(view, limit, population)) < population:
        sample = people[np.random.default_rng(0).integers(population, size=_SAMPLE)]
        listed = np.union1d(_shortlist(view, sought, weights, chosen, count), _vouched(view, asked, chosen))
        people = np.union1d(listed, sample)
    crowd = Crowd(population, np.isin(people, sample))
    fields = {
        each.written.name: _everyones(view, each.written.name, heard_by(view).edition)
        if len(people) == len(roll)
        else Field(each.written, people)
        for each in sought
    }
    clue = reduce(and_, (s.clue(fields[s.written.name], crowd) for s in sought))
    weight = weights[roll.sheets[people]]
    ratios = clue.ratios * weight
    unseen = ratios[~np.isin(people, listed)].mean() * (population - len(people)) if len(people) > len(listed) else 0
    believed = belief.believed(clue.chances * weight, ratios, population, unseen)
    return people, nudged(view, roll.ids[people], believed, {None: " ".join(asked.values())} | dict(asked))


@per_release
def _picker(view: View) -> Picker:
    return Picker(view, "people", ["person_id", "file", "row", "line", "readings", "citation"])


def _correct(view: View, members: list[Row]) -> None:
    """Show what staff have approved. A corrected surname passes down to those who were read with the same one."""
    for column, corrections in heard_by(view).corrected.items():
        above, renamed = "", {}
        for member in members:
            surname, comma, given = (member.get(column) or "").partition(", ")
            if text := corrections.get(member["person_id"]):
                own = text.lstrip(f'{REPEAT}-" ')
                member[column] = text if own == text or not above else f"{above}, {own}" if own else above
                renamed = {surname: member[column].partition(", ")[0]} if ", " in member[column] else {}
            elif surname in renamed:
                member[column] = renamed[surname] + comma + given
            above = (member.get(column) or "").partition(", ")[0]


def person_at(view: View, person: int) -> Row:
    """The person's row, with their readings and their household."""
    roll = roll_of(view)
    start, stop = roll.households[roll.household_of(np.array([person])) + np.array([0, 1])].tolist()
    start = max(start, min(person - _MOST_MEMBERS // 2, stop - _MOST_MEMBERS))
    rows = _picker(view).span(start, min(stop, start + _MOST_MEMBERS)).to_pylist()
    members = [dict(row["readings"]) | {name: row[name] for name in ("person_id", "line")} for row in rows]
    _correct(view, members)
    own = {name: rows[person - start][name] for name in ("file", "row", "citation")}
    return members[person - start] | own | {"household": members}


def _hits(view: View, people: Places, probabilities: Scores) -> pa.Table:
    found = {person: person_at(view, person) for person in sorted(people.tolist())}  # neighbours are read together
    columns = {"file": pa.string(), "row": pa.int32(), "probability": pa.float64()}
    columns |= dict.fromkeys(layout_of(view).columns, pa.string())
    columns |= {"household": pa.list_(_MEMBER), "citation": pa.string(), "person_id": pa.int64()}
    rows = [found[person] | {"probability": p} for person, p in zip(people.tolist(), probabilities, strict=True)]
    hits = pa.Table.from_pylist(rows, pa.schema(columns))
    more = {"year": sheets_of(view).table["year"].take(roll_of(view).sheets[people])}
    more["line"] = pa.array([row["line"] for row in rows], pa.int32())
    for name, values in more.items():  # a form of one's own may have a column of that name
        hits = hits if name in columns else hits.append_column(name, values)
    return hits


def find_rows(view: View, query: Mapping[str, object], narrowing: Mapping[str, object], limit: int) -> pa.Table:
    given, scope = parse_query(query, narrowing, layout_of(view).columns)
    weights = weights_of(view, scope)
    sought = [_sought(view, key, value) for key, value in given.items() if layout_of(view).kinds]
    people, probabilities = _scored(view, sought, by_column(view, given) if sought else {}, weights, limit)
    order = best_first(probabilities, limit)
    hits = _hits(view, people[order], probabilities[order])
    return with_note(hits, note_on(view, scope, weights, probabilities.max(initial=0)))
