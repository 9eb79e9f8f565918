"""The Muon optimiser, for convolutions.

torch's own takes only matrices and works in bfloat16, which most CPUs have to emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by Newton-Schulz steps."""
    x = matrix.T if (tall := matrix.shape[0] > matrix.shape[1]) else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x.T if tall else x


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float, momentum: float = 0.92) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - group["momentum"])
                ahead = weight.grad.lerp(velocity, group["momentum"])
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(_orthogonalised(ahead.flatten(1)).view(weight.shape), alpha=group["lr"])
