"""An endless mix of synthetic and real cells, distorted and laid out in strips."""

from collections import Counter
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from fonds.models.handwriting.alphabet import words
from fonds.models.handwriting.pen import Font
from fonds.models.handwriting.strip import GAP, Ink, Strip, frames_of, ink_of, lay_out
from fonds.models.handwriting.training.corpus import Corpus, Example
from fonds.models.handwriting.training.distortion import filmed, repenned, warped
from fonds.models.handwriting.training.recipe import Stage
from fonds.models.handwriting.training.splicing import Splicer
from fonds.models.handwriting.training.synthesis import DRAWN, Synthesiser
from fonds.models.handwriting.training.texts import invent, invent_words

Source = Callable[[float], tuple[Ink, str]]  # given the strength of distortion


class Batches:
    def __init__(self, corpus: Corpus, fonts: Sequence[Font], rng: np.random.Generator) -> None:
        self.lines = corpus.lines
        self.rng = rng
        self.synthesiser = Synthesiser(fonts, rng)
        self.cells: Source = self.source_of(corpus.cells)
        self.self_labelled: Source | None = None
        self.spliced: Source | None = None

    def source_of(self, cells: Sequence[Example]) -> Source:
        """A few texts make up most real cells, so the rare ones are drawn more often."""
        repeats = Counter((cell.page, cell.text) for cell in cells)
        common = Counter(cell.text for cell in cells)
        reach = np.cumsum([repeats[cell.page, cell.text] ** -0.4 * common[cell.text] ** -0.12 for cell in cells])

        def draw(strength: float) -> tuple[Ink, str]:
            cell = cells[np.searchsorted(reach, self.rng.random() * reach[-1])]
            ink = ink_of(cell.image)
            if ink.shape[1] > 2 * DRAWN and self.rng.random() < 0.1:
                ink = self.synthesiser.pencil(ink)
            return self._real(ink, cell.text, strength)

        return draw

    def splicing(self, splicer: Splicer) -> Source:
        def draw(strength: float) -> tuple[Ink, str]:
            if not (written := splicer.write(words(invent_words(self.rng)))):
                return self._synthetic(strength)
            ink, text = written
            return self._real(self.synthesiser.framed(ink) if self.rng.random() < 0.5 else ink, text, 0.6 * strength)

        return draw

    def _real(self, ink: Ink, text: str, strength: float) -> tuple[Ink, str]:
        return repenned(warped(ink, strength, len(text), self.rng), self.rng), text

    def _synthetic(self, strength: float) -> tuple[Ink, str]:
        ink, text = self.synthesiser.cell(*invent(self.rng))
        return warped(ink, 0.4 * strength, len(text), self.rng), text

    def _line(self, strength: float) -> tuple[Ink, str]:
        line = self.lines[self.rng.integers(len(self.lines))]
        zoom = self.rng.uniform(0.78, 1)
        ink = cv2.resize(ink_of(line.image), None, fx=1.3 * zoom, fy=zoom)  # clerks wrote wider
        spare = DRAWN - len(ink)
        above = round(spare * self.rng.uniform(0.4, 1))
        ink = np.pad(ink, ((above, spare - above), (0, 0)))
        return self._real(self.synthesiser.framed(ink) if self.rng.random() < 0.7 else ink, line.text, strength)

    def batch(self, frames: int, stage: Stage) -> tuple[Strip, list[str]]:
        """A strip of `frames`, and its cells' texts."""
        sources = [(self._line, stage.lines), (self.cells, stage.cells), (self.self_labelled, stage.self_labelled)]
        inks, texts, used, goal = [], [], GAP, 0.0
        for source, share in [*sources, (self.spliced, stage.spliced), (self._synthetic, 1)]:
            goal = min(frames, goal + share * frames) if source else goal
            while source and used < goal - 20:
                drawn, text = source(stage.distortion)
                ink = filmed(drawn, stage.distortion, self.rng)
                if used + frames_of(ink) + GAP > frames:
                    break
                inks.append(ink)
                texts.append(text)
                used += frames_of(ink) + GAP
        return lay_out(inks, frames), texts
