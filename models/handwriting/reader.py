"""The trained reader: cell images in, readings out."""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np
from numba import njit

from fonds.models import device
from fonds.models.handwriting import priors
from fonds.models.handwriting.alphabet import FIRST_MARK, SPACE
from fonds.models.handwriting.frames import Frames, condensed
from fonds.models.handwriting.names import read_name
from fonds.models.handwriting.reading import Reading
from fonds.models.handwriting.strip import GAP, Ink, Strip, frames_of, ink_of, lay_out, tightened
from fonds.models.handwriting.values import read_values
from fonds.models.runtime import session_of
from fonds.models.types import Grey

_STRIP = 256  # frames in one call of the network: its layers then stay in the processor's cache
_GPU_STRIP = 16_384
_UNSURE = 0.45  # the clarity, as a share of the letters, under which a cell gets more looks
_OPEN = 0.1  # the share of unlisted texts from which a column's cells may get them
_LOOKS = ((1.08, -1.0), (0.93, 1.0))  # a zoom and a shift in pixels, both up and down


@njit(cache=True)
def clarity(frames: Frames) -> tuple[float, float]:
    """The number of letters that the network is sure of less those that it is not, and the number that it sees."""
    sure, letters = 0.0, 0.0
    for frame in frames[:, SPACE + 1 : FIRST_MARK]:
        sure = sure + frame.max()
        letters = letters + frame.sum()
    return 2 * sure - letters, letters


def _chances(scores: Frames) -> Frames:
    chances = np.exp(scores / np.float32(priors.TEMPERATURE))
    return chances / chances.sum(1, keepdims=True)


def _is_unsure(frames: Frames) -> bool:
    sure, letters = clarity(frames)
    return letters > 3 and sure < _UNSURE * letters


def _restretched(cell: Grey, zoom: float, shift: float) -> Grey:
    warp = np.array([[1, 0, 0], [0, zoom, shift + (1 - zoom) * 0.62 * len(cell)]])
    return cv2.warpAffine(cell, warp, cell.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


class Reader:
    def __init__(self, model: bytes) -> None:
        self._network: Callable[[Strip], Frames]
        if gpu := device.chosen():
            from fonds.models.handwriting.network import Network

            self._network = Network.from_onnx(model).to(gpu).read
            self._strip = _GPU_STRIP
        else:
            session, self._strip = session_of(model, threads=1), _STRIP
            self._network = lambda strip: session.run(None, {"ink": strip.ink, "inside": strip.inside})[0]

    def _run(self, inks: list[Ink]) -> list[Frames]:
        scores = self._network(strip := lay_out(inks))
        return [scores[span] for span in strip.spans]

    def _scores(self, cells: Iterable[Grey]) -> list[Frames]:
        found: list[Frames] = []
        waiting: list[Ink] = []
        used = GAP
        for ink in map(ink_of, cells):
            if waiting and used + frames_of(ink) + GAP > self._strip:
                found += self._run(waiting)
                waiting, used = [], GAP
            waiting.append(ink)
            used += frames_of(ink) + GAP
        return found + self._run(waiting) if waiting else found

    def frames(self, cells: Sequence[Grey], holds: str) -> list[Frames]:
        """Each cell's character probabilities. The images are `strip.HEIGHT` pixels high.

        Where no list will settle them, words that the network is unsure of are looked at twice more, taller and
        shorter, and the looks are averaged. Only names are read with all their bare paper.
        """
        cells = cells if holds == "name" else [tightened(cell) for cell in cells]
        scores = self._scores(cells)
        chances = [_chances(cell) for cell in scores]
        unsure = [n for n, cell in enumerate(chances) if priors.openness(holds) >= _OPEN and _is_unsure(cell)]
        looks = [self._scores(_restretched(cells[n], *look) for n in unsure) for look in _LOOKS]
        for n, *others in zip(unsure, *looks, strict=True):
            chances[n] = _chances(np.mean([scores[n], *others], 0))
        return [condensed(cell) for cell in chances]


def read_column(column: Sequence[Frames], holds: str) -> list[Reading]:
    return [read_name(frames) for frames in column] if holds == "name" else read_values(column, holds)
