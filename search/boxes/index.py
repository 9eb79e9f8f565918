"""A view's index of boxes, and a query put to it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.schema import SHOWN
from fonds.lake.snapshot import Row
from fonds.models import arrays
from fonds.models.boxes.encoder import Encode, Encoder
from fonds.models.boxes.holdings import LEVELS, Holdings
from fonds.models.boxes.question import query_of
from fonds.models.boxes.ranking import Nearest, Ranking, Stage
from fonds.models.types import Places
from fonds.search.answers import Years, checked_text, meant, year_span
from fonds.search.view import View, per_release

MAX_QUERY = 10_000
NO_BOXES = "This lake has no boxes to search. Ingest an inventory first."


@dataclass(frozen=True)
class Asked:
    ranking: Ranking
    words: dict[int, str]  # as they were typed, by term
    tables: dict[str, pa.StructArray]  # what is shown of each box, folder and passage

    def strengths(self) -> np.ndarray:
        """How well each of the scene's passages answers."""
        question = self.ranking.question
        return question.likeness + 0.05 * question.bm25("passage")[question.scene.passages]

    def shown(self, chosen: Places) -> list[Row]:
        """Passages of the scene, each with the query's words that it holds."""
        question = self.ranking.question
        passages, counted = question.scene.passages[chosen], question.scene.holdings.words["passage"]
        holds = {word: counted.holds(term, passages).tolist() for term, word in self.words.items()}
        rows = zip(self.tables["passages"].take(passages).to_pylist(), question.likeness[chosen].tolist(), strict=True)
        return [
            row | {"words": [word for word, has in holds.items() if has[n]], "similarity": like}
            for n, (row, like) in enumerate(rows)
        ]


def _remembering(encoder: Encoder) -> Encode:
    """A page of hits asks for the boxes and then for the documents, with one query."""
    last = lru_cache(maxsize=16)(encoder.encode)
    return lambda texts: last(tuple(texts))


def _whole(shown: pa.StructArray, name: str) -> pa.StructArray:
    """An index of lake format 2 lacks the columns of a call slip."""
    fields = SHOWN[name]
    own = dict(zip(shown.type.names, shown.flatten(), strict=True))
    return pa.StructArray.from_arrays(
        [own[f.name] if f.name in own else pa.nulls(len(shown), f.type) for f in fields], fields=list(fields)
    )


class _Index:
    def __init__(self, view: View, pinned: dict[str, str]) -> None:
        models, ranking = view.release.models, view.release.indices["ranking"]
        with view.reading(pinned["path"]):
            saved = arrays.Mapped(view.on_disk(pinned["path"]))
            nearest = _nearest(view, pinned.get("nearest"))
        self.tables = {name: _whole(saved.pop(f"shown.{name}"), name) for name in (*LEVELS, "passages")}
        self.vocabulary = {stem: number for number, stem in enumerate(saved.pop("vocabulary").to_pylist())}
        numbers = {name: arrays.numbers(array) for name, array in saved.items()}
        self.stage = Stage(Holdings.from_arrays(numbers), nearest)
        self.weights = ranking["weights"]
        self.fame = numbers["fame"]
        self.era = self.stage.holdings.passages.era
        self.encode = _remembering(Encoder(*map(view.storage.read, (models["encoder"], models["tokenizer"]))))
        files = ranking.get("edgeformer", {}).get("files")
        self.embed = _remembering(Encoder(*map(view.storage.read, files))) if files else None
        runs = pc.run_end_encode(self.tables["box"].field("collection"))
        ends = runs.run_ends.to_pylist()
        self.spans = dict(zip(runs.values.to_pylist(), map(range, [0, *ends], ends), strict=False))


def _nearest(view: View, path: str | None) -> Nearest | None:
    if not path:
        return None
    from fonds.models.indices.faiss_index import FaissIndex

    index = FaissIndex.load(view.on_disk(path), view.settings.index)
    return lambda *asked: index.nearest(*asked)[0]


@per_release
def _index(view: View) -> _Index | None:
    indices = view.release.indices
    pinned = (view.staff and indices.get("boxes/staff")) or indices.get("boxes/public")
    return _Index(view, pinned) if pinned else None


def ask(
    view: View, text: str, year: Years | None, collection: str | None, limit: int, *, documents: bool = False
) -> Asked | None:
    text = checked_text(text, MAX_QUERY)
    years = None if year is None else year_span(year)
    if (index := _index(view)) is None:
        return None
    if collection is not None and collection not in index.spans:
        raise BadInputError(f"There is no collection {collection!r}. {meant(str(collection), index.spans)}")
    span = range(index.stage.boxes) if collection is None else index.spans[collection]
    query, words = query_of(text, index.vocabulary, index.era, index.encode, index.embed, years)
    return Asked(
        Ranking(index.stage.question(query, span, limit, documents=documents), index.weights, index.fame),
        words,
        index.tables,
    )
