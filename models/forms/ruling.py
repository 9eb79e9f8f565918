"""Find the ruled lines on a scan of any form, and the warp that makes them straight."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from fonds.models.types import Floats, Grey

PREVIEW = 1800  # pixels along the longer side
MAX_SKEW = 8.0  # degrees
BAND = 30  # lines are followed in steps of this many preview pixels
_WINDOWS, _REACH = 10, 14  # stretches of a band that may shift apart, and by how many pixels


@dataclass(frozen=True)
class Lines:
    """The lines that run one way, after straightening."""

    bands: Floats  # band x position: how clearly a line crosses each band there
    shifts: Floats  # band x window: where the scan has what is shown at a straightened position

    def profile(self, stretch: Sequence[float] = ()) -> Floats:
        """Evidence for a line at each position, from a stretch along the lines or else from all of them."""
        centres = (np.arange(len(self.bands)) + 0.5) * BAND
        chosen = self.bands[(centres > min(stretch, default=np.inf)) & (centres < max(stretch, default=0))]
        if not len(chosen):
            return np.sqrt(self.bands).mean(0) ** 2
        # Writing and print are dark here and there; a line is dark nearly all the way.
        mostly = np.sort(cv2.dilate(chosen, np.ones((1, 3), np.uint8)), axis=0)[len(chosen) * 3 // 10]
        return np.sqrt(chosen).mean(0) * np.sqrt(mostly)

    def shift(self, along: Floats, across: Floats) -> Floats:
        window = across * (_WINDOWS / self.bands.shape[1]) - 0.5
        return cv2.remap(self.shifts, window, along / BAND - 0.5, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@dataclass(frozen=True)
class Ruling:
    upright: Lines  # lines that run down the scan
    level: Lines  # lines that run across it
    to_scan: NDArray[np.float64]  # 2 x 3, from the deskewed preview to the scan
    negative: bool
    ink: Floats  # the deskewed preview

    def _bent(self, across: ArrayLike, down: ArrayLike) -> Floats:
        x, y = (np.ascontiguousarray(v, np.float32) for v in np.broadcast_arrays(across, down))
        return np.stack([x + self.upright.shift(y, x), y + self.level.shift(x, y)], -1)

    def locate(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Where points of the straightened preview lie on the scan. The last axis is x, y."""
        return cv2.transform(self._bent(x, y), self.to_scan)

    def straight_ink(self) -> Floats:
        y, x = np.mgrid[: self.ink.shape[0], : self.ink.shape[1]]
        return cv2.remap(self.ink, self._bent(x, y), None, cv2.INTER_LINEAR)


def _is_negative(preview: Grey) -> bool:
    """Thin strokes are darker than their surroundings on a positive."""
    small = preview[::2, ::2]
    detail = np.clip(small.astype(np.float32) - cv2.medianBlur(small, 5), -60, 60)
    return bool((detail * np.abs(detail)).mean() > 0)


def _ink(preview: Grey) -> Floats:
    paper = cv2.morphologyEx(preview, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8)).astype(np.float32)
    bright = float(np.percentile(paper[::8, ::8], 90))
    return (paper - preview) / np.maximum(paper, 0.5 * bright + 1)


