"""Divide a cell's frames into words, each weighed against a list of words."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fonds.models.handwriting import priors
from fonds.models.handwriting.alphabet import BLANK, FIRST_MARK, SPACE, best_path, squeezed
from fonds.models.handwriting.frames import Frames, Scores
from fonds.models.handwriting.lexicon import Lexicon, chance_of

Weight = Callable[[str], float]
_LEAST_GAP, _MOST_PIECES = 0.04, 3


@dataclass(frozen=True)
class Word:
    start: int
    stop: int
    chances: dict[str, float]  # the network's probability of each spelling in the running; "" is no word at all

    def _worth(self, weight: Weight) -> dict[str, float]:
        return {word: chance * weight(word) if word else chance for word, chance in self.chances.items()}

    def fit(self, weight: Weight) -> float:
        """How well any word explains these frames."""
        return sum(self._worth(weight).values()) + priors.openness("name") * max(0, 1 - sum(self.chances.values()))

    def posterior(self, weight: Weight) -> dict[str, float]:
        fit = self.fit(weight)
        return {word: worth / fit for word, worth in self._worth(weight).items()}

    def best(self, weight: Weight) -> tuple[str, float]:
        return max(self.posterior(weight).items(), key=lambda item: item[1])


def gaps_in(frames: Frames) -> tuple[Scores, Scores]:
    """For each frame, the probability of a gap or a mark, and of no letter."""
    gap = (frames[:, SPACE] + frames[:, FIRST_MARK:].sum(1)).astype(np.float64).clip(max=1)
    return gap, (frames[:, BLANK] + gap).clip(max=1)


def split(frames: Frames, lexicon: Lexicon, weight: Weight) -> list[Word]:
    """The likeliest division into words, cutting only where the network may have seen a gap."""
    gap, wordless = gaps_in(frames)

    def word(start: int, stop: int, rival: float) -> Word:
        """Spellings that cannot come near `rival` are not looked for."""
        part = frames[start:stop]
        chances = {"": float(wordless[start:stop].prod())}
        if seen := squeezed(best_path(part)):
            chances[seen] = chance_of(part, seen)
        bar = max(rival, Word(start, stop, chances).fit(weight))
        chances |= lexicon.candidates(part, bar, most=16)
        return Word(start, stop, chances)

    cuts, odds = [0], [1.0]
    open_frames = np.flatnonzero(gap > _LEAST_GAP)
    for run in np.split(open_frames, np.flatnonzero(np.diff(open_frames) > 1) + 1) if len(open_frames) else []:
        closed = max(float((1 - gap[run]).prod()), 0.003)
        cuts.append(int(run[gap[run].argmax()]) + 1)
        odds.append((1 - closed) / closed)
    cuts.append(len(frames))
    best: list[tuple[float, list[Word]]] = [(1.0, [])]
    for end in range(1, len(cuts)):
        best.append((0.0, []))
        for start in range(end - 1, max(-1, end - 1 - _MOST_PIECES), -1):
            before = best[start][0] * odds[start]
            last = word(cuts[start], cuts[end], best[end][0] / before)
            if (worth := before * last.fit(weight)) > best[end][0]:
                best[end] = worth, [*best[start][1], last]
    return [word for word in best[-1][1] if word.best(weight)[0]]
