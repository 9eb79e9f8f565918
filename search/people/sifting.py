"""The first stage of a search for people: rough evidence for everyone, from the index of typed search.

Evidence is the logarithm of how much a field speaks for a person, over one who has it wrong, in the index's units.
"""

from collections.abc import Mapping

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fonds.models.indices.postings import Entries
from fonds.models.indices.text_index import CLEAR, UNIT
from fonds.models.types import Mask, Numbers
from fonds.search.people.roll import Written, roll_of
from fonds.search.sheets.columns import Words

Evidence = NDArray[np.int16]
MOST = 1000  # from one field: 20 in natural logarithms


def units(ratio: float) -> int:
    return min(round(np.log(max(ratio, 1e-30)) / UNIT), MOST)


@njit(cache=True, nogil=True)
def credit(evidence: Evidence, people: Numbers, scores: Entries, shift: int) -> None:
    for cell in range(len(scores)):
        if scores[cell] + shift > 0 and people[cell] >= 0:
            evidence[people[cell]] = scores[cell] + shift


@njit(cache=True, nogil=True, fastmath=True)
def pass_down(evidence: Evidence, repeats: NDArray[np.float32], continues: Mask, least: float) -> None:
    for person in range(1, len(evidence)):
        if evidence[person - 1] > evidence[person] and continues[person]:
            lost = np.log(max(repeats[person], least, 1e-9)) / UNIT
            evidence[person] = max(evidence[person], evidence[person - 1] + lost)


def sifted(written: Written, typed: Words, others: Mapping[str, float], ratio: float) -> Evidence:
    """A clear cell of the `typed` words speaks for its person by `ratio`, and one of `others` by its share of that."""
    evidence = np.zeros(len(roll_of(written.view)), np.int16)
    for column, people in zip(written.columns, written.people, strict=True):
        credit(evidence, people, column.rough(typed, others), units(ratio) - CLEAR)
    return evidence


def passed_down(written: Written, evidence: Evidence, least: float = 0) -> Evidence:
    """Through the dashes below each person. A dash is at `least` that likely."""
    pass_down(evidence, written.repeats, roll_of(written.view).continues, float(least))
    return evidence
