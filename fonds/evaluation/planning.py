"""Simulate the scanning plan on a collection that is all digitized, against other ways to spend its budget."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from fonds.evaluation.drawing import Collection, Draw, caching_encoder, drawn
from fonds.lake.snapshot import Row
from fonds.models import planning
from fonds.models.boxes.question import query_of
from fonds.models.boxes.ranking import Ranking, Stage
from fonds.pipelines.boxes.model import Worded
from fonds.pipelines.catalogue.identity import is_document
from fonds.settings import Settings

START, PLAN, WHOLE, RANDOM = "the start", "the plan", "whole boxes", "at random"
_ASKED = 25  # documents of each box, and a quarter of them at most
_START = 5  # documents a box, on average


def _split(entries: Collection, rng: np.random.Generator) -> tuple[list[Row], list[Row], list[Row]]:
    """The documents to ask for, which no way may scan; an uneven start; and the rest, box by box in random order."""
    by_box = defaultdict(list)
    asked = list[Row]()
    start = list[Row]()
    rest = list[Row]()
    for entry in filter(is_document, entries):
        by_box[entry["box"]].append(entry)
    for box in rng.permutation(sorted(by_box)).tolist():
        shuffled = [by_box[box][n] for n in rng.permutation(len(by_box[box]))]
        first = min(_ASKED, len(shuffled) // 4)
        second = first + rng.negative_binomial(0.5, 0.5 / (0.5 + _START))
        asked += [entry for entry in shuffled[:first] if entry["title"]]
        start += shuffled[first:second]
        rest += shuffled[second:]
    return asked, start, rest


def _planned(described: list[Row], start: list[Row], rest: list[Row], budget: int) -> tuple[list[Row], float]:
    """The planner is told labels, sizes and counts of what is digitized. Within a folder the choice is blind."""
    labels = {(entry["box"], entry["folder"]): entry["folder_label"] for entry in described}
    known = Counter((entry["box"], entry["folder"]) for entry in start)
    left = defaultdict(list)
    for entry in rest:
        left[entry["box"], entry["folder"]].append(entry)
    places = list(dict.fromkeys([*left, *known]))
    number = {box: n for n, (box, _) in enumerate(places)}
    folders = [planning.Folder(number[p[0]], labels.get(p), known[p] + len(left[p]), known[p], 1) for p in places]
    picks = planning.plan(folders, budget)
    chosen = [entry for n, pick in picks.items() for entry in left[places[n]][: pick.documents]]
    return chosen, sum(pick.gain for pick in picks.values())


def _found(known: list[Row], asked: list[Row], settings: Settings) -> NDArray[np.bool_]:
    """For each title, whether its box comes first, and alone, once the ranking is fitted to `known`."""
    shelf = drawn(known, Draw(0, per_box=len(known))).shelf
    worded = Worded(shelf, caching_encoder(settings.encoder))
    place = {b["box"]: n for n, b in enumerate(shelf.boxes)}
    mix = worded.fit(settings.training_seconds)
    stage = Stage(worded.holdings())
    found = []
    for entry in asked:
        query, _ = query_of(entry["title"], worded.vocabulary, shelf.passages.era, worded.encode)
        question = stage.question(query, range(stage.boxes), 100)
        chances = Ranking(question, mix.weights, mix.fame).probabilities("box")
        found.append(question.scene.containers("box")[chances == chances.max()].tolist() == [place[entry["box"]]])
    return np.array(found)


def simulate(entries: Collection, per_box: int, seed: int, settings: Settings) -> dict[str, Row]:
    """For each way to add `per_box` documents a box, the percentage of searches that then put the right box first.

    `boxes` asks for every box alike, as the box paper does, and `documents` for every document alike.
    """
    rng = np.random.default_rng(seed)
    sizes = Counter(entry["box"] for entry in filter(is_document, entries))
    (asked, start, rest) = _split(entries, rng)
    budget = per_box * len(sizes)
    described = [entry for entry in entries if not is_document(entry)]
    # An archivist knows which boxes there are, even where no inventory lists them apart from their documents.
    bare = dict.fromkeys(("folder", "document", "title", "date", "text", "people", "pages", "url", "document_file"))
    described = described or list({entry["box"]: entry | bare for entry in entries}.values())
    planned, expected = _planned(described, start, rest, budget)
    added = {
        START: [],
        PLAN: planned,
        WHOLE: rest[:budget],
        RANDOM: [rest[n] for n in rng.permutation(len(rest))[:budget]],
    }
    counts = Counter(entry["box"] for entry in asked)
    alike = np.array([1 / counts[entry["box"]] for entry in asked])
    weights = {"boxes": alike, "documents": alike * [sizes[entry["box"]] for entry in asked]}
    scores = {}
    for way, more in added.items():
        found = _found(described + start + more, asked, settings)
        scores[way] = {name: 100 * float(np.average(found, weights=weight)) for name, weight in weights.items()}
    scores[PLAN]["expected"] = 100 * expected
    return scores


def compared(draws: list[dict[str, Row]]) -> Iterator[Row]:
    """Each way's mean, and the plan's lead over it with a paired 95% interval across the draws."""
    for measure in ("boxes", "documents"):
        plans = np.array([draw[PLAN][measure] for draw in draws])
        for way in draws[0]:
            own = np.array([draw[way][measure] for draw in draws])
            row = {"asked for alike": measure, "way": way, "found first": own.mean()}
            if way != PLAN:
                low, high = stats.ttest_rel(plans, own).confidence_interval()
                row |= {"lead": (plans - own).mean(), "low": low, "high": high}
            yield row
