"""Put a query to the holdings: choose the boxes worth scoring, and turn their signals into probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.calibration import calibrated
from fonds.models.boxes.holdings import LABEL, Holdings, Level, in_bytes
from fonds.models.boxes.products import dot
from fonds.models.boxes.question import Query, Question, Values
from fonds.models.boxes.scene import Scene
from fonds.models.boxes.signals import SIGNALS, measure_boxes, measure_folders
from fonds.models.types import Floats, Numbers, Places

Weights = dict[str, dict[str, float]]  # for each level by signal; and under FIRST, the shifts of `calibration`
FIRST = "first"
Nearest = Callable[[NDArray[np.int8], int, NDArray[np.bool_] | None], Places]  # passages, among those allowed
WHOLE = 6000  # passages: no more than these are all scored
_SAMPLED = 16
_PROPOSED = 25  # boxes, by each of words and meaning


def default_weights() -> Weights:
    return {level: {name: signal.weight for name, signal in signals.items()} for level, signals in SIGNALS.items()}


def weighed(signals: Values, weights: Weights, level: Level) -> Values:
    return dot(signals, np.array([weights[level].get(name, 0) for name in SIGNALS[level]]))


def softmax(scores: Values) -> Values:
    raised = np.exp(scores - scores.max())
    return raised / raised.sum()


def _best(scores: Floats, count: int) -> Places:
    matching = np.flatnonzero(scores > 0.4 * scores.max(initial=0))
    return matching[np.argpartition(-scores[matching], count)[:count]] if len(matching) > count else matching


class Stage:
    """Sets the scene for each query. A span is the boxes of one collection, or all."""

    def __init__(self, holdings: Holdings, nearest: Nearest | None = None) -> None:
        self.holdings, self._nearest = holdings, nearest or self._exactly
        self.boxes = int(holdings.shelving.box[-1]) + 1
        self._box = holdings.shelving.box[holdings.passages.folder]
        self._whole = lru_cache(maxsize=8)(lambda span: Scene(holdings, np.arange(span.start, span.stop)))

    @cached_property
    def _vectors(self) -> Floats:
        return self.holdings.meanings.passages.astype(np.float32)

    def _exactly(self, vector: NDArray[np.int8], count: int, allowed: NDArray[np.bool_] | None) -> Places:
        return _best((self._vectors @ vector.astype(np.float32)) * (1 if allowed is None else allowed), count)

    def _proposed(self, query: Query, count: int, allowed: NDArray[np.bool_] | None) -> Numbers:
        """The boxes of the best passages, by meaning and by words."""
        near = self._nearest(in_bytes(query.centred(self.holdings)), count, allowed)
        words = query.bm25(self.holdings, "passage")
        return self._box[np.append(near, _best(words if allowed is None else words * allowed, count))]

    def question(self, query: Query, span: range, least: int = 0, *, documents: bool = False) -> Question:
        """The scene has `least` boxes, if the span has. With `documents`, labels propose none."""
        passages, count = self.holdings.passages, max(_PROPOSED, least)
        first, stop = np.searchsorted(self._box, np.array([span.start, span.stop], self._box.dtype))
        if stop - first <= WHOLE or len(span) <= 6 * count:
            return Question(self._whole(span), query)
        allowed = None
        if documents or len(span) < self.boxes:
            allowed = (self._box >= span.start) & (self._box < span.stop) & ((passages.kind != LABEL) | (not documents))
        whole = span.start + _best(query.bm25(self.holdings, "box")[span.start : span.stop], count)
        boxes = np.union1d(whole, self._proposed(query, count, allowed))
        if query.years:
            timely = (passages.years[:, 0] <= query.years[1]) & (passages.years[:, 1] >= query.years[0])
            boxes = np.union1d(boxes, self._proposed(query, count, timely if allowed is None else timely & allowed))
        # Some of the others are scored too, to stand for them all.
        others = np.setdiff1d(
            np.linspace(span.start, span.stop - 1, max(_SAMPLED, 2 * (count - len(boxes)))).astype(int), boxes
        )
        scene = Scene(self.holdings, np.union1d(boxes, others))
        unscored = (len(span) - len(scene.boxes)) / max(1, len(others))
        return Question(scene, query, 1 + unscored * np.isin(scene.boxes, others))


@dataclass
class Ranking:
    question: Question
    weights: Weights
    fame: Floats  # of each box of the holdings: see `mix`

    @cached_property
    def _boxes(self) -> Values:
        return weighed(measure_boxes(self.question), self.weights, "box") - self.fame[self.question.scene.boxes]

    @cached_property
    def folder_scores(self) -> Values:
        return weighed(measure_folders(self.question, self._boxes), self.weights, "folder")

    def probabilities(self, level: Level) -> Values:
        """For the scene's containers."""
        stands_for = self.question.stands_for
        if level == "box":
            return calibrated(self._boxes, 1 if stands_for is None else stands_for, self.weights.get(FIRST, {}))
        return calibrated(
            self.folder_scores, 1 if stands_for is None else stands_for[self.question.scene.of_folder["box"]], {}
        )
