"""Dense features, on any scale, made fit for a neural network."""

import numpy as np
import torch
from torch import Tensor, nn

FARTHEST = 5.0  # standard deviations


class Context(nn.Module):
    """Squashes each feature's tails, then standardises it: (..., F) -> (..., F)."""

    scale: Tensor
    mean: Tensor
    spread: Tensor

    def __init__(self, sample: np.ndarray) -> None:
        super().__init__()
        sizes = [np.abs(column[column != 0]) for column in sample.T]
        self.width = len(sizes)
        self.register_buffer("scale", torch.tensor([float(np.median(s)) if len(s) else 1.0 for s in sizes]))
        squashed = self.squash(torch.from_numpy(sample))
        spread = squashed.std(0, correction=0)
        self.register_buffer("mean", squashed.mean(0))
        self.register_buffer("spread", torch.where(spread > 1e-6, spread, torch.inf))

    def squash(self, features: Tensor) -> Tensor:
        return features.sign() * (features.abs() / self.scale + 1).log()

    def forward(self, features: Tensor) -> Tensor:
        return ((self.squash(features) - self.mean) / self.spread).clamp(-FARTHEST, FARTHEST)
