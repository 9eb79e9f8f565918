"""What the reader makes of one cell."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from fonds.models.handwriting.frames import LEAST, Bytes, Frames, Scores, pack

REPEAT = "—"  # how a dash or a ditto mark is shown
LEAST_GUESS = 0.003
_LEAST_CHANCE = 2e-4  # of an unlisted text, that a cell must still be able to give


@dataclass(frozen=True)
class Reading:
    text: str  # empty if the cell is probably empty
    confidence: float  # that `text` is what is written
    written: float  # the probability that anything is
    repeats: float  # that the cell takes its value, or a name its surname, from the row above
    frames: Frames
    fits: Scores  # see `frames.pack`
    guesses: dict[str, float] = field(default_factory=dict)  # likely whole texts, with their probabilities
    unlisted: float = 1.0  # what the network's probability of any other text is to be multiplied by
    words: dict[str, float] = field(default_factory=dict)  # of a name: those that it may hold, with their probabilities

    @property
    def packed(self) -> Bytes:
        """The surer the guesses, the less the other probabilities count, and the fewer of them are kept."""
        return pack(self.frames, self.fits, min(max(LEAST, _LEAST_CHANCE / self.unlisted), 0.1))


@lru_cache(maxsize=2**14)
def capitalised(folded: str) -> str:
    """The reader ignores case, so a reading gets the usual one."""
    titled = re.sub(r"\bMc(\w)", lambda match: "Mc" + match[1].upper(), folded.title())
    return re.sub(r"(?<=[ -])(Of|In|Law|And)\b", lambda match: match[1].lower(), titled)
