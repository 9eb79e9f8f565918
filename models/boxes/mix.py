"""Fit the weights of the signals to an archive, by hiding its known documents and searching for them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.holdings import LEVELS, Holdings, Level
from fonds.models.boxes.signals import SIGNALS, Question, measure
from fonds.models.boxes.terms import Floats

Weights = dict[str, float]  # by signal
_FOLDS, _QUESTIONS, _RIVALS = 8, 1200, 300


@dataclass(frozen=True)
class Title:
    """A known document's title, as a question whose answer is known."""

    passage: int
    terms: list[int]
    vector: Floats


def default_weights(level: Level) -> Weights:
    return {name: getattr(signal, level) for name, signal in SIGNALS.items()}


def scores(signals: Floats, weights: Weights) -> NDArray[np.float64]:
    return signals @ np.array([weights.get(name, 0) for name in SIGNALS])


def softmax(values: NDArray[np.float64]) -> NDArray[np.float64]:
    raised = np.exp(values - values.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)


def _contest(signals: Floats, answer: int, level: Level, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The answer's signals, then its rivals', and the log of how many containers each stands for."""
    others = np.argsort(-scores(signals, default_weights(level)))
    others = others[others != answer]
    counts = np.zeros(min(len(others), _RIVALS) + 1, np.float32)
    if len(others) > _RIVALS:  # the strongest half, and a sample for all the rest
        half = _RIVALS // 2
        counts[-half:] = np.log((len(others) - half) / half)
        others = np.append(others[:half], rng.choice(others[half:], half, replace=False))
    return signals[np.append(answer, others)], counts


def _fitted(contests: list[tuple[Floats, Floats]], level: Level) -> Weights:
    """Softmax regression, with the defaults as its prior."""
    if not contests:
        return default_weights(level)
    from scipy.optimize import minimize

    signals, counts = (np.stack(part) for part in zip(*contests, strict=True))
    start, leeway = np.array([*default_weights(level).values()]), np.array([s.leeway for s in SIGNALS.values()])

    def loss(moved: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        chances = softmax((signals @ (start + moved * leeway).astype(np.float32) + counts).astype(np.float64))
        slope = chances.astype(np.float32).ravel() @ signals.reshape(-1, len(start)) - signals[:, 0].sum(0)
        return -np.log(chances[:, 0] + 1e-300).sum() + moved @ moved / 2, slope * leeway + moved

    moved = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B").x
    return dict(zip(SIGNALS, np.round(start + moved * leeway, 4).tolist(), strict=True))


def _questions(
    holdings: Holdings, terms: Sequence[list[int]], titles: Sequence[Title]
) -> Iterator[tuple[Question, int]]:
    """Each title, asked of holdings that lack its document, with the folder that holds it."""
    passages, vocabulary = holdings.passages, len(holdings.words["box"].indptr) - 1
    folds = min(_FOLDS, max(1, _FOLDS * len(titles) // max(1, int(passages.is_document.sum()))))
    for fold in range(min(folds, len(titles))):
        known = np.ones(len(terms), bool)
        known[[title.passage for title in titles[fold::folds]]] = False
        if not known.any():
            return
        kept = [words for words, keep in zip(terms, known, strict=True) if keep]
        rest = Holdings.of(holdings.box, holdings.code, passages.take(known), kept, vocabulary)
        for n, title in enumerate(titles[fold::folds]):
            year = passages.years[title.passage, 0]
            years = (int(year), int(year)) if n % 2 and not np.isnan(year) else None  # askers often give none
            yield Question(rest, sorted(set(title.terms)), title.vector, years), int(passages.folder[title.passage])


def choose_titles(count: int) -> NDArray[np.intp]:
    """Which of `count` titled documents to ask about."""
    return np.random.default_rng(0).permutation(count)[:_QUESTIONS]


def fit(
    holdings: Holdings, terms: Sequence[list[int]], titles: Sequence[Title], seconds: float
) -> dict[Level, Weights]:
    deadline, rng = time.monotonic() + seconds, np.random.default_rng(0)
    contests: dict[Level, list[tuple[Floats, Floats]]] = {level: [] for level in LEVELS}
    for question, folder in _questions(holdings, terms, titles):
        if time.monotonic() > deadline:
            break
        for level, answer in zip(LEVELS, (int(holdings.box[folder]), folder), strict=True):
            contests[level].append(_contest(measure(question, level), answer, level, rng))
    return {level: _fitted(contests[level], level) for level in LEVELS}
