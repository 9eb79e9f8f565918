"""Learn a form's template from a few filled sheets."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from statistics import multimode

import cv2
import numpy as np
from numpy.typing import NDArray

from fonds.errors import BadInputError
from fonds.models.forms.matching import Positions, Seen
from fonds.models.forms.registration import NotThisFormError, Registration, View, carried, level_lines, register
from fonds.models.forms.ruling import BAND, Ruling
from fonds.models.forms.template import MAX_COLUMNS, MAX_ROWS, Column, Template
from fonds.models.types import Floats

_MIN_ROWS = 5
_FAINT = 0.11  # the least clarity of a line
_SAME_LINE = 0.25  # row heights


@dataclass(frozen=True)
class Grid:
    """One sheet's idea of the form."""

    edges: Positions
    rows: int
    rules: Positions

    def template(self, name: str) -> Template:
        rights = np.round(self.edges[1:] - self.edges[0], 2).tolist()
        columns = tuple(Column(name=f"column_{n}", right=right) for n, right in enumerate(rights, 1))
        return Template(name=name, rows=self.rows, rules=tuple(np.round(self.rules, 2).tolist()), columns=columns)


def _chain(seen: Seen, start: float, pitch: float) -> tuple[float, list[float]]:
    """Follow evenly spaced lines down from `start`, even across a lost one. Returns their worth and places."""
    lines, worth = [start], [0.0]
    while worth[-1] > max(worth) - 7 and len(lines) <= MAX_ROWS:
        near = seen.clarity * (np.abs(seen.positions - lines[-1] - pitch) < pitch * (0.1 + 0.14 * seen.clarity))
        lines.append(seen.positions[near.argmax()] if near.any() else lines[-1] + pitch)
        worth.append(worth[-1] + (near.max() ** 0.5 if near.any() else -3))
    return max(worth), lines[: np.argmax(worth) + 1]


def _row_lines(seen: Seen) -> Positions:
    clear = seen.positions[seen.clarity > _FAINT]
    gaps = np.diff(clear)
    gaps = gaps[gaps > 9]
    if len(gaps) < _MIN_ROWS:
        return np.empty(0)
    usual = max(gaps, key=lambda gap: (np.abs(gaps - gap) < 1.5).sum())
    pitch = gaps[np.abs(gaps - usual) < 2.5].mean()
    return np.array(max(_chain(seen, start, pitch) for start in clear)[1])


def _longest_run(good: NDArray[np.bool_]) -> range:
    """The stretch with the most good places, when each bad one costs three."""
    total = np.concatenate([[0], np.cumsum(np.where(good, 1, -3))])
    stop = int((total - np.minimum.accumulate(total)).argmax())
    return range(int(total[: stop + 1].argmin()), stop)