def _skew(ink: Floats) -> float:
    """The angle at which the ink piles up most sharply, across and down."""
    small = cv2.resize(ink, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    y, x = np.nonzero(small > np.percentile(small[::3, ::3], 88))
    chosen = np.random.default_rng(0).integers(len(x), size=15000) if len(x) else x
    x = x[chosen].astype(np.float32)
    y = y[chosen].astype(np.float32)

    def sharpness(degrees: float) -> float:
        slope = np.float32(np.tan(np.radians(degrees)))
        piles = (np.bincount((v + PREVIEW).astype(np.intp), minlength=2) for v in (y - slope * x, x + slope * y))
        return sum(float(((pile[2:] - pile[:-2]) ** 2).sum()) for pile in piles)

    rough = max(np.arange(-MAX_SKEW, MAX_SKEW, 0.25), key=sharpness)
    return float(max(rough + np.arange(-0.2, 0.21, 0.05), key=sharpness))


def smooth_path(gains: Floats, stiffness: Floats) -> NDArray[np.intp]:
    """For gains of step x track x state, each track's best states when a jump of n costs stiffness[step] * n^2."""
    states = np.arange(gains.shape[2], dtype=np.float32)
    jumps = (states[:, None] - states) ** 2
    total, origins = gains[0], []
    for gain, cost in zip(gains[1:], stiffness, strict=True):
        options = total[:, None, :] - cost * jumps
        origins.append(options.argmax(2))
        total = options.max(2) + gain
    path = [total.argmax(1)]
    for origin in reversed(origins):
        path.append(origin[np.arange(len(origin)), path[-1]])
    return np.array(path[::-1])


def _follow(ink: Floats) -> Lines:
    """Trace the lines that run down `ink`, letting each stretch of each band slide sideways."""
    count, width = len(ink) // BAND, ink.shape[1]
    pieces = ink[: count * BAND].reshape(count * 5, BAND // 5, width).mean(1)
    pieces = cv2.morphologyEx(pieces, cv2.MORPH_TOPHAT, np.ones((1, 7), np.uint8))
    # A line runs through every piece of a band, and a letter through two or three.
    throughout = cv2.dilate(pieces, np.ones((1, 3), np.uint8)).reshape(count, 5, width).min(1)
    bands = np.sqrt(pieces.reshape(count, 5, width).mean(1) * throughout)
    bands = np.minimum(bands / (np.percentile(bands[:, ::3], 97) + 1e-4), 1).astype(np.float32)
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(count, dtype=np.float32))
    windows = np.exp(-(((x[0, :, None] * _WINDOWS / width - 0.5 - np.arange(_WINDOWS)) / 0.9) ** 2)).astype(np.float32)
    padded = np.pad(bands, ((0, 0), (_REACH, _REACH)))
    straight = bands[count * 2 // 5 : count * 3 // 5 + 1]
    for _ in range(2):
        usual = np.sqrt(straight).mean(0) ** 2
        weights = windows * (usual - usual.mean())[:, None]
        gains = np.stack([padded[:, n : n + width] @ weights for n in range(2 * _REACH + 1)], -1)
        gains /= gains.max() + 1e-6
        gains -= 1e-4 * np.abs(np.arange(-_REACH, _REACH + 1))
        path = smooth_path(gains, np.full(count - 1, 0.05, np.float32))
        shifts = cv2.medianBlur((path - _REACH).astype(np.float32), 3)
        shifts = cv2.GaussianBlur(shifts, (1, 5), 0, borderType=cv2.BORDER_REPLICATE)
        straight = cv2.remap(bands, x + cv2.resize(shifts, (width, count)), y, cv2.INTER_LINEAR)
    return Lines(straight, shifts)


def find_ruling(scan: Grey) -> Ruling:
    scale = PREVIEW / max(scan.shape)
    size = np.maximum(np.rint(np.array(scan.shape[::-1]) * scale), 4 * BAND).astype(int)
    preview = scan
    while max(preview.shape) > 2 * PREVIEW and min(preview.shape) > 1:  # OpenCV averages quickly only by halves
        preview = cv2.resize(preview, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    preview = cv2.resize(preview, size.tolist(), interpolation=cv2.INTER_LINEAR)
    negative = _is_negative(preview)
    ink = _ink(255 - preview if negative else preview)
    turn = cv2.getRotationMatrix2D((size / 2).tolist(), _skew(ink), 1)
    room = np.ceil(np.abs(turn[:, :2]) @ size)  # so that no corner is turned out of view
    turn[:, 2] += (room - size) / 2
    ink = cv2.warpAffine(ink, turn, room.astype(int).tolist())
    stretch = np.array(scan.shape[::-1]) / size
    to_scan = cv2.invertAffineTransform(turn) * stretch[:, None]
    to_scan[:, 2] += (stretch - 1) / 2
    return Ruling(_follow(ink), _follow(cv2.transpose(ink)), to_scan, negative, ink)
