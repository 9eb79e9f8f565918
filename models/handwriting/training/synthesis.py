"""Synthetic cells: invented writing between ruled lines, with strokes from the cells around."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from fonds.models.handwriting.alphabet import fold
from fonds.models.handwriting.pen import Font, Hand, Points, inked, write
from fonds.models.handwriting.strip import HEIGHT, MARGIN_ABOVE, MARGIN_BELOW, Ink

DRAWN = 2 * HEIGHT  # cells are drawn and warped at twice the size at which they are read
ROW = DRAWN / (1 + MARGIN_ABOVE + MARGIN_BELOW)
TOP, BOTTOM = MARGIN_ABOVE * ROW, (1 + MARGIN_ABOVE) * ROW


class Synthesiser:
    def __init__(self, fonts: Sequence[Font], rng: np.random.Generator) -> None:
        self.fonts, self.rng = fonts, rng
        # Earlier writing, reused as the neighbours of later cells.
        self.earlier: deque[Points] = deque([write("Neighbour", self._hand(), rng)], maxlen=200)

    def _hand(self) -> Hand:
        rng = self.rng
        small, others = (self.fonts[n] for n in rng.integers(len(self.fonts), size=2))
        x_height = rng.uniform(0.18, 0.42)
        return Hand(
            small_letters=small,
            others=small if rng.random() < 0.4 else others,
            width=x_height * rng.uniform(0.75, 1.5) + 0.07,
            x_height=x_height,
            capital_height=rng.uniform(max(0.48, 1.5 * x_height), 0.95),
            descent=rng.uniform(0.18, 0.5),
            slant=rng.normal(0.35, 0.3),
            spacing=rng.uniform(-0.08, 0.3),
            unsteadiness=rng.uniform(0.4, 1.3),
            joined=rng.random() < 0.8,
            borrows=rng.uniform(0, 0.5),
        )

    def _placed(self, text: str, width: float) -> tuple[Points, float]:
        """The writing in row heights, up from the lower ruled line, and the width of its cell."""
        rng = self.rng
        points = write(text, self._hand(), rng, self.fonts)
        if len(text) < 3 and text.islower():  # a small letter on its own is written large
            points *= rng.uniform(1, 1.6)
        self.earlier.append(points.copy())
        natural = points[:, 0].max() + 1e-3
        width = max(width, 0.17 * len(text), 0.55 * natural)
        points[:, 0] *= min(1, width * rng.uniform(0.85, 1.1) / natural)
        used = points[:, 0].max()
        width = min(width, used + rng.uniform(0.5, 2))  # bare paper teaches little and costs as much
        points[:, 0] += (width - used) * rng.random() + rng.normal(0, 0.04)
        headroom = max(0.08, min(0.38, 1 - points[:, 1].max()))
        points[:, 1] += rng.uniform(-0.04, headroom) + (points[:, 0] - width / 2) * rng.normal(0, 0.04 / (1 + width))
        return points, width

    def _corrected(self, points: Points, width: float) -> list[Points]:
        """A wrong value, struck out, with the right one squeezed in above it."""
        rng = self.rng
        wrong = self.earlier[rng.integers(len(self.earlier))]
        wrong = wrong * (min(1, 0.95 * width / (wrong[:, 0].max() + 0.01)), rng.uniform(0.5, 0.8))
        strikes = [np.linspace((0, rng.uniform(0.05, 0.3)), (wrong[:, 0].max(), rng.uniform(0.05, 0.3)), 400)]
        right = points * (1, rng.uniform(0.5, 0.7)) + np.array([0, rng.uniform(0.4, 0.55)])
        return [wrong, *strikes, strikes[0] + np.array([0, rng.uniform(0, 0.12)]), right]

    def _neighbours(self, width: float) -> list[Points]:
        """Writing in the cells above, below, left and right, in the same coordinates."""
        rng, found = self.rng, []
        for side in np.flatnonzero(rng.random(4) < (0.6, 0.6, 0.35, 0.35)):
            points = self.earlier[rng.integers(len(self.earlier))]
            length = points[:, 0].max()
            lift = rng.uniform(-0.03, 0.2)
            over = rng.normal(0, 0.09)
            along = (width - length) * rng.random()
            found.append(
                points + [(along, 1 + lift), (along, lift - 1), (over - length, lift), (width - over, lift)][side]
            )
        return found

    def _draw(self, strokes: list[Points], shape: tuple[int, int], left: float) -> Ink:
        if not strokes:
            return np.zeros(shape, np.float32)
        pixels = np.concatenate(strokes) * (ROW, -ROW) + (left, BOTTOM)
        return inked(pixels, shape, 1.4 + 3 * self.rng.random() ** 1.5, self.rng)

    def _rule(self, ink: Ink, margin: float) -> Ink:
        """Add a form's lines: solid or dotted, faint or heavy."""
        rng, lines = self.rng, np.zeros_like(ink)
        for level in (TOP, BOTTOM):
            y = max(0, round(level + rng.normal(-1, 1.2)))
            thick = rng.integers(1, 4)
            lines[y : y + thick] = rng.uniform(0.15, 1)
        if rng.random() < 0.45:
            period = rng.uniform(4, 11)
            lines *= np.arange(ink.shape[1]) % period < period * rng.uniform(0.45, 0.8)
        for edge in (margin, ink.shape[1] - margin):
            x = max(0, round(edge + rng.normal(-1, 1.5)))
            thick = rng.integers(1, 6)
            lines[:, x : x + thick] = rng.uniform(0.3, 1) * (rng.random() < 0.93)
        if rng.random() < 0.04:  # a checker's stroke down a whole column
            top, foot = rng.integers(ink.shape[1], size=2).tolist()
            cv2.line(lines, (top, 0), ((top + foot) // 2, DRAWN), rng.uniform(0.3, 0.9), int(rng.integers(1, 4)))
        return np.maximum(ink, cv2.GaussianBlur(lines, (3, 3), 0.7))

    def pencil(self, ink: Ink) -> Ink:
        """Add a clerk's faint code, which is not part of what the cell says."""
        rng = self.rng
        code = "".join(rng.choice(list("0123456789VX"), rng.integers(1, 4)))
        points = write(code, self._hand(), rng)
        points += (rng.uniform(0, ink.shape[1] / ROW), rng.uniform(0, 0.4))
        return np.maximum(ink, self._draw([points], ink.shape, 0) * rng.uniform(0.12, 0.35))

    def framed(self, ink: Ink) -> Ink:
        """Set writing that was cut from elsewhere into a cell."""
        margin = self.rng.uniform(0.04, 0.18) * ROW
        ink = np.pad(ink, ((0, 0), (round(margin),) * 2))
        around = self._draw(self._neighbours((ink.shape[1] - 2 * margin) / ROW), ink.shape, margin)
        return self._rule(np.maximum(ink, around * self.rng.uniform(0.5, 1)), margin)

    def cell(self, text: str, width: float) -> tuple[Ink, str]:
        """The cell, and what it says in the reader's alphabet. `width` is in row heights."""
        rng, strokes = self.rng, []
        if text:
            points, width = self._placed(text, width)
            strokes = self._corrected(points, width) if rng.random() < 0.02 else [points]
        margin = rng.uniform(0.06, 0.18) * ROW
        ink = self._draw(strokes + self._neighbours(width), (DRAWN, round(width * ROW + 2 * margin)), margin)
        if width > 2.5 and rng.random() < 0.12:
            ink = self.pencil(ink)
        pencilled = rng.random() < (0.15 if width < 2.5 else 0.04)
        darkness = rng.uniform(0.14, 0.4) if pencilled else min(1, rng.uniform(0.45, 1.5))
        return self._rule(ink * darkness, margin), fold(text.replace("⊗", ""))
