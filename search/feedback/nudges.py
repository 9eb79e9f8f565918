"""Let feedback move the probabilities of hits: of the cells that were judged, and of those that look like them."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fonds.models.arrays import bytes_of
from fonds.models.handwriting.frames import Packed, Scores
from fonds.models.handwriting.vectors import vectors_of
from fonds.models.types import Ids, Places
from fonds.search.answers import best_first
from fonds.search.feedback.heard import Words, heard_by, words_of
from fonds.search.sheets.columns import Column, columns_of
from fonds.search.view import View

# The most that feedback multiplies or divides a hit's odds by.
ANONYMOUS, TRUSTED, TRUSTED_ALIKE = 3, 1000, 30
_ALIKE = 0.6  # the cosine from which two cells start to look alike
_COMPARED, _JUDGED = 1000, 200  # the best hits are compared with the latest cells judged
Leanings = NDArray[np.float64]  # anonymous and trusted x rows: each 1 for "surely", and -1 for "surely not"


def _said(view: View, column: str | None, asked: Words) -> tuple[Ids, Leanings]:
    totals = defaultdict[int, list[float]](lambda: [0, 0])
    for vote in heard_by(view).on(column, asked):
        totals[vote.row][vote.trusted] += vote.bearing_on(asked)
    anonymous, trusted = np.array([*totals.values()]).reshape(-1, 2).T
    return np.array([*totals], np.int64), np.array([np.tanh(anonymous / 2), trusted.clip(-1, 1)])


def _direct(rows: Ids, judged: Ids, leanings: Leanings) -> Leanings:
    found = np.zeros((2, len(rows)))
    _, at, whose = np.intersect1d(rows, judged, assume_unique=True, return_indices=True)
    found[:, at] = leanings[:, whose]
    return found


def _directions(column: Column, places: Places) -> NDArray[np.float32]:
    packed = Packed(*bytes_of(column.table(places, ["probabilities"])["probabilities"]))
    vectors = vectors_of(packed, column.holds).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)


def _alike(column: Column, rows: Ids, judged: Ids, leanings: Leanings) -> Leanings:
    """What was said of the cells that look like each row's, the most alike counting most."""
    found = np.zeros((2, len(rows)))
    own = column.find(rows)
    theirs = column.find(judged)
    if (own >= 0).any() and (theirs >= 0).any():
        cosines = np.einsum("ik,jk->ij", _directions(column, theirs[theirs >= 0]), _directions(column, own[own >= 0]))
        likeness = ((cosines - _ALIKE) / (1 - _ALIKE)).clip(0) ** 2 * (judged[theirs >= 0, None] != rows[own >= 0])
        for kind, said in enumerate(leanings[:, theirs >= 0]):
            found[kind, own >= 0] = (said[:, None] * likeness).sum(0) / likeness[said != 0].sum(0).clip(1)
    return found


def nudged(view: View, rows: Ids, probabilities: Scores, asked: Mapping[str | None, object]) -> Scores:
    """`rows` are person_ids, and `asked` has what was typed for each column, and under None for a whole person."""
    if not heard_by(view).votes:
        return probabilities
    direct = np.zeros((2, len(rows)))
    alike = np.zeros((2, len(rows)))
    best = best_first(probabilities, _COMPARED)
    for name, text in asked.items():
        judged, leanings = _said(view, name, words_of([text]))
        direct += (own := _direct(rows, judged, leanings))
        for column in columns_of(view, name) if name and len(judged) else ():
            others = _alike(column, rows[best], judged[-_JUDGED:], leanings[:, -_JUDGED:])
            alike[:, best] += others * (own[1, best] == 0)
    factors = ANONYMOUS ** (direct[0] + alike[0]).clip(-1, 1)
    factors *= TRUSTED ** direct[1].clip(-1, 1) * TRUSTED_ALIKE ** alike[1].clip(-1, 1)
    return probabilities * factors / (1 + probabilities * (factors - 1))


def vouched_for(view: View, column: str, text: object) -> Ids:
    """The rows that staff say hold the text. They join every shortlist, however the reader read them."""
    judged, (_, trusted) = _said(view, column, words_of([text]))
    return judged[trusted > 0]
