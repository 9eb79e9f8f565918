"""Font files, thinned to the path of a pen."""

import tomllib
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.interpolate import make_interp_spline
from skimage.morphology import skeletonize

from fonds.models.handwriting.pen import WRITABLE, Font, Glyph, Points, font_from, stroke_font

_CAPITAL = 72  # pixels; dense enough that no stroke breaks into dots when it is stretched
_ORIGIN = (3 * _CAPITAL, 3 * _CAPITAL)


def _outline(face: ImageFont.FreeTypeFont, character: str) -> tuple[Points, float]:
    page = Image.new("L", (8 * _CAPITAL, 5 * _CAPITAL))
    ImageDraw.Draw(page).text(_ORIGIN, character, fill=255, font=face, anchor="ls")
    left, top, *_ = box = page.getbbox() or (0, 0, 1, 1)
    y, x = np.nonzero(skeletonize(np.pad(np.asarray(page.crop(box)) > 60, 1)))
    return np.column_stack([x + left - _ORIGIN[0], _ORIGIN[1] - y - top]).astype(np.float32), face.getlength(character)


def _thinned(path: Path) -> Font:
    height = -ImageFont.truetype(path, 100).getbbox("Hlk", anchor="ls")[1]
    face = ImageFont.truetype(path, round(100 * _CAPITAL / height))
    return font_from({character: _outline(face, character) for character in WRITABLE})


def _curve(stroke: str) -> Points:
    knots = np.array([point.split(",") for point in stroke.split()], float)
    corners = np.flatnonzero((knots[1:] == knots[:-1]).all(1)) + 1
    arcs = (make_interp_spline(range(len(arc)), arc, min(2, len(arc) - 1)) for arc in np.split(knots, corners))
    return np.concatenate([arc(np.linspace(0, arc.t[-1], 70 * round(arc.t[-1]))) for arc in arcs])


def _school_glyph(form: str) -> Glyph:
    x, y = np.concatenate([_curve(stroke) for stroke in form.split("|")]).T
    points = np.column_stack([x / 5, np.interp(y, (-10, -5, 0, 4.5, 10, 15), (-2, -1, 0, 1, 2, 3))]).astype(np.float32)
    return Glyph(points, float(np.percentile(x, 97)) / 5 + 0.25, points[0], points[-1])


def load_fonts(folder: Path) -> list[Font]:
    """Each font as it is, and again with the capitals and figures of a school hand."""
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in (".woff", ".ttf", ".otf"))
    fonts = [stroke_font("cursive"), stroke_font("futural"), *map(_thinned, paths)]
    rng = np.random.default_rng(0)
    forms = tomllib.loads(Path(__file__).with_name("school_hand.toml").read_text(encoding="utf-8"))
    school = {character: [*map(_school_glyph, listed)] for character, listed in forms.items()}
    return fonts + [
        font | {c: glyphs[int(rng.integers(len(glyphs)))] for c, glyphs in school.items()} for font in fonts
    ]
