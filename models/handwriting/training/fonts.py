"""Font files, thinned to the path of a pen."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage.morphology import skeletonize

from fonds.models.handwriting.pen import WRITABLE, Font, Points, font_from, stroke_font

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


def load_fonts(folder: Path) -> list[Font]:
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in (".woff", ".ttf", ".otf"))
    return [stroke_font("cursive"), stroke_font("futural"), *map(_thinned, paths)]
