"""A tower: a cross network beside an MLP, from [O''; query; user; target; context] to one logit."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from floorwalker.nam.attention import SplitLinear

CROSS_LAYERS = 2


def cross(projections: Tensor, offsets: Tensor) -> Tensor:
    """The cross network x_{l+1} = x_0 (x_l . w_l) + b_l + x_l, read out as x_L . w_L.

    Each x_l is a multiple s_l of x_0 plus the biases so far, so no layer needs a vector. With `projections`
    p_l = x_0 . w_l and `offsets` c_l = (b_0 + ... + b_{l-1}) . w_l, x_l . w_l = s_l p_l + c_l, and s_{l+1} is
    s_l plus that.
    """
    first, *others = projections.split(1, -1)
    multiple, product = 1.0, first
    for projection, offset in zip(others, offsets, strict=True):
        multiple = multiple + product
        product = multiple * projection + offset
    return product


class Tower(nn.Module):
    def __init__(self, sizes: tuple[int, int], layers: tuple[int, ...], base_rate: float) -> None:
        super().__init__()
        self.cross_weights = SplitLinear(sizes, CROSS_LAYERS + 1)
        self.cross_offsets = nn.Parameter(torch.zeros(CROSS_LAYERS))
        self.first = SplitLinear(sizes, layers[0])
        self.rest = nn.Sequential()
        for inputs, outputs in pairwise([*layers, 1]):
            self.rest.extend([nn.ReLU(inplace=True), nn.Linear(inputs, outputs)])
        with torch.no_grad():  # start from the base rate: a tower with little to learn from then adds no noise
            for weights in self.cross_weights.parameters():
                weights.zero_()
            self.rest[-1].get_parameter("bias").fill_(torch.tensor(base_rate).logit(1e-3))

    def forward(self, per_search: Tensor, per_candidate: Tensor) -> Tensor:
        """(B, 1, _) and (B, C, _) -> (B, C)."""
        crossed = cross(self.cross_weights(per_search, per_candidate), self.cross_offsets)
        return (crossed + self.rest(self.first(per_search, per_candidate))).squeeze(-1)
