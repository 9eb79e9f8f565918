"""Bring the first box's probability into line with how often such a box is right.

A softmax is too sure where one title recurs in several boxes, and too modest elsewhere.
"""

import numpy as np

from fonds.models.boxes.question import Values

Shifts = dict[str, float]  # to add to the log odds, by the probability at which each holds
_KNOTS = {"5%": -3.0, "27%": -1.0, "88%": 2.0}
_LEEWAY = 0.5


def _log_odds(probability: Values) -> Values:
    return np.log(probability + 1e-4) - np.log(1 - probability + 1e-4)


def fitted_shifts(claimed: Values, right: Values, worths: Values) -> Shifts:
    from scipy.optimize import minimize

    odds = _log_odds(claimed)
    basis = np.array([np.interp(odds, [*_KNOTS.values()], each) for each in np.eye(len(_KNOTS))])

    def loss(shifts: Values) -> float:
        return float(
            worths @ np.logaddexp(0, (1 - 2 * right) * (odds + shifts @ basis)) + shifts @ shifts / 2 / _LEEWAY**2
        )

    return dict(zip(_KNOTS, np.round(minimize(loss, np.zeros(len(_KNOTS))).x, 3).tolist(), strict=True))


def calibrated(scores: Values, counts: Values | int, shifts: Shifts) -> Values:
    """A softmax, sharpened or flattened until its first is as `shifts` has it. Each box stands for `counts`."""
    behind, sharpness = scores - scores.max(), 1.0
    total = (counts * np.exp(behind)).sum()
    odds = _log_odds(1 / total)
    wanted = np.logaddexp(0, -odds - np.interp(odds, [*_KNOTS.values()], [shifts.get(name, 0) for name in _KNOTS]))
    for _ in range(3 * any(shifts.values())):  # Newton's method, on the log of the total
        total = (raised := counts * np.exp(sharpness * behind)).sum()
        slope = min((raised * behind).sum() / total, -1e-6)
        sharpness = min(1.6, max(0.5, sharpness - (np.log(total) - wanted) / slope))
    raised = np.exp(sharpness * behind)
    return raised / (counts * raised).sum()