def _trimmed(y: Positions, x: Positions, ink: Floats) -> Positions:
    """Drop what only looks like rows at either end: bands of headings and of column numbers."""
    pitch = round(np.median(np.diff(y)))
    edges = x.astype(int)
    wide = [(left, right) for left, right in pairwise(edges) if right - left > 2 * pitch]
    bands = [ink[round(top) + pitch // 5 : round(bottom) - pitch // 5 + 1] for top, bottom in pairwise(y)]
    ruled = [np.median(cv2.dilate(np.median(band, 0)[None], np.ones((1, 3)))[0, edges]) for band in bands]
    rows = _longest_run(np.array(ruled) > 0.45 * np.median(ruled))

    def is_numbered(band: Floats) -> bool:
        marks = np.maximum(band[len(band) // 4 : -(len(band) // 4) or None].max(0) - 0.15, 0) ** 2
        middles = [
            marks[(a + b - pitch) // 2 : (a + b + pitch) // 2].sum() / (marks[a + 5 : b - 4].sum() + 0.02)
            for a, b in wide
        ]
        return bool(wide) and np.median(middles) > 0.75

    numbered = [row for row in rows[:8] if is_numbered(bands[row])]
    return y[numbered[-1] + 1 if numbered else rows[0] : rows[-1] + 2] if len(rows) else y[:0]


def _reach(view: View, y: Positions) -> tuple[float, float]:
    """From where to where the rows' lines run."""
    lines = view.ruling.level
    strength = lines.bands[:, np.clip(np.rint(y).astype(int)[:, None] + [-1, 0, 1], 0, lines.bands.shape[1] - 1)]
    between = lines.bands[:, np.rint((y[1:] + y[:-1]) / 2).astype(int)]
    ruled = strength.max(2).mean(1) - between.mean(1)
    longest = _longest_run(ruled > 0.2 * np.percentile(ruled, 75))
    return ((longest[0] - 1) * BAND, (longest[-1] + 2) * BAND) if len(longest) else (0, 0)


def _distinct(positions: Positions, clarity: Floats, row: float = 1) -> Positions:
    """Keep the clearest of lines that crowd each other. A faint one may be a stack of written strokes."""
    kept: list[float] = []
    for n in np.argsort(-clarity, kind="stable"):
        if all(abs(positions[n] - other) > row * (0.55 if clarity[n] > 0.4 else 0.75) for other in kept):
            kept.append(positions[n])
    return np.sort(kept)


def _full_rules(view: View, x: Positions) -> Positions:
    """The level lines that cross the whole table."""
    seen = view.seen(False, x)
    return seen.positions[seen.clarity > 0.7]


def _propose(ruling: Ruling, rows: int | None) -> Grid | None:
    view = View(ruling, 0)
    if len(y := _row_lines(view.seen(False))) <= _MIN_ROWS:
        return None
    reach = np.array(_reach(view, y), np.float64)
    if len(y := _row_lines(view.seen(False, reach))) <= _MIN_ROWS:
        return None
    pitch = np.median(np.diff(y))
    seen = view.seen(True, y)
    chosen = (seen.positions > reach[0]) & (seen.positions < reach[1]) & (seen.clarity > _FAINT)
    x = _distinct(seen.positions[chosen], seen.clarity[chosen], pitch)
    if not 3 < len(x) <= MAX_COLUMNS:
        return None
    y = _trimmed(y, x, ruling.straight_ink())[-(rows or MAX_ROWS) - 1 :]
    if len(y) <= (rows or _MIN_ROWS):
        return None
    pitch = (y[-1] - y[0]) / (len(y) - 1)
    rules = (_full_rules(view, x) - y[0]) / pitch
    return Grid((x - x[0]) / pitch, len(y) - 1, rules[(rules < -0.3) | (rules > len(y) - 0.7)])


def _registered(rulings: Sequence[Ruling], template: Template) -> list[Registration]:
    found = []
    for ruling in rulings:
        with suppress(NotThisFormError):
            found.append(register(ruling, [template]))
    return found


def _shared(sheets: list[tuple[Positions, Floats]]) -> Positions:
    """From each sheet's lines and their clarity, the lines that most sheets show, each at its mean place."""
    every = np.concatenate([lines for lines, _ in sheets])
    shown = np.array([((abs(every[:, None] - at) < _SAME_LINE) * clear).max(1, initial=0) for at, clear in sheets])
    agreed = ((shown > _FAINT).mean(0) > 0.6) | (shown.mean(0) > 0.3)
    kept = _distinct(every[agreed], shown.mean(0)[agreed])
    return np.array([every[np.abs(every - line) < _SAME_LINE].mean() for line in kept])


def _consensus(sheets: list[Registration]) -> Grid:
    template = sheets[0].template
    edges, levels = template.edges, level_lines(template)
    columns, rules = [], []
    for sheet in sheets:
        seen = sheet.view.seen(True, np.interp([0, template.rows], levels, sheet.y))
        x = carried(seen.positions, sheet.x, edges)
        beyond = np.maximum(-x, x - edges[-1])
        within = (beyond < 2) & (seen.clarity > np.where(beyond < 0.3, _FAINT, 0.6))
        columns.append((x[within], seen.clarity[within]))
        y = carried(_full_rules(sheet.view, sheet.x), sheet.y, levels)
        y = y[(y < -0.3) | (y > template.rows + 0.3)]
        rules.append((y, np.full(len(y), 0.5, np.float32)))
    # Take out the first sheet's own curl, which its proposal handed on to the others.
    usual = np.mean([(sheet.x - sheet.x[0]) / (sheet.x[-1] - sheet.x[0]) for sheet in sheets], 0) * edges[-1]
    return Grid(carried(_shared(columns), edges, usual), template.rows, _shared(rules))


def learn(rulings: Sequence[Ruling], name: str, rows: int | None = None) -> Template:
    """Each sheet proposes a grid. The one that fits the most sheets is kept, and corrected by all of them."""
    proposals = [grid.template(name) for ruling in rulings if (grid := _propose(ruling, rows))]
    usual = min(multimode(template.rows for template in proposals), default=0)
    tried = (_registered(rulings, template) for template in proposals if template.rows == usual)
    best = max(tried, key=lambda sheets: sum(sheet.fit for sheet in sheets), default=[])
    grid = _consensus(best) if best else None
    if grid is None or len(grid.edges) < 4:
        wanted = f"{rows}" if rows else f"at least {_MIN_ROWS}"
        raise BadInputError(f"No ruled table of {wanted} evenly spaced rows and 3 or more columns is on these scans.")
    return grid.template(name)
