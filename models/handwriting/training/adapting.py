"""Adapt a trained reader to corrected cells, without letting it forget the hands that nobody corrected."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

from fonds.models.handwriting.alphabet import best_path, squeezed
from fonds.models.handwriting.network import Network
from fonds.models.handwriting.reader import Reader
from fonds.models.handwriting.strip import Ink, ink_of, lay_out, to_height
from fonds.models.handwriting.training.corpus import Example
from fonds.models.handwriting.training.distortion import filmed, repenned, warped
from fonds.models.handwriting.training.export import export
from fonds.models.handwriting.training.trainer import reading_loss
from fonds.models.types import Grey

STEPS = 200
_CELLS = 16  # of each kind, in a step
_RATE, _DISTORTION, _HOLD = 4e-4, 0.5, 0.5


def misread(model: bytes, cells: Sequence[Example]) -> float:
    """The share of letters and digits that an exported reader gets wrong, before any word list helps it."""
    frames = Reader(model).frames([to_height(cell.image) for cell in cells], "name")
    pairs = [(squeezed(best_path(seen)), squeezed(cell.text)) for seen, cell in zip(frames, cells, strict=True)]
    return sum(Levenshtein.distance(*pair) for pair in pairs) / max(1, sum(len(text) for _, text in pairs))


def adapted(model: bytes, corrected: Sequence[Example], others: Sequence[Grey], steps: int = STEPS) -> bytes:
    """On `others`, which have no texts, the reader is held to what it said before."""
    torch.manual_seed(0)
    torch.set_num_threads(1)  # steps this small gain nothing from more, and crawl if a core is busy
    network = Network.from_onnx(model)
    rng = np.random.default_rng(0)
    before = deepcopy(network)
    optimiser = torch.optim.Adam(network.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=max(steps, 20), pct_start=0.1)

    def distorted(cell: Example) -> Ink:
        return filmed(repenned(warped(ink_of(cell.image), _DISTORTION, len(cell.text), rng), rng), _DISTORTION, rng)

    def unjudged() -> list[Ink]:
        return [ink_of(to_height(others[n])) for n in rng.integers(len(others), size=_CELLS)]

    for _ in range(steps):
        cells = [corrected[n] for n in rng.integers(len(corrected), size=_CELLS)]
        taught = lay_out([*map(distorted, cells)])
        held = lay_out(unjudged())
        drift = torch.nn.functional.kl_div(
            network.scores(held), torch.from_numpy(before.read(held)), reduction="batchmean", log_target=True
        )
        optimiser.zero_grad()
        (reading_loss(network.scores(taught), taught, [cell.text for cell in cells]) + _HOLD * drift).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
    return export(network, [lay_out(unjudged() + unjudged()) for _ in range(8)])
