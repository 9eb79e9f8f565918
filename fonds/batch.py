"""Search for many people in one go."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from fonds.errors import BadInputError, naming
from fonds.pipelines.formats.tabular import heading_key, read_delimited
from fonds.search.answers import note_of, with_note
from fonds.search.people.hits import SPECIAL, find_rows
from fonds.search.people.queries import ALSO
from fonds.search.sheets.layout import layout_of
from fonds.search.sheets.scope import SCOPE_FIELDS
from fonds.search.view import View

MAX_QUERIES = 100_000
REFUSED = "Not searched"
Query = tuple[int, Mapping[str, Any], str | None]  # its number, its fields, and what is wrong with it


def _from_file(view: View, path: str | os.PathLike[str]) -> tuple[list[Query], list[str]]:
    known = [*layout_of(view).columns, *SPECIAL, *SCOPE_FIELDS, "name"]
    column_of = ALSO | {heading_key(name): name for name in known}
    with naming(path):
        table = read_delimited(Path(path).read_bytes(), column_of.get, "name, surname, age, birthplace, …")
        return [(line.number, line.values, line.fault) for line in table.lines], table.notes


def _answers(view: View, queries: list[Query], scope: Mapping[str, Any], limit: int) -> Iterator[pa.Table]:
    for number, fields, fault in queries:
        try:
            if fault:
                raise BadInputError(fault)
            hits = find_rows(view, fields, scope, limit)
            note = note_of(hits)
        except BadInputError as error:
            hits, note = None, f"{REFUSED}: {error}"
        if hits is None or not len(hits):  # every query gets a row, so that none goes missing
            hits = pa.table({"file": pa.nulls(1, pa.string())})
        hits = hits.add_column(0, "query", pa.array([number] * len(hits), pa.int64()))
        yield hits.append_column("note", pa.array([note] * len(hits), pa.string())).replace_schema_metadata()


def find_each(
    view: View, queries: Iterable[Mapping[str, Any]] | str | os.PathLike[str], scope: Mapping[str, Any], limit: int
) -> pa.Table:
    """`query` is the line of the file, or the place in the list counting from 1."""
    notes: list[str] = []
    if isinstance(queries, str | os.PathLike):
        numbered, notes = _from_file(view, queries)
    elif not isinstance(queries, Iterable):
        raise BadInputError("Give a person's fields, a list of people, or the path of a CSV file.")
    else:
        numbered = [(number, fields, None) for number, fields in enumerate(queries, 1)]
    if not 0 < len(numbered) <= MAX_QUERIES:
        raise BadInputError(f"There are {len(numbered):,} people to search for; give from 1 to {MAX_QUERIES:,}.")
    answers = list(_answers(view, numbered, scope, limit))
    answers.sort(key=lambda hits: -hits.num_columns)  # the full columns lead
    answer = pa.concat_tables(answers, promote_options="default").sort_by("query").combine_chunks()
    return with_note(answer, f"{queries}: {'; '.join(notes)}." if notes else None)
