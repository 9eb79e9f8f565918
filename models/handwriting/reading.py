"""What the reader makes of one cell."""

import re
from dataclasses import dataclass, field

from fonds.models.handwriting.frames import Frames, Scores

REPEAT = "—"  # how a dash or a ditto mark is shown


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


def capitalised(folded: str) -> str:
    """The reader ignores case, so a reading gets the usual one."""
    titled = re.sub(r"\bMc(\w)", lambda match: "Mc" + match[1].upper(), folded.title())
    return re.sub(r"(?<=[ -])(Of|In|Law|And)\b", lambda match: match[1].lower(), titled)
