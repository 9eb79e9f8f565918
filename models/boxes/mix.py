"""Fit the weights of the signals to an archive, by hiding its known documents and searching for them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.holdings import Holdings, Level, Passages, Shelving, Wording
from fonds.models.boxes.question import Query, Question, Values
from fonds.models.boxes.ranking import Stage, Weights, default_weights, softmax, weighed
from fonds.models.boxes.scene import Places
from fonds.models.boxes.signals import SIGNALS, measure_boxes, measure_folders
from fonds.models.boxes.terms import Floats

_FOLDS, _QUESTIONS, _RIVALS = 5, 1200, 300


@dataclass(frozen=True)
class Title:
    """A known document's title, as a query whose answer is known."""

    passages: range  # the document's
    query: Query


@dataclass(frozen=True)
class Contest:
    signals: Values  # the answer's, then its rivals'
    containers: Places
    counts: Values  # the log of how many containers each stands for
    worth: float


@dataclass(frozen=True)
class Mix:
    weights: Weights
    # For each box, how much more often than its share it comes up whatever is asked. It is taken from its score.
    fame: Floats


def choose_titles(boxes: NDArray[np.integer]) -> Places:
    """Which titled documents to ask about, given the box of each: one from every box, then another, and so on."""
    order = np.random.default_rng(0).permutation(len(boxes))
    return order[np.argsort(_turns(boxes[order]), kind="stable")[:_QUESTIONS]]


def _turns(boxes: NDArray[np.integer]) -> Places:
    """How many of the same box come before each."""
    order, turns = np.argsort(boxes, kind="stable"), np.empty(len(boxes), np.intp)
    turns[order] = np.arange(len(boxes)) - np.searchsorted(boxes[order], boxes[order])
    return turns


def contest(question: Question, signals: Values, level: Level, answer: int, worth: float) -> Contest:
    containers, others = question.scene.containers(level), np.argsort(-weighed(signals, default_weights(), level))
    others = others[containers[others] != answer]
    counts = np.zeros(min(len(others), _RIVALS) + 1, np.float32)
    if len(others) > _RIVALS:  # the strongest half, and a sample for all the rest
        half = _RIVALS // 2
        counts[-half:] = np.log((len(others) - half) / half)
        others = np.append(others[:half], others[np.linspace(half, len(others) - 1, half).astype(int)])
    chosen = np.append(np.searchsorted(containers, answer), others)
    return Contest(signals[chosen], containers[chosen], counts, worth)


def fitted(contests: Sequence[Contest], level: Level, freedom: float = 1) -> dict[str, float]:
    """Softmax regression, with the defaults as its prior."""
    if not contests:
        return default_weights()[level]
    from scipy.optimize import minimize

    signals, counts = np.concatenate([c.signals for c in contests]), np.concatenate([c.counts for c in contests])
    sizes, worths = np.array([len(c.counts) for c in contests]), np.array([c.worth for c in contests])
    start, leeway = np.array([(signal.weight, freedom * signal.leeway) for signal in SIGNALS[level].values()]).T
    answers = np.cumsum(sizes) - sizes

    def loss(moved: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = (signals @ (start + moved * leeway).astype(np.float32) + counts).astype(np.float64)
        raised = np.exp(scores - np.repeat(np.maximum.reduceat(scores, answers), sizes))
        totals = np.add.reduceat(raised, answers)
        slope = (raised * np.repeat(worths / totals, sizes)).astype(np.float32) @ signals - worths @ signals[answers]
        return -worths @ np.log(raised[answers] / totals + 1e-300) + moved @ moved / 2, slope * leeway + moved

    # Signals overlap, and one turned against its meaning would mislead queries that are unlike the titles.
    bounds = [(zero, None) if zero <= 0 else (None, zero) for zero in -start / leeway]
    moved = minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}).x
    return dict(zip(SIGNALS[level], np.round(start + moved * leeway, 4).tolist(), strict=True))


def _questions(
    shelving: Shelving, passages: Passages, wording: Wording, titles: Sequence[Title]
) -> Iterator[tuple[Question, int, float]]:
    """Each title, asked of holdings that lack its document; the folder that holds that; and what the title is worth."""
    folders = passages.folder[[title.passages.start for title in titles]]
    boxes = shelving.box[folders]
    # Every box is as likely to be wanted, however much of it happens to be digitized.
    worths = 1 / np.bincount(boxes)[boxes] ** 0.7
    # Each fold takes a document from every box, or from a fifth of those that have few.
    turns = _turns(boxes) + boxes * (np.bincount(boxes)[boxes] < _FOLDS)
    folds = turns % min(_FOLDS, 1 + 20 * len(titles) // len(passages.folder))
    for fold in np.unique(folds):
        asked = np.flatnonzero(folds == fold).tolist()
        known = np.setdiff1d(np.arange(len(passages.folder)), [p for n in asked for p in titles[n].passages])
        if not len(known):
            return
        stage = Stage(Holdings.of(shelving, passages.take(known), wording.take(known)))
        for turn, n in enumerate(asked):
            query, year = titles[n].query, passages.years[titles[n].passages.start, 0]
            dated = (turn + fold) % 3 == 0 and not np.isnan(year)  # askers often give no year
            query = Query(query.terms, query.vector, query.edge, (int(year), int(year)) if dated else query.years)
            question = stage.question(query, range(stage.boxes))
            if boxes[n] in question.scene.boxes:
                yield question, int(folders[n]), worths[n] / worths.mean()


def _fame(contests: Sequence[Contest], weights: Weights, boxes: int) -> Floats:
    won = np.zeros(boxes)
    for each in contests:
        won[each.containers] += each.worth * softmax(weighed(each.signals, weights, "box") + each.counts)
    return (0.8 * np.log((won + 0.5) / (won.mean() + 0.5)) * min(1, len(contests) / 200)).astype(np.float32)


def contests_of(
    shelving: Shelving, passages: Passages, wording: Wording, titles: Sequence[Title], seconds: float
) -> dict[Level, list[Contest]]:
    found: dict[Level, list[Contest]] = {"box": [], "folder": []}
    deadline = time.monotonic() + seconds
    for question, folder, worth in _questions(shelving, passages, wording, titles) if titles and seconds else ():
        boxes = measure_boxes(question)
        folders = measure_folders(question, weighed(boxes, default_weights(), "box"))
        found["box"].append(contest(question, boxes, "box", int(shelving.box[folder]), worth))
        found["folder"].append(contest(question, folders, "folder", folder, worth))
        if time.monotonic() > deadline:
            break
    return found


def fit(shelving: Shelving, passages: Passages, wording: Wording, titles: Sequence[Title], seconds: float) -> Mix:
    contests = contests_of(shelving, passages, wording, titles, seconds)
    weights = {level: fitted(theirs, level) for level, theirs in contests.items()}
    fame = _fame(contests["box"], weights, int(shelving.box[-1]) + 1)
    weights["box"] = fitted([replace(c, counts=c.counts - fame[c.containers]) for c in contests["box"]], "box")
    return Mix(weights, fame)
