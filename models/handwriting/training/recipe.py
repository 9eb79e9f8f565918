"""How training changes as it goes. Each knot is a share of the steps, and values between knots are interpolated."""

from dataclasses import dataclass

import numpy as np

STEPS = 24_000
FRAMES = 2048  # in a step: about 70 cells
SELF_TAUGHT_FROM = 0.5  # from here on the network labels and splices cells for itself
_WARM_UP = 60  # steps
_KNOTS = (0, 0.09, 0.25, 0.65, 1)
_RATE = (1, 1, 0.75, 0.36, 0.005)
# The network is small, so late in training it gains more from cleaner and more real examples than from harder ones.
_DISTORTION = (1, 1, 0.8, 0.8, 0.6)
_CELLS = (0.2, 0.2, 0.27, 0.22, 0.24)
_LINES = (0.28, 0.28, 0.24, 0.22, 0.17)
_SELF_LABELLED, _SPLICED = 0.09, 0.18


@dataclass(frozen=True)
class Stage:
    rate: float  # of each optimiser's full learning rate
    distortion: float
    # Shares of the strip. Synthetic cells fill the rest.
    cells: float
    lines: float
    self_labelled: float
    spliced: float


def stage_at(step: int, steps: int) -> Stage:
    rate, *rest = (float(np.interp(step / steps, _KNOTS, values)) for values in (_RATE, _DISTORTION, _CELLS, _LINES))
    distortion, cells, lines = rest
    return Stage(min(rate, step / _WARM_UP), distortion, cells, lines, _SELF_LABELLED, _SPLICED)
