"""Rank boxes and folders, and say what speaks for each."""

import io
import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.lake.parts import load_table
from fonds.lake.snapshot import Row
from fonds.models.boxes import mix
from fonds.models.boxes.encoder import Encoder
from fonds.models.boxes.holdings import LEVELS, Holdings, Level
from fonds.models.boxes.signals import Question, measure
from fonds.models.boxes.terms import stems_of
from fonds.models.years import years_in
from fonds.search.answers import Years, best_first, checked_text, with_note, year_span
from fonds.search.view import View, per_release

MAX_QUERY = 10_000
_MOST_EVIDENCE = 3
_TEXT = pa.string()
_EVIDENCE = pa.struct(
    dict.fromkeys(("kind", "text", "folder", "document", "date", "url"), _TEXT)
    | {"words": pa.list_(_TEXT), "similarity": pa.float32()}
)
_HIT = pa.schema(
    dict.fromkeys(("collection", "box", "folder", "label"), _TEXT)
    | {"probability": pa.float64(), "evidence": pa.list_(_EVIDENCE)}
    | dict.fromkeys(("series", "date", "location", "barcode", "restriction", "visibility"), _TEXT)
    | {"container_id": pa.int64()}
)


@dataclass(frozen=True)
class _Index:
    holdings: Holdings
    vocabulary: dict[str, int]
    tables: dict[str, pa.Table]
    weights: dict[Level, mix.Weights]
    encoder: Encoder


@per_release
def _index(view: View) -> _Index | None:
    indices, models, read = view.release.indices, view.release.models, view.storage.read
    if not (pinned := (view.staff and indices.get("boxes/staff")) or indices.get("boxes/public")):
        return None
    return _Index(
        Holdings.from_arrays(dict(np.load(io.BytesIO(read(pinned["arrays"]))))),
        {stem: number for number, stem in enumerate(json.loads(read(pinned["vocabulary"])))},
        {name: load_table(view.storage, pinned[name]) for name in (*LEVELS, "passages")},
        pinned["weights"],
        Encoder(read(models["encoder"]), read(models["tokenizer"])),
    )


def _evidence(
    index: _Index, question: Question, words: dict[int, str], level: Level, hits: NDArray[np.intp]
) -> list[list[Row]]:
    """Each hit's passages that are most like the query, and the query's words that they hold."""
    group, bm25 = index.holdings.group(level), index.holdings.words["passage"]
    theirs = np.flatnonzero(np.isin(group, hits))
    strength = question.likeness[theirs] + 0.05 * question.bm25("passage")[theirs]
    theirs = theirs[np.lexsort((-strength, group[theirs]))]
    chosen = theirs[np.arange(len(theirs)) - np.searchsorted(group[theirs], group[theirs]) < _MOST_EVIDENCE]
    holds = {word: bm25.scores([term], len(group))[chosen].tolist() for term, word in words.items()}
    found: dict[int, list[Row]] = {hit: [] for hit in hits.tolist()}
    for n, (passage, row) in enumerate(
        zip(chosen.tolist(), index.tables["passages"].take(chosen).to_pylist(), strict=True)
    ):
        row |= {
            "words": [word for word, scores in holds.items() if scores[n]],
            "similarity": question.likeness[passage],
        }
        found[group[passage]].append(row)
    return list(found.values())


def find_boxes(
    view: View, query: str, level: Level, year: Years | None, collection: str | None, limit: int
) -> pa.Table:
    if level not in LEVELS:
        raise BadInputError(f"level must be box or folder, not {level!r}.")
    query = checked_text(query, MAX_QUERY)
    years = years_in(query) if year is None else year_span(year)
    if (index := _index(view)) is None:
        return with_note(_HIT.empty_table(), "This lake has no boxes to search. Ingest an inventory first.")
    containers = index.tables[level]
    allowed = np.arange(len(containers))
    if collection is not None:
        allowed = np.flatnonzero(pc.equal(containers["collection"], collection).to_numpy())
        if not len(allowed):
            known = ", ".join(containers["collection"].unique().to_pylist())
            raise BadInputError(f"There is no collection {collection!r}. There are: {known}.")
    words = {index.vocabulary[stem]: word for stem, word in stems_of(query).items() if stem in index.vocabulary}
    question = Question(index.holdings, list(words), index.encoder.encode([query])[0].astype(np.float32), years)
    probabilities = mix.softmax(mix.scores(measure(question, level)[allowed], index.weights[level]))
    order = best_first(probabilities, limit)
    hits = containers.take(allowed[order])
    more = {"probability": probabilities[order], "evidence": _evidence(index, question, words, level, allowed[order])}
    answer = pa.table({name: more[name] if name in more else hits[name] for name in _HIT.names}, _HIT)
    return with_note(
        answer, None if words else "No label or known document has any of these words: this order is by meaning alone."
    )
