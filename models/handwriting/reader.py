"""The trained reader: cell images in, readings out."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from fonds.models.handwriting import priors
from fonds.models.handwriting.alphabet import FIRST_MARK, SPACE
from fonds.models.handwriting.frames import Frames, condensed
from fonds.models.handwriting.names import read_name
from fonds.models.handwriting.reading import Reading
from fonds.models.handwriting.strip import GAP, Grey, Ink, frames_of, ink_of, lay_out
from fonds.models.handwriting.values import read_values
from fonds.models.runtime import session_of

_STRIP = 256  # frames in one call of the network: its layers then stay in the processor's cache
_UNSURE = 0.45  # the clarity, as a share of the letters, under which a cell gets more looks
_LOOKS = ((1.08, -1.0), (0.93, 1.0))  # a zoom and a shift in pixels, both up and down


def clarity(frames: Frames) -> tuple[float, float]:
    """The number of letters that the network is sure of less those that it is not, and the number that it sees."""
    letters = frames[:, SPACE + 1 : FIRST_MARK]
    return float((2 * letters.max(1) - letters.sum(1)).sum()), float(letters.sum())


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
        self._session = session_of(model, threads=1)

    def _run(self, inks: list[Ink]) -> list[Frames]:
        strip = lay_out(inks, _STRIP)
        (scores,) = self._session.run(None, {"ink": strip.ink, "inside": strip.inside})
        return [scores[span] for span in strip.spans]

    def _scores(self, cells: Iterable[Grey]) -> list[Frames]:
        found: list[Frames] = []
        waiting: list[Ink] = []
        used = GAP
        for ink in map(ink_of, cells):
            if waiting and used + frames_of(ink) + GAP > _STRIP:
                found += self._run(waiting)
                waiting, used = [], GAP
            waiting.append(ink)
            used += frames_of(ink) + GAP
        return found + self._run(waiting) if waiting else found

    def frames(self, cells: Sequence[Grey]) -> list[Frames]:
        """Each cell's character probabilities. The images are `strip.HEIGHT` pixels high.

        Words that the network is unsure of are looked at twice more, taller and shorter, and the looks are averaged.
        """
        scores = self._scores(cells)
        chances = [_chances(cell) for cell in scores]
        unsure = [n for n, cell in enumerate(chances) if _is_unsure(cell)]
        looks = [self._scores(_restretched(cells[n], *look) for n in unsure) for look in _LOOKS]
        for n, *others in zip(unsure, *looks, strict=True):
            chances[n] = _chances(np.mean([scores[n], *others], 0))
        return [condensed(cell) for cell in chances]


def read_column(column: Sequence[Frames], holds: str) -> list[Reading]:
    return [read_name(frames) for frames in column] if holds == "name" else read_values(column, holds)
