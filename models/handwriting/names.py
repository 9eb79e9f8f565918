"""Read a name: find its words, and weigh each against the frequencies of surnames and given names."""

import math
import string
from dataclasses import dataclass
from functools import cache

import numpy as np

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
from fonds.models.handwriting.frames import Frames, Scores
from fonds.models.handwriting.lexicon import Lexicon, chance_of
from fonds.models.handwriting.reading import REPEAT, Reading, capitalised
from fonds.models.handwriting.vocabulary import frequencies

PARTICLES = ("mc", "mac", "o", "van", "von", "de", "du", "la", "le", "di", "st", "der", "den", "vander", "del")
_LEAST_GAP, _MOST_PIECES = 0.02, 3


@cache
def _lexicon() -> Lexicon:
    surnames, given = frequencies("surname"), frequencies("given_name")
    listed = list(dict.fromkeys([*string.ascii_lowercase, *given, *surnames]))
    shares, lengths = np.array([priors.name_frequency(word) for word in listed]), np.array([*map(len, listed)], float)
    return Lexicon(listed, priors.boost(shares, lengths))


@dataclass(frozen=True)
class _Word:
    start: int
    stop: int
    chances: dict[str, float]  # the network's probability of each spelling in the running; "" is no word at all

    def worth(self, surname: float = 0.45) -> dict[str, float]:
        return {w: chance * (priors.name_weight(w, surname) if w else 1) for w, chance in self.chances.items()}

    def fit(self, surname: float = 0.45) -> float:
        return sum(self.worth(surname).values()) + priors.openness("name") * max(0, 1 - sum(self.chances.values()))

    def best(self, surname: float = 0.45) -> tuple[str, float]:
        word, worth = max(self.worth(surname).items(), key=lambda item: item[1])
        return word, worth / self.fit(surname)


def _word(frames: Frames, wordless: Scores, start: int, stop: int) -> _Word:
    part = frames[start:stop]
    chances = {"": float(wordless[start:stop].prod())}
    chances |= _lexicon().candidates(part, max(priors.openness("name"), chances[""]), most=16)
    if (seen := squeezed(best_path(part))) not in chances:
        chances[seen] = chance_of(part, seen)
    return _Word(start, stop, chances)


def _split(frames: Frames, gap: Scores, wordless: Scores) -> list[_Word]:
    """The likeliest division into words, cutting only where the network may have seen a gap."""
    cuts, odds = [0], [1.0]
    open_frames = np.flatnonzero(gap > _LEAST_GAP)
    for run in np.split(open_frames, np.flatnonzero(np.diff(open_frames) > 1) + 1) if len(open_frames) else []:
        closed = max(float((1 - gap[run]).prod()), 0.003)
        cuts.append(int(run[gap[run].argmax()]) + 1)
        odds.append((1 - closed) / closed)
    cuts.append(len(frames))
    best: list[tuple[float, list[_Word]]] = [(1.0, [])]
    for end in range(1, len(cuts)):
        options = []
        for start in range(max(0, end - _MOST_PIECES), end):
            word = _word(frames, wordless, cuts[start], cuts[end])
            options.append((best[start][0] * odds[start] * word.fit(), [*best[start][1], word]))
        best.append(max(options, key=lambda option: option[0]))
    return [word for word in best[-1][1] if word.best()[0]]


def _marked(frames: Frames, wordless: Scores) -> float:
    """The probability of a dash before the first letter, or of a ditto mark before or after all of them."""
    dash, ditto = frames[:, [CHARACTERS.index(DASH), CHARACTERS.index(DITTO)]].T

    def before_any_letter(mark: Scores, silent: Scores) -> float:
        return float(mark @ np.cumprod(np.append(1, (silent - mark)[:-1])))

    leading, trailing = before_any_letter(dash + ditto, wordless), before_any_letter(ditto[::-1], wordless[::-1])
    return min(1, max(leading, trailing))


def read_name(frames: Frames) -> Reading:
    gap = (frames[:, SPACE] + frames[:, FIRST_MARK:].sum(1)).astype(np.float64).clip(max=1)
    wordless = (frames[:, BLANK] + gap).clip(max=1)
    words, repeats, fits = _split(frames, gap, wordless), _marked(frames, wordless), np.zeros(len(frames))
    if not words:
        dashed = repeats > 0.5
        return Reading(
            REPEAT * dashed, max(repeats, 1 - repeats), 1 - wordless.prod() * (1 - repeats), repeats, frames, fits
        )
    for word in words:
        letters = np.cumsum(1 - wordless[word.start : word.stop])
        fits[word.start + np.searchsorted(letters, letters[-1] / 2)] = word.fit()
    comma = frames[words[0].stop - 2 : words[0].stop + 1, CHARACTERS.index(",")].sum() > 0.3
    if sum(len(word.best()[0]) > 1 for word in words) == 1 and not comma:
        # A given name with no surname is the family's too, even where the clerk drew no dash.
        given, surname = words[0].fit(0), words[0].fit(1)
        repeats += (1 - repeats) * given / (given + 1.5 * surname)
    read = [word.best(0.92 - 0.87 * repeats if n == 0 else 0.1) for n, word in enumerate(words)]
    texts = [text for text, _ in read if text]
    length = 0 if repeats > 0.5 else 1 + (len(texts) > 2 and texts[0] in PARTICLES)
    surname_text, given_text = (capitalised(" ".join(part)) for part in (texts[:length], texts[length:]))
    text = f"{surname_text}, {given_text}".strip(", ") if length else f"{REPEAT} {given_text}"
    return Reading(text, math.prod(p for _, p in read), 1 - wordless.prod(), repeats, frames, fits)
