"""The trained reader: cell images in, readings out."""

from collections.abc import Sequence

import numpy as np

from fonds.models.handwriting import priors
from fonds.models.handwriting.frames import Frames, condensed
from fonds.models.handwriting.names import read_name
from fonds.models.handwriting.reading import Reading
from fonds.models.handwriting.strip import GAP, Grey, Ink, frames_of, ink_of, lay_out
from fonds.models.handwriting.values import read_values
from fonds.models.runtime import session_of

_STRIP = 256  # frames in one call of the network: its layers then stay in the processor's cache


class Reader:
    def __init__(self, model: bytes) -> None:
        self._session = session_of(model, threads=1)

    def _run(self, inks: list[Ink]) -> list[Frames]:
        strip = lay_out(inks, _STRIP)
        (scores,) = self._session.run(None, {"ink": strip.ink, "inside": strip.inside})
        chances = np.exp(scores / np.float32(priors.TEMPERATURE))
        chances /= chances.sum(1, keepdims=True)
        return condensed(chances, strip.spans)

    def frames(self, cells: Sequence[Grey]) -> list[Frames]:
        """Each cell's character probabilities. The images are `strip.HEIGHT` pixels high."""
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


def read_column(column: Sequence[Frames], holds: str) -> list[Reading]:
    return [read_name(frames) for frames in column] if holds == "name" else read_values(column, holds)
