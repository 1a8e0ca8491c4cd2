"""The paper's six baselines. Each differs from NAM only in the vector that stands for the history."""

import torch
from torch import Tensor, nn

from floorwalker.nam.attention import Encoding, Evidence, attend, softmax_over
from floorwalker.nam.embeddings import Table
from floorwalker.nam.rows import HISTORY_LENGTH

_EPSILON = 1e-6


def aem_weights(scores: Tensor, present: Tensor) -> Tensor:
    """softmax(s)_k over the history."""
    return softmax_over(scores, present) * present


def zam_weights(scores: Tensor, present: Tensor) -> Tensor:
    """The same with a zero vector that scores 0, so that the weights may sum to less than 1."""
    zero = torch.zeros_like(scores[..., :1])
    return softmax_over(torch.cat([zero, scores], -1), torch.cat([zero + 1, present], -1))[..., 1:]


def dam_weights(cosines: Tensor, threshold: Tensor, present: Tensor) -> Tensor:
    """e_k = max(0, (cos(q, h_k) + 1) / 2 - g(t)), over max(sum of e_k, eps)."""
    excess = ((cosines + 1) / 2 - threshold.sigmoid()).relu() * present
    return excess / excess.sum(-1, keepdim=True).clamp(min=_EPSILON)


def _ungated(vector: Tensor, weights: Tensor) -> Encoding:
    return Encoding(vector, weights[:, None], torch.ones(len(vector), 1, 1, device=vector.device))


class Qem(nn.Module):
    """Query embedding model: no personalization."""

    def forward(self, seen: Evidence) -> Encoding:
        return _ungated(0 * seen.query, 0 * seen.present)


class Hem(nn.Module):
    """Hierarchical embedding model: a learned vector per user, whatever the query."""

    def __init__(self, width: int, n_shoppers: int) -> None:
        super().__init__()
        self.shoppers = Table(n_shoppers, width)

    def forward(self, seen: Evidence) -> Encoding:
        return _ungated(self.shoppers(seen.shoppers), 0 * seen.present)


class Aem(nn.Module):
    """Attention embedding model: past products, weighted by their attention scores with the query."""

    weigh = staticmethod(aem_weights)

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)

    def forward(self, seen: Evidence) -> Encoding:
        weights = self.weigh(self.query(seen.query).tanh() @ seen.history.transpose(1, 2), seen.present)
        return _ungated(weights @ seen.history, weights)


class Zam(Aem):
    """Zero attention model: AEM, free to attend to nothing."""

    weigh = staticmethod(zam_weights)


class Tem(nn.Module):
    """Transformer embedding model: one encoder layer over (q, h_1..h_n), read in the query's place.

    The layer's other outputs are never used, so they are not computed.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.inner = heads, heads * (width // heads)
        self.places = nn.Parameter(0.02 * torch.randn(1 + HISTORY_LENGTH, width))
        self.projections = nn.Linear(width, 3 * self.inner)
        self.output = nn.Linear(self.inner, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, seen: Evidence) -> Encoding:
        sequence = torch.cat([seen.query, seen.history], 1)
        sequence = sequence + self.places[: sequence.shape[1]]
        present = torch.cat([torch.ones_like(seen.present[..., :1]), seen.present], -1)
        queries, keys, values = self.projections(sequence).split(self.inner, -1)
        attended, weights = attend(queries[:, :1], keys, values, None, present, self.heads)
        hidden = self.first_norm(sequence[:, :1] + self.output(attended))
        return _ungated(self.second_norm(hidden + self.feed_forward(hidden)), weights.mean(1)[..., 1:])


class Dam(nn.Module):
    """Denoising attention model: only the past products that are close enough to the query."""

    def __init__(self) -> None:
        super().__init__()
        self.threshold = nn.Parameter(torch.tensor(-1.0))  # low: a product that is cut off gets no gradient

    def forward(self, seen: Evidence) -> Encoding:
        cosines = _direction(seen.query) @ _direction(seen.history).transpose(1, 2)
        weights = dam_weights(cosines, self.threshold, seen.present)
        return _ungated(weights @ seen.history, weights)


def _direction(vectors: Tensor) -> Tensor:
    return vectors * (vectors.square().sum(-1, keepdim=True) + _EPSILON).rsqrt()
