"""The census paper's experiments on vector indices, with the cells of any sheets."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

import fonds
from fonds.errors import BadInputError
from fonds.evaluation.labels import labelled_cells, lake_of, read_labels
from fonds.models.arrays import bytes_of, matrix_of
from fonds.models.handwriting.frames import Packed
from fonds.models.handwriting.vectors import vectors_of
from fonds.models.indices.base import Index
from fonds.models.indices.references import Matrix
from fonds.models.indices.registry import index_class
from fonds.settings import IndexSettings

_COMPARED = {
    "permutation, paper": IndexSettings(kind="permutation", preset="paper"),
    "permutation, 2√n": IndexSettings(kind="permutation", preset="sqrt"),
    "permutation, tuned": IndexSettings(kind="permutation"),
    **{kind: IndexSettings.model_validate({"kind": kind, "preset": "paper"}) for kind in ("amato", "gennaro")},
    **{kind: IndexSettings.model_validate({"kind": kind}) for kind in ("cluster-tree", "kd-tree", "faiss", "exact")},
}
_TOP, _QUERIES, _LEAST = 10, 100, 50
_MOST_LABELLED = 10_000
_MEASURE = pa.schema(
    {"measure": pa.string(), "index": pa.string(), "at": pa.int64(), "value": pa.float64(), "deviation": pa.float64()}
)
Measure = tuple[str, str, int, float, float | None]


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return 1000 * (time.perf_counter() - start), result


def _built(vectors: Matrix, settings: IndexSettings, seed: int = 0) -> Index:
    kind = index_class(settings.kind)
    return kind.build(vectors, kind.train(vectors, len(vectors), settings, seed), settings)


def _by_size(name: str, settings: IndexSettings, vectors: Matrix, queries: Matrix) -> Iterator[Measure]:
    _built(vectors[:_LEAST], settings).nearest(queries[0], _TOP)  # loading code is no part of building
    for size in np.linspace(0, len(vectors), 6)[1:].astype(int).tolist():
        building, index = _timed(partial(_built, vectors[:size], settings))
        times, answers = zip(*(_timed(partial(index.nearest, query, _TOP)) for query in queries), strict=True)
        exact = _built(vectors[:size], _COMPARED["exact"])
        right = [
            far <= 1.001 * exact.nearest(query, _TOP)[1][-1] for query, (_, far) in zip(queries, answers, strict=True)
        ]
        yield "build_ms", name, size, building, None
        yield "query_ms", name, size, float(np.median(times)), None
        yield "recall", name, size, 100 * float(np.mean(right)), None


def _by_parts(name: str, settings: IndexSettings, vectors: Matrix) -> Iterator[Measure]:
    """Sixteen equal parts stand for reels."""
    kind = index_class(settings.kind)
    quantizer = kind.train(vectors, len(vectors), settings)
    parts = [kind.build(part, quantizer, settings) for part in np.array_split(vectors, 16)]
    for count in (2, 4, 8, 12, 16):
        yield (
            "merge_ms",
            name,
            count,
            min(_timed(partial(kind.merge, parts[:count], quantizer))[0] for _ in range(3)),
            None,
        )


def _accuracy(index: Index, vectors: Matrix, texts: NDArray[np.intp]) -> NDArray[np.float64]:
    """For 1 to 10, the share of that many nearest cells that say the same. A cell is no answer to itself."""
    found = (index.nearest(vector, _TOP + 1)[0] for vector in vectors)
    same = [texts[places[places != own][:_TOP]] == texts[own] for own, places in enumerate(found)]
    return 100 * np.cumsum(np.mean(same, 0)) / np.arange(1, _TOP + 1)


def _by_choice(vectors: Matrix, texts: NDArray[np.intp], runs: int) -> Iterator[Measure]:
    choices = {
        choice: _COMPARED["permutation, paper"].model_copy(update={"choice": choice})
        for choice in ("sampled", "random", "diagonal")
    }
    for name, settings in (choices | {"exact": _COMPARED["exact"]}).items():
        seeds = range(runs if name in ("sampled", "random") else 1)
        scores = np.array([_accuracy(_built(vectors, settings, seed), vectors, texts) for seed in seeds])
        for top, column in enumerate(scores.T, 1):
            yield "accuracy", name, top, column.mean(), column.std(ddof=1) if len(column) > 1 else None


def evaluate_indices(
    labels_file: Path, scans: Sequence[Path], form: str, method: str, most: int, runs: int
) -> pa.Table:
    """`at` is the number of cells, of merged parts, or of nearest cells."""
    labels = read_labels(labels_file)
    rng = np.random.default_rng(0)
    with lake_of(scans, form, [method]) as lake:
        archive = fonds.open(lake)
        cells = archive.sql("SELECT cell_id, holds, profile, probabilities FROM cells WHERE reading != '' ORDER BY 1")
        text_of = {cell["cell_id"]: labels[key] for key, cell in labelled_cells(archive, labels).items()}
    # As in the paper, accuracy is judged on columns whose values repeat, all in one index.
    kinds = zip(cells["cell_id"].to_pylist(), cells["holds"].to_pylist(), strict=True)
    labelled = [(n, text_of[cell]) for n, (cell, holds) in enumerate(kinds) if cell in text_of and holds != "name"]
    if len(labelled) < _LEAST or len(cells) < 5 * _LEAST + _QUERIES:
        raise BadInputError(
            f"There are {len(cells):,} cells, and {len(labelled):,} labelled ones that are not names. "
            f"It takes at least {5 * _LEAST + _QUERIES} and {_LEAST}."
        )
    every = (
        matrix_of(cells["profile"], np.float32)
        if method == "profile"
        else vectors_of(Packed(*bytes_of(cells["probabilities"])))
    )
    queries, vectors = np.split(rng.permutation(every)[: most + _QUERIES], [_QUERIES])
    places, texts = zip(*labelled[:_MOST_LABELLED], strict=True)
    measures = [*_by_choice(every[list(places)], np.unique(texts, return_inverse=True)[1], runs)]
    for name, settings in _COMPARED.items():
        measures += [*_by_size(name, settings, vectors, queries), *_by_parts(name, settings, vectors)]
    rows = [dict(zip(_MEASURE.names, measure, strict=True)) for measure in sorted(measures, key=lambda each: each[0])]
    table = pa.Table.from_pylist(rows, _MEASURE)
    return pa.table(
        [pc.round(column, 3) if column.type == pa.float64() else column for column in table], _MEASURE.names
    )
