"""Read what a sheet says of itself: its heading, and which side of the form it is."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from fonds.models.forms.cutting import ROW, Box, flattened
from fonds.models.forms.registration import Registration
from fonds.models.handwriting import priors
from fonds.models.handwriting.alphabet import BLANK, CHARACTERS, DASH, fold
from fonds.models.handwriting.frames import FLOOR, Frames
from fonds.models.handwriting.lexicon import Lexicon, chance_of
from fonds.models.handwriting.phrases import split
from fonds.models.handwriting.reader import Reader
from fonds.models.handwriting.reading import Reading, capitalised
from fonds.models.handwriting.strip import HEIGHT, MARGIN_ABOVE, MARGIN_BELOW
from fonds.models.handwriting.values import read_values
from fonds.models.handwriting.vocabulary import counties, frequencies, variants
from fonds.models.types import Grey

# A heading is written in any size, so it is read at several: the height of its box, and a stretch along it.
_LOOKS = ((1.0, 1.0), (0.82, 1.0), (1.12, 0.85), (1.0, 1.25))
_DIGIT_OF = {"o": "0", "l": "1", "i": "1", "/": "1", "z": "2", "s": "5", "g": "9", "q": "9"}
_NOT_IN_NUMBERS = [n for n, c in enumerate(CHARACTERS) if n != BLANK and not c.isdigit() and c not in (" ", DASH)]


def _as_digits(frames: Frames) -> Frames:
    """Where only a number can stand, a letter that looks like a digit is that digit."""
    digits = frames.copy()
    for letter, digit in _DIGIT_OF.items():
        digits[:, CHARACTERS.index(digit)] += 0.5 * frames[:, CHARACTERS.index(letter)]
    digits[:, _NOT_IN_NUMBERS] = FLOOR
    return digits / digits.sum(1, keepdims=True)


@cache
def _place_words() -> tuple[Lexicon, dict[str, float]]:
    weights = {word: priors.boost(share, word) for word, share in frequencies("township").items()}
    return Lexicon(weights), weights


def _read_township(frames: Frames) -> Reading:
    lexicon, weights = _place_words()

    def weight(word: str) -> float:
        return weights.get(word, 0) + 0.3

    read = [word.best(weight) for word in split(frames, lexicon, weight)]
    text = capitalised(" ".join(word for word, _ in read))
    return Reading(text, math.prod(chance for _, chance in read), 1, 0, frames, np.zeros(len(frames)))


def _looks(scan: Grey, registration: Registration, box: Box, reader: Reader) -> list[Frames]:
    left, top, right, bottom = box
    images = []
    for zoom, stretch in _LOOKS:
        height = (bottom - top) * zoom
        wider = (left, bottom - (1 + MARGIN_ABOVE) * height, right, bottom + MARGIN_BELOW * height)
        image = flattened(scan, registration, wider, HEIGHT / (wider[3] - wider[1]))
        images.append(cv2.resize(image, (math.ceil(image.shape[1] * stretch), HEIGHT), interpolation=cv2.INTER_CUBIC))
    return reader.frames(images, "heading")


def _agreed(readings: list[Reading]) -> Reading:
    """The text with the highest mean probability over the looks."""
    votes = defaultdict[str, float](float)
    for reading in readings:
        for text, chance in (
            {capitalised(t): p for t, p in reading.guesses.items()} | {reading.text: reading.confidence}
        ).items():
            votes[text] += chance / len(readings)
    text = max(votes, key=votes.__getitem__)
    clearest = max(readings, key=lambda reading: (reading.text == text, reading.confidence))
    return replace(clearest, text=text, confidence=votes[text])


def read_heading(scan: Grey, registration: Registration, reader: Reader) -> dict[str, Reading]:
    found: dict[str, Reading] = {}
    boxes = registration.template.heading
    for field in sorted(boxes, key=lambda field: field != "state"):
        looks = _looks(scan, registration, boxes[field], reader)
        holds = str(field)
        if field == "county" and "state" in found and found["state"].confidence > 0.8:
            state = variants("place", fold(found["state"].text))[0]
            holds = f"county/{state}" if state in counties() else holds
        if field in ("district", "sheet"):
            looks = [*map(_as_digits, looks)]
            holds = "sheet" if field == "sheet" else "text"
        found[field] = _agreed(
            [_read_township(f) if field == "township" else read_values([f], holds)[0] for f in looks]
        )
    return found


def first_line(scan: Grey, registration: Registration, reader: Reader) -> int | None:
    """The printed number of the first row, by reading the numbers of several. None if they cannot be read."""
    template = registration.template
    if template.back_starts_at is None or template.line_numbers is None:
        return 1
    left, right = template.line_numbers
    column = flattened(scan, registration, (left - 0.1, -MARGIN_ABOVE, right + 0.1, template.rows + 1), ROW)
    rows = range(0, template.rows, 2)
    frames = [_as_digits(f) for f in reader.frames([column[row * ROW : row * ROW + HEIGHT] for row in rows], "number")]

    def support(start: int) -> float:
        return sum(np.log(chance_of(f, str(start + row)) + 1e-3) for row, f in zip(rows, frames, strict=True))

    lead = support(template.back_starts_at) - support(1)
    return None if abs(lead) < 5 else template.back_starts_at if lead > 0 else 1
