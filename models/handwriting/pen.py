"""Invented handwriting: letters as clouds of pen positions, bent into a hand and inked.

Glyphs are upright. Their x is in mean letter widths; their y is -1 at the foot of a descender, 0 on the
baseline, 1 at the top of a small letter and 2 at the top of a capital. So any two fonts can be mixed.
"""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from HersheyFonts import HersheyFonts
from numpy.typing import NDArray

from fonds.models.handwriting.strip import Ink

Points = NDArray[np.float32]  # n x 2
WRITABLE = string.ascii_letters + string.digits + ".,-/&\"'"
_ZONES = (-1.0, 0.0, 1.0, 2.0)


@dataclass(frozen=True)
class Glyph:
    points: Points
    advance: float
    entry: Points  # where a joining stroke arrives
    exit: Points  # and where it leaves


Font = dict[str, Glyph]


def _between(y: Points, levels: Sequence[float], heights: Sequence[float]) -> Points:
    """Map `levels` onto `heights` piecewise, carrying on in a straight line past both ends."""
    known, mapped = [[2 * v[0] - v[1], *v, 2 * v[-1] - v[-2]] for v in (levels, heights)]
    return np.interp(y, known, mapped).astype(np.float32)


def font_from(outlines: dict[str, tuple[Points, float]]) -> Font:
    """Normalise each character's pen positions (y up from the baseline) and advance."""

    def level(letters: str, extreme: float) -> float:
        return float(np.median([np.percentile(outlines[c][0][:, 1], extreme) for c in letters]))

    def sharpness(shear: float) -> float:
        stems = (outlines[c][0] for c in "bdhklmnptu")
        return sum(float((np.bincount(((x := p @ [1, -shear]) - x.min()).astype(int) // 2) ** 2).sum()) for p in stems)

    base = level("acemnou", 0)
    small = level("acemnou", 100)
    levels = [min(level("gjpqy", 0), 1.4 * base - 0.4 * small), base, small, max(level("bhklBHM", 100), 1.2 * small)]
    shear = max(np.linspace(-0.3, 1.2, 16), key=sharpness)
    unit = np.mean([outlines[c][1] for c in "aeinorstlm"])
    font = {}
    for character, (raw, advance) in outlines.items():
        x = (raw[:, 0] - shear * (raw[:, 1] - small / 2)) / unit
        points = np.column_stack([x, _between(raw[:, 1], levels, _ZONES)]).astype(np.float32)
        body = points[np.abs(points[:, 1] - 0.45) < 0.6]
        body = body if len(body) else points
        font[character] = Glyph(points, float(advance / unit), body[body[:, 0].argmin()], body[body[:, 0].argmax()])
    return font


@cache
def stroke_font(name: str = "cursive") -> Font:
    """One of Hershey's plotter fonts, which need no font file."""
    hershey = HersheyFonts()
    hershey.load_default_font(name)
    outlines = {}
    for character in WRITABLE:
        glyph = hershey.all_glyphs[character]
        ends = (np.array(list(glyph.lines), np.float32) - (glyph.left_offset, glyph.base_line)) * (4, -4)
        points = np.concatenate([np.linspace(a, b, 2 + int(np.hypot(*(b - a)))) for a, b in ends])
        outlines[character] = (points.astype(np.float32), 4.0 * glyph.char_width)
    return font_from(outlines)


@dataclass(frozen=True)
class Hand:
    """A way of writing. Lengths are in row heights."""

    small_letters: Font
    others: Font
    width: float = 0.33
    x_height: float = 0.27
    capital_height: float = 0.65
    descent: float = 0.3
    slant: float = 0.3
    spacing: float = 0.0  # extra room between letters, in letter widths
    unsteadiness: float = 0.5
    joined: bool = True
    borrows: float = 0.0  # how often a letter comes from another font


def _glyph(character: str, hand: Hand, spare: Sequence[Font], rng: np.random.Generator) -> Glyph:
    if spare and rng.random() < hand.borrows:
        return spare[int(rng.integers(len(spare)))][character]
    return (hand.small_letters if character.islower() else hand.others)[character]


def _mark(character: str, rng: np.random.Generator) -> Glyph:
    """The marks that no font has: a long dash, and the circled X beside an informant's name."""
    along = np.linspace(0, 1, 260, dtype=np.float32)
    if character == "—":
        advance = rng.uniform(2, 8)
        points = np.column_stack([along * advance, rng.uniform(0.2, 1.3) + along * rng.normal(0, 0.2)])
    else:
        advance = rng.uniform(1.3, 2.2)
        turn = along * rng.uniform(5.5, 7.2) + rng.uniform(0, 7)
        arms = (along[::2] - 0.5) * rng.uniform(0.9, 1.7)
        x = np.concatenate([np.cos(turn), arms, -arms]) / 2 + 0.5
        y = np.concatenate([np.sin(turn), arms, arms]) * rng.uniform(0.6, 0.95) + 0.85
        points = np.column_stack([x * advance, y])
    return Glyph(points.astype(np.float32), advance, points[0], points[-1])


def write(text: str, hand: Hand, rng: np.random.Generator, spare: Sequence[Font] = ()) -> Points:
    """Pen positions for `text` in row heights, x from 0 and y up from the baseline."""
    strokes, x, last = [], 0.0, None
    along = np.linspace(0, 1, 16, dtype=np.float32)[:, None]
    for character, noise in zip(text, rng.normal(0, hand.unsteadiness, (len(text), 5)), strict=True):
        if character == " ":
            x, last = x + rng.uniform(0.5, 2.0), None
            continue
        glyph = _glyph(character, hand, spare, rng) if character in WRITABLE else _mark(character, rng)
        wider = np.exp(0.14 * noise[0])
        bend = np.array([[wider, 0.04 * noise[1]], [0.06 * noise[2], np.exp(0.09 * noise[3])]])
        shift = (x, 0.06 * noise[4])
        strokes.append(glyph.points @ bend + shift)
        if hand.joined and last is not None and character.islower() and rng.random() < 0.93:
            strokes.append(last + along * (glyph.entry @ bend + shift - last))
        last = glyph.exit @ bend + shift if character.islower() else None
        x += glyph.advance * wider + hand.spacing
    points = np.concatenate(strokes)
    for _ in range(3):  # a tremor on the scale of a letter
        wave = np.sin(points @ rng.normal(0, 2.2, (2, 2)) + rng.uniform(0, 7, 2))
        points += wave * (0.055 * hand.unsteadiness)
    y = _between(points[:, 1], _ZONES, (-hand.descent, 0, hand.x_height, hand.capital_height))
    across = points[:, 0] * hand.width + y * hand.slant
    return np.column_stack([across - across.min(), y]).astype(np.float32)


def inked(pixels: Points, shape: tuple[int, int], thickness: float, rng: np.random.Generator) -> Ink:
    """Draw pen positions, given in pixels, with a nib whose pressure comes and goes."""
    x, y = np.rint(pixels).astype(int).T
    seen = (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    pressure = 1 - rng.uniform(0, 0.3) * (1 + np.sin(pixels[seen] @ rng.normal(0, 0.15, 2) + rng.uniform(0, 7)))
    ink = np.zeros(shape, np.float32)
    ink[y[seen], x[seen]] = pressure
    across = thickness * 0.36 * rng.uniform(0.9, 1.35)
    down = thickness * 0.36 * rng.uniform(0.7, 1.1)
    return np.minimum(cv2.GaussianBlur(ink, (0, 0), across, sigmaY=down) * (thickness * 1.3), 1)
