"""The reader's training loop. It needs torch and no Dask, and uses a GPU if there is one."""

import logging
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from fonds.models.handwriting.alphabet import best_path, encode, squeezed
from fonds.models.handwriting.frames import Frames
from fonds.models.handwriting.network import Network
from fonds.models.handwriting.reader import Reader
from fonds.models.handwriting.strip import Strip, ink_of, lay_out, to_height
from fonds.models.handwriting.training import recipe
from fonds.models.handwriting.training.batches import Batches
from fonds.models.handwriting.training.corpus import Corpus, Example
from fonds.models.handwriting.training.export import export
from fonds.models.handwriting.training.fonts import load_fonts
from fonds.models.handwriting.training.muon import Muon
from fonds.models.handwriting.training.self_labels import self_labelled
from fonds.models.handwriting.training.splicing import Splicer
from fonds.models.types import Grey

log = logging.getLogger(__name__)
_SAVE_EVERY = 250


def reading_loss(scores: Tensor, strip: Strip, texts: list[str]) -> Tensor:
    lengths = [span.stop - span.start for span in strip.spans]
    letters = [len(text) for text in texts]
    frames = torch.tensor([span.start for span in strip.spans]) + torch.arange(max(lengths))[:, None]
    cells = scores[frames.clamp(max=len(scores) - 1)]
    targets = torch.from_numpy(encode("".join(texts))).long()
    losses = torch.nn.CTCLoss(reduction="none", zero_infinity=True)(cells, targets, lengths, letters)
    # A letter of a short cell counts for more than one of a long line: it is all that the cell says.
    return (losses * (torch.tensor(letters, device=scores.device) + 2.0) ** -0.3).sum() / 300


def _seen(network: Network, image: Grey) -> Frames:
    strip = lay_out([ink_of(to_height(image))])
    scores = network.eval().read(strip)[strip.spans[0]]
    network.train()
    return scores


def character_errors(network: Network, cells: Sequence[Example]) -> float:
    """The share of letters and digits that the bare network gets wrong."""
    wrong = sum(Levenshtein.distance(squeezed(best_path(_seen(network, c.image))), squeezed(c.text)) for c in cells)
    return wrong / max(1, sum(len(squeezed(cell.text)) for cell in cells))


class Trainer:
    def __init__(self, data: Path, checkpoint: Path, steps: int) -> None:
        torch.manual_seed(0)
        self.checkpoint = checkpoint
        self.steps = steps
        self.done = 0
        self.corpus = Corpus.load(data)
        self.network = Network().to("cuda" if torch.cuda.is_available() else "cpu", memory_format=torch.channels_last)  # type: ignore[call-overload]
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, weight in self.network.named_parameters():
            (matrices if weight.ndim == 4 and weight.shape[1] > 1 and "classes" not in name else others).append(weight)
        self.optimisers = [Muon(matrices, 0.025, 0.02), torch.optim.AdamW(others, 3e-3, (0.9, 0.98), weight_decay=0.01)]
        if checkpoint.exists():
            saved = torch.load(checkpoint, map_location="cpu")
            self.done = saved["step"]
            for part, state in zip([self.network, *self.optimisers], saved["states"], strict=True):
                part.load_state_dict(state)
        self.batches = Batches(self.corpus, load_fonts(data / "fonts"), np.random.default_rng(self.done))

    def _batch(self, step: int) -> tuple[Strip, list[str]]:
        return self.batches.batch(recipe.FRAMES, recipe.stage_at(step, self.steps))

    def _learn(self, strip: Strip, texts: list[str]) -> float:
        self.done += 1
        self.network.zero_grad()
        (loss := reading_loss(self.network.scores(strip), strip, texts)).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * recipe.stage_at(self.done, self.steps).rate
            optimiser.step()
        return loss.item()

    def _save(self, loss: float) -> None:
        states = [part.state_dict() for part in (self.network, *self.optimisers)]
        torch.save({"step": self.done, "states": states}, unfinished := self.checkpoint.with_suffix(".partial"))
        os.replace(unfinished, self.checkpoint)
        errors = 100 * character_errors(self.network, self.corpus.held_out)
        log.info("Step %d of %d: loss %.3f, held-out character errors %.1f%%", self.done, self.steps, loss, errors)

    def _run_to(self, last: int) -> None:
        with ThreadPoolExecutor(1) as drawing:  # the next batch is drawn while this one is learned
            coming, losses = drawing.submit(self._batch, self.done + 1), []
            while self.done < last:
                batch = coming.result()
                coming = drawing.submit(self._batch, self.done + 2)
                losses.append(self._learn(*batch))
                if self.done % _SAVE_EVERY == 0 or self.done == last:
                    self._save(float(np.mean(losses[-_SAVE_EVERY:])))

    def exported(self) -> bytes:
        return export(self.network, [self._batch(self.steps)[0] for _ in range(4)])

    def _teach_itself(self, unlabelled: Iterable[tuple[str, Grey]]) -> None:
        if cells := list(self_labelled(unlabelled, Reader(self.exported()))):
            log.info("Self-labelled %d cells of %d sheets", len(cells), len({cell.page for cell in cells}))
            self.batches.self_labelled = self.batches.source_of(cells)
        splicer = Splicer(self.corpus.cells + cells, partial(_seen, self.network), self.batches.rng)
        if splicer.hands:
            log.info("Splicing the letters of %d hands", len(splicer.hands))
            self.batches.spliced = self.batches.splicing(splicer)

    def run(self, unlabelled: Iterable[tuple[str, Grey]]) -> bytes:
        """Train to the last step, and return the reader's ONNX model."""
        self._run_to(round(recipe.SELF_TAUGHT_FROM * self.steps))
        if self.done < self.steps:
            self._teach_itself(unlabelled)
        self._run_to(self.steps)
        return self.exported()
