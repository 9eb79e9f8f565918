"""On a worker: one draw of the box paper's protocol, in which each system is trained afresh and ranks every query."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.evaluation.drawing import Draw, caching_encoder, drawn, read_collection
from fonds.models.boxes.edgeformer.graph import Graph
from fonds.models.boxes.encoder import Encode
from fonds.models.boxes.holdings import LABEL, Level
from fonds.models.boxes.question import query_of
from fonds.models.boxes.ranking import Ranking, Stage
from fonds.models.boxes.terms import Bm25, numbered, stems_of
from fonds.models.years import Span, years_in
from fonds.pipelines.boxes.encoding import rewrite
from fonds.pipelines.boxes.model import Worded
from fonds.pipelines.boxes.passages import Shelf
from fonds.pipelines.boxes.training import TRAINING_SHARE, graph_edges, is_kept, is_trainable
from fonds.search.answers import best_first
from fonds.settings import Settings

Scores = NDArray[np.floating]  # query x container
MIX, MIX_WITH_YEAR, BM25 = "fonds", "fonds, given the year", "BM25"
_FUSION = 60  # the usual constant of reciprocal rank fusion
_BARE = {"folders": 0.0, "labels": 0.0, "years": 0.0, "entities": 0.0}
# The share of each kind of edge that Edgeformer is trained on. The first has those of the settings.
GRAPHS: dict[str, dict[str, float]] = {
    "Edgeformer": {},
    "Edgeformer, text": _BARE,
    "Edgeformer, text + year": _BARE | {"years": 1},
    "Edgeformer, text + entity": _BARE | {"entities": 1},
    "Edgeformer, text + year + entity": _BARE | {"years": 1, "entities": 1},
    **{f"Edgeformer, text + {share}% of years": _BARE | {"years": share / 100} for share in (25, 50, 75)},
}
_collection = cache(read_collection)


@dataclass(frozen=True)
class Trial:
    draw: Draw
    graphs: tuple[str, ...]  # of `GRAPHS`
    topics: tuple[str, ...] = ()  # with none, the titles of other documents are asked, and boxes are ranked


@dataclass(frozen=True)
class Outcome:
    boxes: int
    ranks: dict[str, Scores]  # by system: where each title's box came
    runs: dict[str, list[list[tuple[str, float]]]]  # by system: each topic's best folders, with their scores


def _summaries(texts: list[str], model: str) -> Callable[[str], str]:
    done = {
        text: summary
        for n in range(0, len(texts), 8)
        for text, summary in zip(texts[n : n + 8], rewrite(texts[n : n + 8], model), strict=True)
    }
    return lambda text: done.get(text) or text


def _ranks_of_all(scores: Scores) -> Scores:
    """Those that tie share the last of their places, so that a system gains nothing by saying nothing."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(-scores, "max", axis=1), np.float64)


def _bm25(shelf: Shelf, queries: Sequence[str], level: Level) -> Iterator[tuple[str, Scores]]:
    owners = shelf.shelving.box[shelf.passages.folder] if level == "box" else shelf.passages.folder
    scores = []
    for labels in (False, True):
        texts = defaultdict[int, str](str)
        for passage, owner in zip(shelf.listed, owners.tolist(), strict=True):
            texts[owner] += f" {passage.text}" * ((passage.kind == LABEL) == labels)
        terms, vocabulary = numbered([texts[n] for n in range(len(shelf.boxes if level == "box" else shelf.folders))])
        index = Bm25.of(terms, len(vocabulary))
        asked = (Counter(stem for stem, _ in stems_of(query)) for query in queries)
        scores.append(
            np.array([index.scores({vocabulary[s]: n for s, n in stems.items() if s in vocabulary}) for stems in asked])
        )
    yield BM25, scores[0]
    yield "BM25, fused with labels", sum((each > 0) / (_FUSION + _ranks_of_all(each)) for each in scores)  # type: ignore[misc]


