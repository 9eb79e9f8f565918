"""Score box search by the box paper's protocol, and folder search on judged topics."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.stats import ttest_rel

from fonds.errors import BadInputError, naming
from fonds.evaluation.box_trials import BM25, GRAPHS, Outcome, Trial, run_trials
from fonds.evaluation.drawing import Draw, read_collection
from fonds.lake.snapshot import Row
from fonds.pipelines.boxes.encoding import converted_encoder
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.formats.tabular import read_delimited
from fonds.progress import Progress
from fonds.settings import Settings

Values = NDArray[np.floating]
_CHOSEN = {"none": 0, "default": 1, "variants": 5, "all": len(GRAPHS)}  # how many of the graphs


def _outcomes(trials: list[Trial], paths: Sequence[Path], settings: Settings, progress: Progress) -> list[Outcome]:
    paths = tuple(path.absolute() for path in paths)
    read_collection(paths)  # a mistake is told before a cluster starts
    converted_encoder(settings.encoder)
    with Cluster(settings, progress) as cluster:
        done = {
            trial: found
            for (trial,), (found,) in cluster.each("Drawing", run_trials, trials, 1, paths, settings, gpu=True)
        }
    return [done[trial] for trial in trials]


def _with_error(name: str, values: Values, digits: int) -> Row:
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else None
    return {name: round(float(values.mean()), digits), f"{name}_error": error and round(float(error), digits)}


def _paired(values: Values, baseline: Values) -> float | None:
    return float(f"{ttest_rel(values, baseline).pvalue:.2g}") if np.ptp(values - baseline) else None


def _known_items(outcomes: Sequence[Outcome]) -> Iterator[Row]:
    ranks = {system: np.concatenate([outcome.ranks[system] for outcome in outcomes]) for system in outcomes[0].ranks}
    for system, own in ranks.items():
        row: Row = {"system": system, "queries": len(own)}
        for name, values in (("s@1", own <= 1), ("s@2", own <= 2), ("mrr", 1 / own)):
            row |= _with_error(name, 100.0 * values, 1)
        yield row | {"p": _paired(1 / own, 1 / ranks[BM25])}


def evaluate_boxes(
    paths: Sequence[Path], samples: Sequence[Draw], draws: int, graphs: str, settings: Settings, progress: Progress
) -> pa.Table:
    """Each sample is drawn `draws` times, with seeds from its own up. `p` tests MRR against BM25's, by query."""
    chosen = tuple(GRAPHS)[: _CHOSEN[graphs]]
    trials = [Trial(replace(sample, seed=sample.seed + n), chosen) for sample in samples for n in range(draws)]
    outcomes = _outcomes(trials, paths, settings, progress)
    rows = list[Row]()
    for number, sample in enumerate(samples):
        theirs = outcomes[number * draws :][:draws]
        setting = {"sample": "uneven" if sample.uneven else "even", "per_box": sample.per_box, "boxes": theirs[0].boxes}
        rows += (setting | row for row in _known_items(theirs))
    return pa.Table.from_pylist(rows)


def _read_topics(path: Path) -> dict[str, str]:
    names = ("topic", "title", "description")
    with naming(path):
        lines = list(read_delimited(path.read_bytes(), {name: name for name in names}.get, ", ".join(names)).lines)
    topics = {}
    for line in lines:
        topic, *texts = (line.values.get(name, "") for name in names)
        if line.fault or len(topic.split()) != 1 or topic in topics or not any(texts):
            raise BadInputError(
                f"{path}: line {line.number}: {line.fault or 'it needs a text, and its own one-word topic'}"
            )
        topics[topic] = ". ".join(filter(None, texts))
    return topics


def evaluate_topics(
    paths: Sequence[Path],
    judged: tuple[Path, Path],
    sample: Draw,
    draws: int,
    runs: Path | None,
    settings: Settings,
    progress: Progress,
) -> pa.Table:
    """`judged` is a table of topics, and their folders' judgments in TREC's form. Errors are over topics."""
    import ir_measures

    topics = _read_topics(judged[0])
    scores = defaultdict(list)
    try:
        qrels = [
            qrel
            for qrel in ir_measures.read_trec_qrels(judged[1].read_text(encoding="utf-8-sig") + "\n")
            if qrel.query_id in topics
        ]
        if runs:
            runs.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise BadInputError(
            f"{getattr(error, 'filename', judged[1])}: {getattr(error, 'strerror', None) or error}"
        ) from error
    if not qrels:
        raise BadInputError(f"{judged[1]} judges none of the topics in {judged[0]}.")
    trials = [
        Trial(replace(sample, seed=sample.seed + n), ("Edgeformer",), tuple(topics.values())) for n in range(draws)
    ]
    for trial, outcome in zip(trials, _outcomes(trials, paths, settings, progress), strict=True):
        for system, rankings in outcome.runs.items():
            tag = re.sub(r"\W+", "-", system.lower())
            found = list(zip(topics, rankings, strict=True))
            if runs:
                lines = (
                    f"{t} Q0 {'_'.join(f.split())} {n} {s:.9g} {tag}\n"
                    for t, hits in found
                    for n, (f, s) in enumerate(hits, 1)
                )
                (runs / f"{tag}-{trial.draw.seed}.txt").write_text("".join(lines), encoding="utf-8")
            run = {topic: {"_".join(folder.split()): score for folder, score in hits[::-1]} for topic, hits in found}
            measured = sorted(ir_measures.iter_calc([ir_measures.nDCG @ 5], qrels, run))
            scores[system].append([each.value for each in measured])
    means = {system: np.mean(values, 0) for system, values in scores.items()}
    return pa.Table.from_pylist(
        [
            {"system": s, "topics": len(own)} | _with_error("ndcg@5", own, 3) | {"p": _paired(own, means[BM25])}
            for s, own in means.items()
        ]
    )
