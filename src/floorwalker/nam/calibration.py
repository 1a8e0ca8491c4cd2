"""A last correction of each tower, so that its probabilities add up at every level of popularity.

Stochastic steps leave a tower's mean a few percent off, most of all where outcomes are rare.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy

PRIOR = 5.0  # holds the correction near 0 where there is little to fit it on


class Correction(nn.Module):
    """What is added to a tower's logits: a parabola in the standardised popularity. It is 0 until it is fitted."""

    weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(3))

    def forward(self, popularity: Tensor) -> Tensor:
        return _parabola(self.weights, popularity)

    def fit(self, logits: Tensor, popularity: Tensor, examined: Tensor | float, outcomes: Tensor) -> None:
        """By maximum likelihood, where an outcome's chance is `examined` times the corrected sigmoid. All are (n,)."""
        weights = torch.zeros_like(self.weights, dtype=torch.float64, requires_grad=True)
        optimizer = torch.optim.LBFGS([weights], line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            chances = examined * (logits + _parabola(weights, popularity.double())).sigmoid()
            total = binary_cross_entropy(chances, outcomes.double(), reduction="sum") + PRIOR * weights.square().sum()
            total.backward()
            return total

        optimizer.step(loss)
        self.weights.copy_(weights.detach())


def _parabola(weights: Tensor, x: Tensor) -> Tensor:
    return weights[0] + x * (weights[1] + x * weights[2])
