"""How training changes as it goes. Each knot is a share of the steps, and values between knots are interpolated."""

from dataclasses import dataclass

import numpy as np

STEPS = 16_000
FRAMES = 2048  # in a step: about 70 cells
SELF_TRAINING_FROM = 0.5
_WARM_UP = 60  # steps
_KNOTS = (0, 0.09, 0.22, 0.25, 0.45, 1)
_RATE = (1, 1, 0.86, 0.75, 0.36, 0.01)
# The network is small, so late in training it gains more from cleaner and more real examples than from harder ones.
_DISTORTION = (1, 1, 1, 0.8, 0.75, 0.6)
_CELLS = (0.2, 0.2, 0.2, 0.27, 0.27, 0.27)
_LINES = (0.28, 0.28, 0.28, 0.24, 0.22, 0.16)
_SELF_LABELLED = 0.1


@dataclass(frozen=True)
class Stage:
    rate: float  # of each optimiser's full learning rate
    distortion: float
    # Shares of the strip. Synthetic cells fill the rest.
    cells: float
    lines: float
    self_labelled: float


def stage_at(step: int, steps: int) -> Stage:
    rate, *rest = (float(np.interp(step / steps, _KNOTS, values)) for values in (_RATE, _DISTORTION, _CELLS, _LINES))
    distortion, cells, lines = rest
    return Stage(min(rate, step / _WARM_UP), distortion, cells, lines, _SELF_LABELLED)