def _edgeformer(
    shelf: Shelf, name: str, queries: Sequence[str], settings: Settings, seed: int
) -> tuple[Scores, Encode | None]:
    """Its scores, and the network if an ingest would keep it."""
    from fonds.models.boxes.edgeformer.training import Edgeformer

    own = settings.edgeformer.model_copy(update=GRAPHS[name])
    graph = Graph.of(edge for edge in graph_edges(shelf) if own.labels or edge.document is not None)
    edgeformer = Edgeformer(graph, own, seed)
    scores = np.full((len(queries), len(shelf.boxes)), -np.inf)
    progress = edgeformer.train(TRAINING_SHARE * settings.training_seconds)
    place = {box["box_id"]: n for n, box in enumerate(shelf.boxes)}
    scores[:, [place[box] for box in graph.boxes]] = edgeformer.categories().scores(edgeformer.embed(queries))
    return scores, edgeformer.embed if is_kept(progress.helped, settings) else None


def _mixed(
    worded: Worded, queries: Sequence[str], years: Sequence[Span | None], level: Level, seconds: float
) -> Iterator[tuple[str, Scores]]:
    mix = worded.fit(seconds)
    stage = Stage(worded.holdings())
    era = worded.shelf.passages.era
    span = range(stage.boxes)
    size = len(worded.shelf.boxes if level == "box" else worded.shelf.folders)
    for name, hints in ((MIX, [None] * len(queries)), (MIX_WITH_YEAR, years))[: 1 + any(years)]:
        scores = np.zeros((len(queries), size))
        for row, text, hint in zip(scores, queries, hints, strict=True):
            question = stage.question(
                query_of(text, worded.vocabulary, era, worded.encode, worded.embed, hint)[0], span, 100
            )
            row[question.scene.containers(level)] = Ranking(question, mix.weights, mix.fame).probabilities(level)
        yield name, scores


def _run(trial: Trial, paths: tuple[Path, ...], settings: Settings) -> Outcome:
    sample = drawn(_collection(paths), trial.draw)
    if settings.rewriter:
        texts = sorted({p.source["text"] for p in sample.shelf.listed if p.kind != LABEL and p.source["text"]}, key=len)
        sample = drawn(_collection(paths), trial.draw, _summaries(texts, settings.rewriter))
    shelf = sample.shelf
    level = cast(Level, "folder" if trial.topics else "box")
    queries = trial.topics or [entry["title"] for entry in sample.asked]
    if not (queries and shelf.listed):
        raise BadInputError("No titled document is left to ask for. Give fewer documents a box.")
    systems = dict(_bm25(shelf, queries, level))
    worded = Worded(shelf, caching_encoder(settings.encoder))
    for name in trial.graphs if (shelf.passages.kind != LABEL).sum() > 1 else ():
        systems[name], embed = _edgeformer(shelf, name, queries, settings, trial.draw.seed)
        worded.embed = embed if not GRAPHS[name] and is_trainable(shelf, settings) else worded.embed
    years = [None] * len(queries) if trial.topics else [years_in(entry["date"] or "") for entry in sample.asked]
    systems |= _mixed(worded, queries, years, level, settings.training_seconds)
    if trial.topics:
        names = [folder["folder"] or f"box-{folder['box']}" for folder in shelf.folders]
        best = {name: scores for name, scores in systems.items() if name not in GRAPHS}
        runs = {
            name: [[(names[n], float(row[n])) for n in best_first(row, 1000)] for row in scores]
            for name, scores in best.items()
        }
        return Outcome(len(shelf.boxes), {}, runs)
    place = {box["box"]: n for n, box in enumerate(shelf.boxes)}
    answers = np.array([place.get(entry["box"], -1) for entry in sample.asked])
    ranks = {
        name: np.where(answers < 0, np.inf, _ranks_of_all(scores)[np.arange(len(answers)), answers])
        for name, scores in systems.items()
    }
    return Outcome(len({entry["box"] for entry in sample.asked}), ranks, {})


def run_trials(trials: list[Trial], paths: tuple[Path, ...], settings: Settings) -> list[Outcome]:
    return [_run(trial, paths, settings) for trial in trials]
