"""The ranking signals. Each gives every box, or every folder, of a scene a number; the mix weighs them.

To add one, write a function and name it below with the weight that it has until an archive's own documents say
otherwise. `python -m benchmarks.box_weights` fits those, but for quoted labels: its queries are titles, which seldom
quote one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from fonds.models.boxes.holdings import BODY, LABEL, TITLE, Counted, Kinship, Level
from fonds.models.boxes.products import dot
from fonds.models.boxes.question import Question, Values
from fonds.models.boxes.scene import Grouping
from fonds.models.types import Places

_SHELF = np.array([1, 1, 1, 0, 1, 1, 1]) / 6  # the boxes to either side
_LEADERS = 20


def _mean(question: Question, grouping: Grouping, kind: int, values: Values) -> Values:
    """The log of the mean, drawn towards 1. A sum would let much scanning crowd the other boxes out."""
    scene = question.scene
    return np.log((scene.totals(grouping, values)[kind] + 1) / (scene.counts[grouping][kind] + 1))


def words(counted: Counted, question: Question) -> Values:
    scene = question.scene
    places = scene.folders if counted in ("folder", "code") else scene.boxes
    return question.bm25(counted)[scene.holdings.shelving.code[places] if counted == "code" else places]


def outstanding_words(question: Question) -> Values:
    """A weak match counts for more when it is the only one."""
    return words("box", question) / (question.bm25("box").std() + 0.3)


def quoted_label(level: Level, question: Question) -> Values:
    """The best of them. In a mean, the one label that is asked for would be lost among a box's others."""
    scene, best = question.scene, np.zeros(question.scene.sizes[level], np.float32)
    np.maximum.at(best, scene.of_folder[level][scene.folder], question.quoted)
    return best


def phrasing(question: Question) -> Values:
    """One office, or one cataloguer, words its titles alike."""
    scene = question.scene
    shared = np.sqrt(question.bm25("phrasing")[scene.passages])
    return 5 * scene.totals("box", shared)[TITLE] / (scene.counts["box"][TITLE] + 1)


def scanned(question: Question) -> Values:
    """The more of a box is known, the more chances it has to seem to fit."""
    return np.log1p(question.scene.counts["box"][TITLE])


def meaning(level: Level, kind: int, question: Question) -> Values:
    return _mean(question, level, kind, question.closeness)


def drift(question: Question) -> Values:
    """How like the labels are on the whole. One label that fits says more where the others do not."""
    scene = question.scene
    return 3 * scene.totals("box", question.likeness)[LABEL] / (scene.counts["box"][LABEL] + 1)


def edgeformer(question: Question) -> Values:
    return question.scene.holdings.categories.scores(question.query.edge, question.scene.boxes)


def kin(level: Level, kinship: Kinship, question: Question) -> Values:
    """What the documents and labels of every folder with the same code, subject or series say."""
    scene = question.scene
    totals = scene.totals(kinship, question.relevance)
    counts = scene.counts[kinship]
    means = (totals[TITLE] + totals[BODY] + 2) / (counts[TITLE] + counts[BODY] + 2)
    scores = np.log(means * (totals[LABEL] + 1) / (counts[LABEL] + 1))[scene.of_folder[kinship]]
    if level == "folder":
        return scores
    box, sizes = scene.of_folder["box"], scene.counts["folder"].sum(0)
    return np.log((np.bincount(box, sizes * np.exp(0.7 * scores)) + 0.5) / (np.bincount(box, sizes) + 0.5))


def dates(level: Level, kind: int, question: Question, *, asked: bool = True) -> Values:
    """Undated containers count as average, so that a year never filters."""
    scene = question.scene
    if (timeliness := question.timeliness if asked else question.likely_timeliness) is None:
        return np.zeros(scene.sizes[level])
    return np.log((scene.totals(level, timeliness)[kind] + 0.3) / (scene.totals(level, scene.spans[2])[kind] + 0.3))


def _timely_folders(question: Question, timeliness: Values) -> Values:
    """A label often says only when a folder begins. The documents under like labels, above all in its box, say more."""
    scene = question.scene
    own = scene.totals("folder", timeliness)
    dated = scene.totals("folder", scene.spans[2])

    def pooled(groups: Places) -> Values:
        return np.array([np.bincount(groups, each[TITLE])[groups] for each in (own, dated)])

    alike, alike_in_box = scene.like_dated
    anywhere = pooled(alike)
    expected = (anywhere[0] + 3 * (own[LABEL] + 0.1) / (dated[LABEL] + 0.1)) / (anywhere[1] + 3)
    near = 0.3 * pooled(scene.of_folder["box"]) + 0.7 * pooled(alike_in_box) + [own[TITLE], dated[TITLE]]
    return (near[0] + 1.5 * expected) / (near[1] + 1.5)


def timely_folders(level: Level, question: Question) -> Values:
    """For a box, each of its folders counts as far as it is thick and fits the question."""
    scene = question.scene
    if question.timeliness is None:
        return np.zeros(scene.sizes[level])
    timely = _timely_folders(question, question.timeliness)
    if level == "box":
        fit = (scene.totals("folder", question.relevance).sum(0) + 1) / (scene.counts["folder"].sum(0) + 1)
        weights, box = fit * (scene.counts["folder"][TITLE] + 0.5), scene.of_folder["box"]
        timely = np.bincount(box, weights * timely) / np.bincount(box, weights)
    return np.log(timely + 0.02)


