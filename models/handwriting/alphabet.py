"""The characters that the reader tells apart, and how any text is folded into them."""

import re
from functools import lru_cache
from itertools import groupby

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

DASH, DITTO = "-", '"'
# Class 0 is CTC's blank. Case is folded: searches ignore it, and clerks were careless with it.
CHARACTERS = "_ abcdefghijklmnopqrstuvwxyz0123456789" + DASH + DITTO + ",/&"
BLANK, SPACE = 0, 1
FIRST_MARK = CHARACTERS.index(DASH)  # letters and digits lie between SPACE and this
CLASSES = len(CHARACTERS)

_CLASS_OF = {character: number for number, character in enumerate(CHARACTERS)}


def fold(text: str) -> str:
    """Spell `text` in the reader's alphabet: `O'Neil, José J.` becomes `oneil, jose j`."""
    text = anyascii(text).lower().replace("'", "")
    text = re.sub(r"-+", DASH, text)
    return " ".join(re.sub(r'[^a-z0-9",/&-]', " ", text).split())


def words(text: str) -> list[str]:
    """The words of `text`, without case or punctuation."""
    return re.findall(r"[a-z0-9]+", fold(text))


def encode(folded: str) -> NDArray[np.uint8]:
    return np.array([_CLASS_OF[character] for character in folded], np.uint8)


@lru_cache(maxsize=2**16)
def squeezed(folded: str) -> str:
    """Letters and digits alone: `n y`, `n.y.` and `ny` are one spelling."""
    return re.sub(r"[^a-z0-9]", "", folded)


def best_path(frames: NDArray[np.float32]) -> str:
    """Each frame's likeliest class, with repeats and blanks dropped."""
    return " ".join("".join(CHARACTERS[c] for c, _ in groupby(frames.argmax(1).tolist()) if c != BLANK).split())
