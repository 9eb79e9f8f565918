"""Draw a form from its template, and fill it in by hand."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from fonds.models.forms.template import Template
from fonds.models.handwriting.pen import Hand, inked, stroke_font, write
from fonds.models.types import Grey

ROW = 36  # pixels
NOTICE = "INVENTED RECORDS: NOBODY ON THIS SHEET EVER LIVED"


class Page:
    def __init__(self, template: Template, seed: int) -> None:
        self.template, self.rng = template, np.random.default_rng(seed)
        highest = min([0, *template.rules, *(box[1] for box in template.heading.values())])
        self.origin = np.array([3, 4 - highest])
        width, height = self.origin + np.array([template.edges[-1], max([template.rows, *template.rules])]) + 3
        self.ink = np.zeros((round(height * ROW), round(width * ROW)), np.uint8)
        font = stroke_font("cursive")
        self.hand = Hand(font, font, width=self.rng.uniform(0.36, 0.44), x_height=0.3, slant=self.rng.uniform(0.1, 0.5))

    def at(self, x: float, y: float) -> list[int]:
        return [round(value) for value in (self.origin + np.array([x, y])) * ROW]

    def print(self, text: str, x: float, y: float, size: float) -> None:
        cv2.putText(self.ink, text, self.at(x, y), cv2.FONT_HERSHEY_SIMPLEX, size, 220, 1, cv2.LINE_AA)

    def write(self, text: str, left: float, right: float, bottom: float) -> None:
        points = write(text, self.hand, self.rng)
        points[:, 0] *= min(1, 0.8 * (right - left) / (points[:, 0].max() + 0.01))
        x, y = self.at(left, bottom - 1.2)
        indent = 0.1 + min(0.3, (right - left - points[:, 0].max()) / 3)
        patch = self.ink[y : y + 2 * ROW, x : x + round((right - left + 0.3) * ROW)]
        strokes = inked((points * (1, -1) + (indent, 1.02)) * ROW, patch.shape, 2, self.rng)
        np.maximum(patch, (strokes * 235).astype(np.uint8), out=patch)

    def rule(self, first_line: int) -> None:
        template = self.template
        top, edges = min([0, *template.rules]), template.edges
        for y in (*range(template.rows + 1), *template.rules):
            cv2.line(self.ink, self.at(0, y), self.at(edges[-1], y), 200, 1 if 0 < y < template.rows else 2)
        for x in edges:
            cv2.line(self.ink, self.at(x, top), self.at(x, template.rows), 200, 2)
        for column, left in zip(template.columns, edges, strict=False):
            if column.right - left > 3:
                self.print(column.name.replace("_", " ").upper(), left + 0.2, top / 2, 0.55)
        for row in range(template.rows if template.line_numbers else 0):
            self.print(str(first_line + row), (template.line_numbers or (0,))[0] + 0.2, row + 0.72, 0.62)
        for field, (left, _, right, bottom) in template.heading.items():
            cv2.line(self.ink, self.at(left, bottom), self.at(right, bottom), 140, 1)
            self.print(
                field, left - 0.26 * len(field) * (field != "sheet") - 0.2, bottom + 0.7 * (field == "sheet"), 0.45
            )
        self.print(NOTICE, edges[-1] / 3, 2 - self.origin[1], 1.1)


def draw_sheet(
    template: Template, rows: Sequence[Mapping[str, str]], heading: Mapping[str, str], seed: int, first_line: int = 1
) -> Grey:
    """A scan of `template` with `rows` written in from the top, slightly askew."""
    page = Page(template, seed)
    page.rule(first_line)
    for field, (left, _, right, bottom) in template.heading.items():
        if field in heading:
            page.write(heading[field], left, right, bottom)
    for number, row in enumerate(rows, 1):
        for column, left in zip(template.columns, template.edges, strict=False):
            if row.get(column.name):
                page.write(row[column.name], left, column.right, number)
    height, width = page.ink.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), page.rng.uniform(-0.8, 0.8), 1)
    return 240 - cv2.warpAffine(page.ink, turn, (width, height))
