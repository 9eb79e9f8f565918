"""Fit the weights of the signals to an archive, by hiding its known documents and searching for them."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.calibration import fitted_shifts
from fonds.models.boxes.holdings import Holdings, Level, Passages, Shelving, Wording
from fonds.models.boxes.question import Query, Question, Values
from fonds.models.boxes.ranking import FIRST, Stage, Weights, default_weights, softmax, weighed
from fonds.models.boxes.signals import SIGNALS, measure_boxes, measure_folders
from fonds.models.types import Floats, Places

Vector = NDArray[np.float64]
_FOLDS, _QUESTIONS, _RIVALS = 5, 1200, 300
_TOGETHER = 0.15  # how far all weights are expected to move in proportion
_MOST_LIFT = 0.7  # of a box that seldom comes up: it doubles its odds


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
    odds: Values  # the log of how likely each was to be the answer, before the question was known

    def less(self, fame: Floats) -> "Contest":
        return replace(self, counts=self.counts - fame[self.containers])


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
    order = np.argsort(boxes, kind="stable")
    turns = np.empty(len(boxes), np.intp)
    turns[order] = np.arange(len(boxes)) - np.searchsorted(boxes[order], boxes[order])
    return turns


def _contest(question: Question, signals: Values, level: Level, answer: int, worth: float, odds: Values) -> Contest:
    containers = question.scene.containers(level)
    others = np.argsort(-weighed(signals, default_weights(), level))
    others = others[containers[others] != answer]
    counts = np.zeros(min(len(others), _RIVALS) + 1, np.float32)
    if len(others) > _RIVALS:  # the strongest half, and a sample for all the rest
        half = _RIVALS // 2
        counts[-half:] = np.log((len(others) - half) / half)
        others = np.append(others[:half], others[np.linspace(half, len(others) - 1, half).astype(int)])
    chosen = np.append(np.searchsorted(containers, answer), others)
    boxes = containers[chosen] if level == "box" else question.scene.holdings.shelving.box[containers[chosen]]
    return Contest(signals[chosen], containers[chosen], counts, worth, odds[boxes])


def contests_for(question: Question, folder: int, worth: float, odds: Values) -> dict[Level, Contest]:
    """`folder` holds the answer, and `odds` are for each box."""
    boxes = measure_boxes(question)
    box = int(question.scene.holdings.shelving.box[folder])
    folders = measure_folders(question, weighed(boxes, default_weights(), "box"))
    return {
        "box": _contest(question, boxes, "box", box, worth, odds),
        "folder": _contest(question, folders, "folder", folder, worth, odds),
    }


def _loss(contests: Sequence[Contest]) -> Callable[[Vector], tuple[float, Vector]]:
    """For any weights: how unlikely they make the answers, and the slope of that."""
    signals, offsets = (
        np.concatenate(part) for part in zip(*((c.signals, c.counts + c.odds) for c in contests), strict=True)
    )
    sizes = np.array([len(c.counts) for c in contests])
    worths = np.array([c.worth for c in contests])
    answers = np.cumsum(sizes) - sizes

    def loss(weights: Vector) -> tuple[float, Vector]:
        scores = (signals @ weights.astype(np.float32) + offsets).astype(np.float64)
        raised = np.exp(scores - np.repeat(np.maximum.reduceat(scores, answers), sizes))
        totals = np.add.reduceat(raised, answers)
        slope = (raised * np.repeat(worths / totals, sizes)).astype(np.float32) @ signals - worths @ signals[answers]
        return -worths @ np.log(raised[answers] / totals + 1e-300), slope

    return loss


def fitted(contests: Sequence[Contest], level: Level) -> dict[str, float]:
    """Softmax regression, with the defaults as its prior. All weights may also grow or shrink together."""
    if not contests:
        return default_weights()[level]
    from scipy.optimize import minimize

    start, leeway = np.array([(signal.weight, signal.leeway) for signal in SIGNALS[level].values()]).T
    loss = _loss(contests)

    def weights(moved: Vector) -> Vector:
        return (start + moved[1:] * leeway) * np.exp(_TOGETHER * moved[0])

    def penalised(moved: Vector) -> tuple[float, Vector]:
        value, slope = loss(weights(moved))
        slopes = np.append(_TOGETHER * slope @ weights(moved), slope * leeway * np.exp(_TOGETHER * moved[0]))
        return value + float(moved @ moved) / 2, slopes + moved

    # Signals overlap, and one turned against its meaning would mislead queries that are unlike the titles.
    bounds = [(-5, 5), *((zero, None) if zero <= 0 else (None, zero) for zero in -start / leeway)]
    best = minimize(
        penalised, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}
    )
    return dict(zip(SIGNALS[level], np.round(weights(best.x), 4).tolist(), strict=True))


def _is_worse(contests: Sequence[Contest], level: Level, current: dict[str, float]) -> bool:
    """Whether weights fitted to half of the contests do worse than the current ones on the other half."""
    if len(contests) < 2:
        return True
    gain, halves = 0.0, (contests[::2], contests[1::2])
    for learned, asked in (halves, halves[::-1]):
        old, new = (
            np.array([each.get(name, 0) for name in SIGNALS[level]]) for each in (current, fitted(learned, level))
        )
        gain += _loss(asked)(old)[0] - _loss(asked)(new)[0]
    return gain < 0


def _questions(
    shelving: Shelving, passages: Passages, wording: Wording, titles: Sequence[Title]
) -> Iterator[tuple[Question, int, float, Values]]:
    """Each title, asked of holdings that lack its document, with that one's folder, its worth and each box's odds."""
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
        # Only a box with a hidden document can be an answer here. A fit blind to that would learn to shun the others.
        odds = np.log(np.bincount(boxes[asked], worths[asked], stage.boxes) + 1e-9).astype(np.float32)
        for turn, n in enumerate(asked):
            query, year = titles[n].query, passages.years[titles[n].passages.start, 0]
            dated = (turn + fold) % 3 == 0 and not np.isnan(year)  # askers often give no year
            query = replace(query, years=(int(year), int(year)), typed=False) if dated else replace(query)
            question = stage.question(query, range(stage.boxes))
            if boxes[n] in question.scene.boxes:
                yield question, int(folders[n]), worths[n] / worths.mean(), odds


def _fame(contests: Sequence[Contest], weights: Weights, boxes: int) -> Floats:
    won = np.zeros(boxes)
    for each in contests:
        won[each.containers] += each.worth * softmax(weighed(each.signals, weights, "box") + each.counts)
    fame = 0.8 * np.log((won + 0.5) / (won.mean() + 0.5)) * min(1, len(contests) / 200)
    # Where the answers are plain, a box with nothing to ask about never comes up. That must not put it first for all.
    return fame.clip(-_MOST_LIFT).astype(np.float32)


def contests_of(
    shelving: Shelving, passages: Passages, wording: Wording, titles: Sequence[Title], seconds: float
) -> dict[Level, list[Contest]]:
    found: dict[Level, list[Contest]] = {"box": [], "folder": []}
    deadline = time.monotonic() + seconds
    for asked in _questions(shelving, passages, wording, titles) if titles and seconds else ():
        for level, contest in contests_for(*asked).items():
            found[level].append(contest)
        if time.monotonic() > deadline:
            break
    return found


def fit(
    shelving: Shelving,
    passages: Passages,
    wording: Wording,
    titles: Sequence[Title],
    seconds: float,
    current: Weights | None = None,
) -> Mix:
    """The `current` weights stay where new ones would score worse."""
    contests = contests_of(shelving, passages, wording, titles, seconds)
    fame = _fame(contests["box"], {"box": fitted(contests["box"], "box")}, int(shelving.box[-1]) + 1)
    contests["box"] = [c.less(fame) for c in contests["box"]]
    weights: Weights = {
        level: current[level] if current and _is_worse(theirs, level, current[level]) else fitted(theirs, level)
        for level, theirs in contests.items()
    }
    if asked := contests["box"]:
        shares = [softmax(weighed(c.signals, weights, "box") + c.counts + c.odds) for c in asked]
        outcomes = np.array([(each.max(), each.argmax() == 0, c.worth) for each, c in zip(shares, asked, strict=True)])
        weights[FIRST] = fitted_shifts(*outcomes.T)
    return Mix(weights, fame)
