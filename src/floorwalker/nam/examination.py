"""Position bias: a product is clicked if its position is examined and it then attracts."""

import numpy as np
import torch
from torch import Tensor, nn

from floorwalker.nam.survey import LAST_POSITION

PACE = 10.0  # so few weights can learn faster than the towers, which would otherwise explain the bias away


class Examination(nn.Module):
    """The chance that each position is examined: 1 at the top, then a power law for each doubling."""

    doublings: Tensor
    shares: Tensor

    def __init__(self, sample: np.ndarray) -> None:
        super().__init__()
        depth = torch.arange(1, LAST_POSITION + 1).log2()
        self.register_buffer("doublings", (depth[:, None] - torch.arange(int(depth[-1]))).clamp(0, 1))
        self.decays = nn.Parameter(torch.zeros(int(depth[-1])))
        known = sample[sample > 0].clip(max=LAST_POSITION) if sample.any() else np.ones(1, int)
        shares = np.bincount(known - 1, minlength=LAST_POSITION) / len(known)
        self.register_buffer("shares", torch.tensor(shares, dtype=torch.float32))

    def forward(self) -> Tensor:
        """By position, shape (1 + LAST_POSITION,). An unknown position, 0, gets the mean."""
        chances = (-self.doublings @ nn.functional.softplus(PACE * self.decays - 1)).exp()
        return torch.cat([(self.shares @ chances)[None], chances])
