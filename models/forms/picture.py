"""A picture to check a template by: its grid, names and heading boxes over a sheet."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fonds.models.forms.cutting import flattened
from fonds.models.forms.registration import Registration, level_lines
from fonds.models.types import Grey

_ROW = 30
_RED, _BLUE, _GREEN, _WHITE = (40, 40, 220), (200, 90, 0), (40, 140, 0), (255, 255, 255)


def _label(image: NDArray[np.uint8], text: str, at: tuple[int, int], colour: tuple[int, int, int]) -> None:
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
    cv2.rectangle(image, (at[0], at[1] - height), (at[0] + width, at[1] + below // 2), _WHITE, cv2.FILLED)
    cv2.putText(image, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)


def draw_template(scan: Grey, registration: Registration) -> NDArray[np.uint8]:
    """A BGR image. Scales along its top and left are in the template's own units."""
    template = registration.template
    lines = level_lines(registration.template)
    left = -3
    top = int(lines[0]) - 10
    right = int(template.edges[-1]) + 3
    bottom = int(lines[-1]) + 2
    image = cv2.cvtColor(flattened(scan, registration, (left, top, right, bottom), _ROW), cv2.COLOR_GRAY2BGR)

    def at(x: float, y: float) -> tuple[int, int]:
        return round((x - left) * _ROW), round((y - top) * _ROW)

    for y in lines:
        cv2.line(image, at(0, y), at(template.edges[-1], y), _BLUE if y in template.rules else _RED, 1)
    for x in template.edges:
        cv2.line(image, at(x, 0), at(x, template.rows), _RED, 2)
    for field, box in template.heading.items():
        cv2.rectangle(image, at(*box[:2]), at(*box[2:]), _GREEN, 2)
        _label(image, field, at(*box[:2]), _GREEN)
    for x in range(0, right, 2):
        _label(image, f"|{x}", at(x, top + 0.6), _BLUE)
    for y in range(top + 1, bottom):
        _label(image, f"{y}_", at(left, y), _BLUE)
    sideways = cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)
    for column, middle in zip(template.columns, (template.edges[1:] + template.edges[:-1]) / 2, strict=True):
        x, y = at(middle, -0.1)
        _label(sideways, column.name, (len(image) - y, x + 6), _RED)
    return cv2.rotate(sideways, cv2.ROTATE_90_COUNTERCLOCKWISE)
