"""The census paper's method: a cell as 30 numbers from its ink profiles, and typed text drawn in a cursive hand."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fonds.models.handwriting.alphabet import fold
from fonds.models.handwriting.pen import Hand, inked, stroke_font, write
from fonds.models.handwriting.strip import HEIGHT, ink_of
from fonds.models.types import Grey

Profile = NDArray[np.float32]
COEFFICIENTS = 10  # of each of the three profiles


def denoised(cell: Grey) -> NDArray[np.uint8]:
    """The writing alone, as ones: no ruled lines, no specks, no tails from the rows around."""
    ink = (ink_of(cell) > 0.4).astype(np.uint8)
    height, width = ink.shape
    rows = np.arange(height)
    columns = np.arange(width)
    ink[(ink.mean(1) > 0.55) & ((rows < 5) | (rows > height - 9))] = 0
    ink[:, (ink.mean(0) > 0.6) & ((columns < 6) | (columns > width - 7))] = 0
    _, labels, statistics, centres = cv2.connectedComponentsWithStats(ink)
    x, y = centres.T
    kept = (statistics[:, cv2.CC_STAT_AREA] >= 6) & (y > 4) & (y < height - 6) & (x > 3) & (x < width - 4)
    kept[0] = False
    return kept[labels].astype(np.uint8)


def _profile(ink: NDArray[np.uint8]) -> Profile:
    if not ink.any():
        return np.zeros(3 * COEFFICIENTS, np.float32)
    left, top, width, height = cv2.boundingRect(ink)
    ink = ink[top : top + height, left : left + width]
    used = np.flatnonzero(ink.any(0))
    upper, lower = (np.interp(np.arange(width), used, side.argmax(0)[used]) for side in (ink, ink[::-1]))
    profiles = np.array([upper, lower, ink.sum(0)], np.float32) / height
    spectrum = cv2.dct(cv2.resize(profiles, (64, 3)), flags=cv2.DCT_ROWS)
    return spectrum[:, :COEFFICIENTS].ravel() / 8


def profile_of(cell: Grey) -> Profile:
    """The lowest cosine coefficients of the upper, lower and total ink profiles."""
    return _profile(denoised(cell))


def profile_of_text(text: str) -> Profile:
    rng = np.random.default_rng(0)
    font = stroke_font()
    pixels = write(fold(text).title(), Hand(font, font, unsteadiness=0), rng) * (HEIGHT, -HEIGHT) + (4, HEIGHT + 4)
    return _profile((inked(pixels, (2 * HEIGHT, int(pixels[:, 0].max()) + 8), 2, rng) > 0.4).astype(np.uint8))