def share(question: Question) -> Values:
    """A folder that has many of its box's known documents is probably a thick one."""
    scene = question.scene
    box, known = scene.of_folder["box"], scene.counts["folder"][TITLE] + 0.5
    return np.log(known / np.bincount(box, known)[box])


def next_folders(question: Question) -> Values:
    scene = question.scene
    totals = scene.totals("folder", question.closeness).sum(0)
    counts = scene.counts["folder"].sum(0)
    box = scene.of_folder["box"]
    means, together = (totals + 1) / (counts + 1), box[1:] == box[:-1]
    return np.log(
        (np.append(1, np.where(together, means[:-1], 1)) + np.append(np.where(together, means[1:], 1), 1)) / 2
    )


def _leading(question: Question) -> Values:
    return np.exp(0.7 * (question.lead - question.lead.max()))


def next_boxes(question: Question) -> Values:
    boxes, leading = question.scene.boxes, _leading(question)
    beside = boxes[:, None] + np.arange(len(_SHELF)) - len(_SHELF) // 2
    places = np.searchsorted(boxes, beside).clip(max=len(boxes) - 1)
    return np.log(np.where(boxes[places] == beside, leading[places], np.median(leading)) @ _SHELF + 1e-9)


def like_boxes(question: Question) -> Values:
    """How much each box resembles the others that are in the lead."""
    vectors, leading = question.scene.box_vectors, _leading(question)
    leaders = np.argsort(-leading)[:_LEADERS]
    alike = np.exp(5 * dot(vectors[leaders], vectors))
    alike[leaders, np.arange(len(leaders))] = 1
    return np.log(alike @ leading[leaders] / leading[leaders].sum())


def its_box(question: Question) -> Values:
    return question.lead[question.scene.of_folder["box"]]


@dataclass(frozen=True)
class Signal:
    measure: Callable[[Question], Values]
    weight: float
    leeway: float = 0.12  # how far an archive's own documents are expected to move that


# These need nothing but the question.
OWN = {
    "words": Signal(partial(words, "box"), 0.03, 0.06),
    "outstanding words": Signal(outstanding_words, 0.37, 0.06),
    "a label quoted": Signal(partial(quoted_label, "box"), 1.0, 0.2),
    "people": Signal(partial(words, "people"), 0.05, 0.06),
    "phrasing": Signal(phrasing, 0.03, 0.3),
    "amount scanned": Signal(scanned, -0.25, 0.02),
    "meaning of titles": Signal(partial(meaning, "box", TITLE), 0.12),
    "meaning of texts": Signal(partial(meaning, "box", BODY), 0.03),
    "meaning of labels": Signal(partial(meaning, "box", LABEL), 0.99),
    "drift of labels": Signal(drift, -2.46),
    "edgeformer": Signal(edgeformer, 0.13, 0.06),
    "filing codes": Signal(partial(kin, "box", "code"), 0.36),
    "subjects": Signal(partial(kin, "box", "subject"), 0.44),
    "series": Signal(partial(kin, "box", "series"), 0.24),
    "dates of documents": Signal(partial(dates, "box", TITLE), 0.09),
    "dates of labels": Signal(partial(dates, "box", LABEL), 0.29),
    "dates of like documents": Signal(partial(dates, "box", TITLE, asked=False), 0.24),
    "timely folders": Signal(partial(timely_folders, "box"), 0.87),
}
# These read `Question.lead`: for boxes that is from the signals above, and for folders from all those of boxes.
NEIGHBOURS = {"boxes beside it": Signal(next_boxes, 0.27), "boxes like it": Signal(like_boxes, 0.29)}
FOLDERS = {
    "its box": Signal(its_box, 0.42),
    "words": Signal(partial(words, "folder"), 0.13, 0.06),
    "its label quoted": Signal(partial(quoted_label, "folder"), 0.6, 0.2),
    "words under its code": Signal(partial(words, "code"), 0.03, 0.06),
    "meaning of titles": Signal(partial(meaning, "folder", TITLE), 0.03),
    "meaning of texts": Signal(partial(meaning, "folder", BODY), 0.03),
    "meaning of its label": Signal(partial(meaning, "folder", LABEL), 0.46),
    "filing code": Signal(partial(kin, "folder", "code"), 0.35),
    "subject": Signal(partial(kin, "folder", "subject"), 0.27),
    "series": Signal(partial(kin, "folder", "series"), 0.13),
    "date of its label": Signal(partial(dates, "folder", LABEL), 0.12),
    "likely years": Signal(partial(timely_folders, "folder"), 0.83),
    "share of its box": Signal(share, 0.68),
    "folders beside it": Signal(next_folders, 0.03),
}
SIGNALS: dict[Level, dict[str, Signal]] = {"box": OWN | NEIGHBOURS, "folder": FOLDERS}


def _measured(signals: dict[str, Signal], question: Question) -> Values:
    return np.array([signal.measure(question) for signal in signals.values()], np.float32).T


def measure_boxes(question: Question) -> Values:
    """Box x signal."""
    own = _measured(OWN, question)
    question.lead = dot(own, np.array([signal.weight for signal in OWN.values()]))
    return np.hstack([own, _measured(NEIGHBOURS, question)])


def measure_folders(question: Question, boxes: Values) -> Values:
    """Folder x signal, given the boxes' scores."""
    question.lead = boxes
    return _measured(FOLDERS, question)
