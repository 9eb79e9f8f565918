"""Match a template's lines to the lines seen along one direction of a scan."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from fonds.models.forms.ruling import smooth_path
from fonds.models.types import Floats

Positions = NDArray[np.float64]


def _spread(values: Floats, sigma: float) -> Floats:
    """Each value reaches its neighbours, fading with distance."""
    steps = np.arange(-int(3 * sigma), int(3 * sigma) + 1)
    near = np.lib.stride_tricks.sliding_window_view(np.pad(values, steps[-1]), len(steps))
    return (near * np.exp(-0.5 * (steps / sigma) ** 2)).max(1).astype(np.float32)


@dataclass(frozen=True)
class Seen:
    """The lines in a profile. A clarity of 1 is a typical line of this scan, or better."""

    positions: Positions
    clarity: Floats
    marks: Floats  # the clarity at each line's pixel and 0 elsewhere

    @classmethod
    def of(cls, profile: Floats) -> "Seen":
        smooth = cv2.GaussianBlur(profile[None], (3, 1), 0)
        ridge = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, np.ones((1, 9), np.uint8))[0]
        highest = cv2.dilate(ridge[None], np.ones((1, 7), np.uint8))[0]
        peaks = np.flatnonzero((ridge == highest) & (ridge > np.roll(ridge, 1)) & (ridge > 0.006))
        peaks = np.sort(peaks[np.argsort(-ridge[peaks])[:160]])
        typical = np.median(np.sort(ridge[peaks])[-30:]) if len(peaks) else 1
        clarity = np.minimum(ridge[peaks] / (0.6 * typical), 1).astype(np.float32)
        marks = np.zeros_like(profile)
        marks[peaks] = clarity
        return cls(peaks.astype(np.float64), clarity, marks)

    def at(self, positions: Positions, tolerance: float) -> Floats:
        return _spread(self.marks, tolerance).take(np.rint(positions).astype(np.intp), mode="clip")


def placements(
    lines: Positions, weights: Positions, seen: Seen, scales: tuple[float, float]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Every way to lay `lines` over what is seen by stretching and sliding, with its score, best first."""
    clear = seen.positions[seen.clarity > 0.2]
    first, last = (clear[n] for n in np.triu_indices(len(clear), 1))
    found = []
    # Any one line may be lost, so pin the template down by several pairs.
    eighth = len(lines) // 8
    for before, after in {(0, 0), (1, 1), (min(2, eighth), 0), (0, min(2, eighth)), (eighth, 2 * eighth)}:
        scale = (last - first) / (lines[-1 - after] - lines[before])
        possible = (scale > scales[0]) & (scale < scales[1])
        found.append(first[possible, None] + scale[possible, None] * (lines - lines[before]))
    laid = np.concatenate(found)
    everywhere = seen.at(np.arange(len(seen.marks), dtype=np.float64), 2.0) ** 0.7
    # Where lines crowd, as on the edge of a book, any placing hits some.
    chance = cv2.blur(everywhere[None], (61, 1))[0]
    scores = (everywhere - 0.7 * chance).take(np.rint(laid).astype(np.intp), mode="clip") @ weights
    order = np.argsort(-scores)
    return laid[order], scores[order]


def snapped(laid: Positions, seen: Seen, give: float) -> Positions:
    """Let each line move to one nearby, pulling its neighbours along: paper folds and curls."""
    moves = np.arange(-12, 13)
    gains = seen.at(laid[:, None] + moves, 0.9) - 0.0008 * moves**2
    stiffness = (1 / (give * np.maximum(np.diff(laid), 8))).astype(np.float32)
    return np.rint(laid) + moves[smooth_path(gains[:, None].astype(np.float32), stiffness)[:, 0]]


def agreement(lines: Positions, seen: Seen) -> float:
    """From 0 to 1: are the template's lines there, and are the clear lines among them the template's?"""
    among = (seen.positions > lines[0] - 2) & (seen.positions < lines[-1] + 2)
    expected = np.abs(seen.positions[among, None] - lines).min(1) <= 2
    weight = seen.clarity[among] ** 2
    return float(np.minimum(10 * seen.at(lines, 1.2), 1).mean() * (weight @ expected) / (weight.sum() + 1e-6))
