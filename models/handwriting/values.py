"""Read a column whose cells each hold one value, with the help of its vocabulary and of each other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

from fonds.models.handwriting import priors
from fonds.models.handwriting.alphabet import (
    BLANK,
    CHARACTERS,
    DASH,
    DITTO,
    FIRST_MARK,
    SPACE,
    best_path,
    squeezed,
)
from fonds.models.handwriting.frames import Frames
from fonds.models.handwriting.lexicon import Lexicon, chance_of
from fonds.models.handwriting.reading import LEAST_GUESS, REPEAT, Reading, capitalised

_DASH = CHARACTERS.index(DASH)
_DITTO = CHARACTERS.index(DITTO)
_DITTO_WORD = "do"
_DASH_REPEATS = ("place", "county", "residence", "language", "race")  # elsewhere a dash means "none"
_EVER_NEW = ("age", "number", "year", "sheet", "text")  # one cell's value says nothing of the next one's
_VOCABULARY_WORTH = 10  # how many cells of the sheet itself count as much as the general vocabulary
_MOST_GUESSES = 6


@cache
def _weights(holds: str) -> dict[str, float]:
    listed = {key: share for key, (_, share) in priors.spellings(holds).items() if key}
    if holds in (*_DASH_REPEATS, "occupation", "industry", "relation"):
        listed[_DITTO_WORD] = 0.005
    return {key: priors.boost(share, key) for key, share in listed.items()}


@cache
def _lexicon(holds: str) -> Lexicon:
    return Lexicon(_weights(holds))


@njit(cache=True)
def _unlettered(frames: Frames) -> tuple[float, float, float]:
    """The probability of no letter, dash or ditto mark; of no letter or ditto mark; and of no letter."""
    bare = no_ditto = no_letter = 1.0
    for frame in frames:
        wordless = frame[BLANK] + frame[SPACE] + frame[FIRST_MARK:].sum()
        bare *= wordless - frame[_DASH] - frame[_DITTO]
        no_ditto, no_letter = no_ditto * (wordless - frame[_DITTO]), no_letter * wordless
    return bare, no_ditto, no_letter


@dataclass
class _Cell:
    frames: Frames
    chances: dict[str, float]  # the network's probability of each spelling that is in the running
    seen: str  # the best path
    empty: float
    dash: float
    ditto: float

    @classmethod
    def of(cls, frames: Frames, holds: str) -> "_Cell":
        seen = best_path(frames).strip(' ,-"&/')
        bare, no_ditto, no_letter = _unlettered(frames)
        chances = _lexicon(holds).candidates(frames, max(priors.openness(holds), no_letter))
        if (key := squeezed(seen)) and key not in chances:
            chances[key] = chance_of(frames, key)
        return cls(frames, chances, seen, bare, no_ditto - bare, no_letter - no_ditto)

    def posterior(self, weights: dict[str, float], openness: float) -> tuple[dict[str, float], float]:
        """Each spelling's probability, and the sum that it was divided by."""
        worth = {key: chance * (weights.get(key, 0) + openness) for key, chance in self.chances.items()}
        worth |= {"": self.empty, DASH: self.dash * max(openness, 0.3), DITTO: self.ditto * max(openness, 0.3)}
        rest = max(0, 1 - sum(self.chances.values()) - self.empty - self.dash - self.ditto)
        total = sum(worth.values()) + openness * rest
        return {key: value / total for key, value in worth.items()}, total


def _reading(
    cell: _Cell, posterior: dict[str, float], unlisted: float, written_as: dict[str, str], holds: str
) -> Reading:
    ranked = sorted(posterior, key=posterior.__getitem__, reverse=True)
    best, empty = ranked[0], posterior[""]
    if not best and empty < 0.5:  # something is there, however hard to read
        best = ranked[1]
    marks = [DITTO, _DITTO_WORD, *[DASH] * (holds in _DASH_REPEATS)]
    listed = priors.spellings(holds)

    def text(key: str) -> str:
        return listed[key][0] if key in listed else written_as.get(key, key)

    likely = [key for key in ranked if key.isalnum() and posterior[key] >= LEAST_GUESS][:_MOST_GUESSES]
    return Reading(
        text=REPEAT if best == DASH else best and capitalised(text(best)),
        confidence=posterior[best],
        written=1 - empty,
        repeats=sum(posterior.get(mark, 0) for mark in marks),
        frames=cell.frames,
        fits=np.zeros(len(cell.frames)),
        guesses={text(key): posterior[key] for key in likely},
        unlisted=unlisted,
    )


def read_values(column: Sequence[Frames], holds: str) -> list[Reading]:
    """Read one sheet's cells of a column. A value that is clear in some cells helps to read the others."""
    cells = [_Cell.of(frames, holds) for frames in column]
    weights = _weights(holds)
    openness = priors.openness(holds)
    written_as = {squeezed(cell.seen): cell.seen for cell in cells if squeezed(cell.seen)}
    alone = [cell.posterior(weights, openness) for cell in cells]
    counts: Counter[str] = Counter()
    for posterior, _ in alone * (holds not in _EVER_NEW):
        counts.update({key: p for key, p in posterior.items() if key.isalnum()})
    usual = {key: count for key, count in counts.items() if count > 0.3}
    filled = _VOCABULARY_WORTH + sum(counts.values())
    general = _VOCABULARY_WORTH / filled
    on_sheet = Lexicon({key: priors.boost(count / filled, key) for key, count in usual.items()})
    readings = []
    for cell, (own, total) in zip(cells, alone, strict=True):
        cell.chances |= on_sheet.candidates(cell.frames, total * general) if usual else {}
        mixed = {key: general * weights.get(key, 0) for key in cell.chances}
        for key in usual.keys() & mixed.keys():  # a cell must not vouch for itself
            mixed[key] += priors.boost(max(0, usual[key] - own.get(key, 0)) / filled, key)
        posterior, total = cell.posterior(mixed, openness * general)
        readings.append(_reading(cell, posterior, openness * general / total, written_as, holds))
    return readings
