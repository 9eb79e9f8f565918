"""Write down what people say of hits, and what staff decide about it. Nothing is ever changed: undoing is a new row."""

import json
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, get_args

import pyarrow as pa
from deltalake.exceptions import DeltaError

from fonds.errors import BadInputError, LakeError
from fonds.lake import delta
from fonds.lake.snapshot import Row
from fonds.lake.sql import run_sql
from fonds.models.handwriting.alphabet import fold
from fonds.search.answers import checked_text
from fonds.search.cells.examples import locate_cell
from fonds.search.cells.hits import MAX_QUERY, query_words
from fonds.search.people.hits import by_column
from fonds.search.people.queries import parse_query
from fonds.search.sheets.grids import grids_of
from fonds.search.sheets.layout import layout_of
from fonds.search.view import View

Verdict = Literal["opened", "yes", "no", "correction"]
State = Literal["pending", "counted", "approved", "undone"]
MOST_A_MINUTE = 1200  # from all the visitors of one process
_recent = deque[float](maxlen=MOST_A_MINUTE)
_writing = threading.Lock()


def append(view: View, table: str, rows: list[Row]) -> None:
    try:
        with _writing:  # threads would only make each other's commits fail and start again
            delta.append(view.storage, table, [row | {"day": datetime.now(UTC).date()} for row in rows])
    except (OSError, DeltaError) as error:
        raise LakeError(f"The table {table} of {view.storage.url} cannot be written: {error}") from error


def _admit_visitor(view: View) -> None:
    if not view.settings.feedback:
        raise BadInputError("This archive takes no feedback from visitors.")
    if len(_recent) >= MOST_A_MINUTE and time.monotonic() - _recent[0] < 60:
        raise BadInputError("Too much feedback is arriving at once. Try again in a minute.")
    _recent.append(time.monotonic())


def _about_cell(view: View, cell_id: int, verdict: Verdict, query: object, text: str | None) -> Row:
    row: Row = {"column": locate_cell(view, cell_id)[0].name}
    if verdict != "correction":
        return row | {"query": " ".join(query_words(query))}
    if not fold(text := " ".join(checked_text(text or " ", MAX_QUERY).split())):
        raise BadInputError(f"The correction {text!r} has no letters, digits or dash.")
    return row | {"text": text}


def _about_person(view: View, person_id: int, verdict: Verdict, query: object) -> Row:
    grids_of(view, [person_id])
    if verdict == "correction" or not person_id & 0xFF00:
        raise BadInputError("Feedback is on a cell_id or a person_id, and a correction is of a cell_id.")
    given, _ = parse_query(query, {}, layout_of(view).columns)  # type: ignore[arg-type]
    fields = {name: " ".join(query_words(text)) for name, text in by_column(view, given).items()}
    return {"query": json.dumps(fields, sort_keys=True)}


def give(view: View, identifier: int, verdict: Verdict, query: object, text: str | None) -> str:
    if verdict not in get_args(Verdict):
        raise BadInputError(f"The verdict must be one of {', '.join(get_args(Verdict))}, not {verdict!r}.")
    if verdict == "correction" and not (text or "").strip():
        raise BadInputError("Type what the cell says.")
    if identifier & 0xFF:
        row = _about_cell(view, identifier, verdict, query, text)
    else:
        row = _about_person(view, identifier, verdict, query)
    if not view.staff:
        _admit_visitor(view)
    row |= {"feedback_id": secrets.token_hex(8), "cell_id": identifier, "verdict": verdict}
    append(view, "feedback", [row | {"by_staff": datetime.now(UTC) if view.staff else None}])
    return str(row["feedback_id"])


def _for_staff(view: View) -> None:
    if not view.staff:
        raise BadInputError("Feedback is reviewed by staff: open the lake with staff=True.")


def review(view: View, state: State | None, limit: int) -> pa.Table:
    _for_staff(view)
    if state not in (None, *get_args(State)):
        raise BadInputError(f"The state must be one of {', '.join(get_args(State))}, not {state!r}.")
    query = "FROM feedback_review WHERE state = coalesce(?, state) ORDER BY day DESC, decided DESC, cell_id LIMIT ?"
    return run_sql(view, query, [state, limit])


def decide(view: View, ids: Iterable[str], decision: Literal["approve", "undo"]) -> int:
    _for_staff(view)
    ids = sorted({ids} if isinstance(ids, str) else {*ids})
    known = run_sql(view, "SELECT feedback_id FROM feedback WHERE feedback_id IN (SELECT unnest(?::TEXT[]))", [ids])
    if unknown := set(ids) - set(known["feedback_id"].to_pylist()):
        raise BadInputError(f"There is no feedback {min(unknown)!r}.")
    if ids:
        append(view, "feedback", [{"feedback_id": i, "verdict": decision, "by_staff": datetime.now(UTC)} for i in ids])
    return len(ids)
