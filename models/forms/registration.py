"""Register a scan to a form's template, or say why it is not that form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fonds.models.forms.matching import Positions, Seen, agreement, placements, snapped
from fonds.models.forms.ruling import Lines, Ruling
from fonds.models.forms.template import Template
from fonds.models.types import Floats

_MIN_COLUMNS, _MIN_ROWS = 0.72, 0.55  # the least agreement of a sheet with its form
_MIN_LEAD = 0.02  # of the best placing of the rows over one that is a row off
_ASPECT = 1.15  # how far a scan may be stretched one way


class NotThisFormError(Exception):
    """The scan is readable, but cutting it with these templates would give wrong cells."""


@dataclass(frozen=True)
class View:
    """A ruling, seen after a number of quarter turns anticlockwise."""

    ruling: Ruling
    turns: int

    def _axis(self, upright: bool) -> tuple[Lines, bool]:
        """The lines that are upright (or level) in this view, and whether their order is reversed."""
        lines = self.ruling.upright if upright == (self.turns % 2 == 0) else self.ruling.level
        return lines, self.turns in ((2, 3) if upright else (1, 2))

    def _unturned(self, positions: Positions, upright: bool) -> Positions:
        lines, reverse = self._axis(upright)
        return lines.bands.shape[1] - 1 - positions if reverse else positions

    def seen(self, upright: bool, stretch: Positions | None = None) -> Seen:
        """The upright or level lines, as seen between the first and last of the lines that cross them."""
        lines, reverse = self._axis(upright)
        profile = lines.profile(() if stretch is None else self._unturned(stretch, not upright).tolist())
        return Seen.of(np.ascontiguousarray(profile[::-1] if reverse else profile))

    def locate(self, x: Positions, y: Positions) -> Floats:
        across = self._unturned(x, True)[None, :]
        down = self._unturned(y, False)[:, None]
        return self.ruling.locate(*((down, across) if self.turns % 2 else (across, down)))


def carried(values: Positions, known: Positions, images: Positions) -> Positions:
    """Interpolate, and go on past both ends at the overall slope."""
    slope = (images[-1] - images[0]) / (known[-1] - known[0])
    return np.interp(values, known, images) + slope * (values - np.clip(values, known[0], known[-1]))


def level_lines(template: Template) -> Positions:
    return np.unique([*range(template.rows + 1), *template.rules]).astype(np.float64)


@dataclass(frozen=True)
class Registration:
    template: Template
    view: View
    x: Positions  # of the template's column edges, in the view
    y: Positions  # of its level lines
    fit: float

    def locate(self, x: Positions, y: Positions) -> Floats:
        """Where the template's points lie on the scan: an array of len(y) x len(x) x 2."""
        return self.view.locate(carried(x, self.template.edges, self.x), carried(y, level_lines(self.template), self.y))


def _columns(template: Template, seen: Seen) -> tuple[float, Positions]:
    edges = template.edges
    widest = len(seen.marks) / edges[-1]
    laid, _ = placements(edges, np.ones(len(edges)), seen, (0.3 * widest, 1.05 * widest))
    _, distinct = np.unique(np.rint(laid[:40, [0, -1]] / 12), axis=0, return_index=True)
    options = [snapped(laid[n], seen, give=1.5) for n in np.sort(distinct)[:4]]
    return max(((agreement(x, seen), x) for x in options), key=lambda option: option[0], default=(0.0, edges))


def _rows(template: Template, seen: Seen, scale: float) -> tuple[float, Positions]:
    lines = level_lines(template)
    is_row = np.isin(lines, np.arange(template.rows + 1))
    # Rows are evenly spaced, so only the first, the last and the other rules tell one from the next.
    telling = ~is_row | (lines == 0) | (lines == template.rows)
    laid, scores = placements(
        lines, 0.6 * is_row / is_row.sum() + 0.4 * telling / telling.sum(), seen, (scale / _ASPECT, scale * _ASPECT)
    )
    if not len(laid):
        raise NotThisFormError(f"it has the columns of {template.name}, but not its rows")
    y = snapped(laid[0], seen, give=0.8)
    fit = agreement(y[is_row], seen)
    if fit < _MIN_ROWS:
        raise NotThisFormError(f"it has the columns of {template.name}, but not its {template.rows} rows")
    slipped = np.abs(laid - laid[0])[:, is_row].max(1) > 0.6 * scale
    if scores[0] - scores[slipped].max(initial=0) < _MIN_LEAD:
        raise NotThisFormError(f"it looks like {template.name}, but which line is the first row cannot be told")
    return fit, y


def register(ruling: Ruling, templates: Sequence[Template]) -> Registration:
    """Find which of `templates` the scan is, which way up, and where its lines lie."""
    options = []
    for view in (View(ruling, turns) for turns in range(4)):
        seen = view.seen(upright=True)
        options += [(*_columns(template, seen), view, template) for template in templates]
        if max(option[0] for option in options) > 0.88:
            break
    found, refusals = [], []
    for first_fit, rough, view, template in sorted(options, key=lambda option: -option[0])[:3]:
        if first_fit < 0.5:
            break
        try:
            rows_fit, y = _rows(template, view.seen(False, rough), (rough[-1] - rough[0]) / template.edges[-1])
        except NotThisFormError as refusal:
            refusals += [refusal] * (first_fit >= _MIN_COLUMNS)
            continue
        body = np.interp([0, template.rows], level_lines(template), y)
        # Faint lines show best over the whole sheet; crowded ones over the rows alone.
        fit, x = max(_columns(template, view.seen(True, body)), (first_fit, rough), key=lambda option: option[0])
        if fit >= _MIN_COLUMNS:
            found.append(Registration(template, view, x, y, fit * rows_fit))
    if found:
        return max(found, key=lambda registration: registration.fit)
    wanted = templates[0].name if len(templates) == 1 else "any known form"
    raise refusals[0] if refusals else NotThisFormError(f"its ruled lines are not those of {wanted}")
