"""Read a name: find its words, and weigh each against the frequencies of surnames and given names."""

import math
import string
from functools import cache

import numpy as np

from fonds.models.handwriting import priors
from fonds.models.handwriting.alphabet import CHARACTERS, DASH, DITTO
from fonds.models.handwriting.frames import CERTAIN, LEAST, Frames, Packed, Pattern, Scores, pack
from fonds.models.handwriting.lexicon import Lexicon
from fonds.models.handwriting.phrases import Weight, gaps_in, split
from fonds.models.handwriting.reading import LEAST_GUESS, REPEAT, Reading, capitalised
from fonds.models.handwriting.vocabulary import frequencies

PARTICLES = ("mc", "mac", "o", "van", "von", "de", "du", "la", "le", "di", "st", "der", "den", "vander", "del")


@cache
def _lexicon() -> Lexicon:
    surnames = frequencies("surname")
    given = frequencies("given_name")
    listed = dict.fromkeys([*string.ascii_lowercase, *given, *surnames])
    return Lexicon({word: priors.boost(priors.name_frequency(word), word) for word in listed})


def _marked(frames: Frames, wordless: Scores) -> float:
    """The probability of a dash before the first letter, or of a ditto mark before or after all of them."""
    dash, ditto = frames[:, [CHARACTERS.index(DASH), CHARACTERS.index(DITTO)]].T

    def before_any_letter(mark: Scores, silent: Scores) -> float:
        return float(mark @ np.cumprod(np.append(1, (silent - mark)[:-1])))

    leading = before_any_letter(dash + ditto, wordless)
    trailing = before_any_letter(ditto[::-1], wordless[::-1])
    return min(1, max(leading, trailing))


def _weight(surname: float) -> Weight:
    return lambda word: priors.name_weight(word, surname)


def _weighed(scores: Scores, pattern: Pattern, repeats: Scores) -> Scores:
    """A surname is expected first, unless there is a dash."""
    anywhere = scores[int(pattern.first)]
    if pattern.unfinished:
        return anywhere
    first, later = (priors.phrase_weight(pattern.words, s) for s in (priors.SURNAMES_FIRST, priors.SURNAMES_LATER))
    as_surname = scores[1] * (repeats <= 0.5)
    return as_surname * first + np.maximum(anywhere - as_surname, 0) * later


def name_chance(scores: Scores, pattern: Pattern, repeats: Scores) -> Scores:
    """The probability that each cell holds `pattern`, from `Packed.scores`."""
    odds = _weighed(scores, pattern, repeats)
    plain = len(pattern.words) == 1 and not pattern.unfinished
    # Well over 1, the word was not among those that the fit sums, as John in Littlejohn. So it has them as rivals.
    return np.minimum(np.where((odds > 1.2) & plain, odds / (1 + odds), odds), CERTAIN)


def _square(frames: Frames, fits: Scores, starts: list[int], read: list[tuple[str, float]], repeats: float) -> None:
    """Adjust each word's fit so that a search for that word gives just the probability that it was read with.

    Packing rounds, and a search cannot know that the lists made a faint gap certain. Among many names the few
    points that this costs would put a clear word behind doubtful ones.
    """
    packed = Packed.of([pack(frames, fits, LEAST)])
    for start, (word, _) in zip(starts, read, strict=True):
        if len(word) > 1:
            (found,) = _weighed(packed.scores(pattern := Pattern((word,))), pattern, np.array([repeats]))
            fits[start] *= np.clip(found / sum(chance for text, chance in read if text == word), 0.1, 1.5)


def read_name(frames: Frames) -> Reading:
    _, wordless = gaps_in(frames)
    words = split(frames, _lexicon(), priors.name_weight)
    fits = np.zeros(len(frames))
    repeats = _marked(frames, wordless)
    if not words:
        written = 1 - wordless.prod() * (1 - repeats)
        return Reading(REPEAT * (repeats > 0.5), max(repeats, 1 - repeats), written, repeats, frames, fits)
    comma = frames[max(0, words[0].stop - 2) : words[0].stop + 1, CHARACTERS.index(",")].sum() > 0.3
    if sum(len(word.best(priors.name_weight)[0]) > 1 for word in words) == 1 and not comma:
        # A given name with no surname is the family's too, even where the clerk drew no dash.
        given = words[0].fit(_weight(0))
        surname = words[0].fit(_weight(1))
        repeats += (1 - repeats) * given / (given + 1.5 * surname)
    weights = [_weight(priors.SURNAMES_LATER)] * len(words)
    weights[0] = _weight(priors.SURNAMES_LATER if repeats > 0.5 else priors.SURNAMES_FIRST)
    for word, weight in zip(words, weights, strict=True):
        fits[word.start] = word.fit(weight)
    read = [word.best(weight) for word, weight in zip(words, weights, strict=True)]
    _square(frames, fits, [word.start for word in words], read, repeats)
    texts = [text for text, _ in read if text]
    if len(texts) > 2 and texts[0] in ("m", "mc") and repeats <= 0.5:  # the c is often raised, or a mere tick
        texts[:2] = ["mc" + texts[1]]
    length = 0 if repeats > 0.5 else 1 + (len(texts) > 2 and texts[0] in PARTICLES)
    surname_text, given_text = (capitalised(" ".join(part)) for part in (texts[:length], texts[length:]))
    text = f"{surname_text}, {given_text}".strip(", ") if length else f"{REPEAT} {given_text}".strip()
    possible = (item for word, weight in zip(words, weights, strict=True) for item in word.posterior(weight).items())
    likely = dict(sorted((item for item in possible if item[0] and item[1] >= LEAST_GUESS), key=lambda item: item[1]))
    return Reading(text, math.prod(p for _, p in read), 1 - wordless.prod(), repeats, frames, fits, words=likely)
