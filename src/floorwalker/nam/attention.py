"""NAM's own equations: attention over the history, masked and gated by inverse item frequency (IIF).

Shapes: B searches, C candidates, H past products, and vectors of width D.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

SILU_IS_ONE = 1.2785  # SiLU(1.2785) = 1
SMOOTHING = 1.0  # users added to every count, so that a product with none has an IIF
WIDEST = 2.0  # SiLU has no upper bound, and the rarest products would drown the rest
_NEVER = -1e9  # a logit that gets no weight. Unlike minus infinity, a row of them gives no NaN


class Evidence(NamedTuple):
    """All that a history encoder may look at."""

    shoppers: Tensor  # (B, 1)
    query: Tensor  # (B, 1, D)
    per_search: Tensor  # (B, 1, _): the query and user vectors
    per_candidate: Tensor  # (B, C, _): the target and context vectors
    target_iif: Tensor  # (B, C, 1)
    history: Tensor  # (B, H, D)
    history_iif: Tensor  # (B, 1, H)
    present: Tensor  # (B, 1, H): 1 for a past product, 0 for padding


class Encoding(NamedTuple):
    """What an encoder makes of a history. The axis C has length 1 where all candidates get the same."""

    vector: Tensor  # (B, C, D)
    attention: Tensor  # (B, heads, C, H)
    gate: Tensor  # (B, C, 1)


def iif(users: Tensor) -> Tensor:
    """IIF_i = 1 / (distinct users who interacted with item i), smoothed."""
    return (users + SMOOTHING).reciprocal()


def iif_mask(weight: Tensor, row_iif: Tensor, column_iif: Tensor) -> Tensor:
    """M[a, b] = SiLU(w sqrt(IIF_a IIF_b)), bounded: (B, A, 1) and (B, 1, H) -> (B, A, H)."""
    return _bounded_silu((weight * row_iif.sqrt()) @ column_iif.sqrt())


def iif_gate(weight: Tensor, target_iif: Tensor) -> Tensor:
    """SiLU(w3 IIF_target), bounded."""
    return _bounded_silu(weight * target_iif)


def _bounded_silu(values: Tensor) -> Tensor:
    return nn.functional.hardtanh(nn.functional.silu(values), -WIDEST, WIDEST)  # far faster to train than clamp


def softmax_over(logits: Tensor, present: Tensor) -> Tensor:
    """Softmax along the last axis, with no weight on padding unless there is nothing else."""
    return (logits + (1 - present) * _NEVER).softmax(-1)


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, present: Tensor, heads: int
) -> tuple[Tensor, Tensor]:
    """softmax(Q K^T / sqrt(d) * M) V in each head, and the weights.

    Queries (B, A, D), keys and values (B, H, D), mask (B, A, H) and present (B, 1, H) give vectors (B, A, D)
    and weights (B, heads, A, H).
    """
    searches, width = len(keys), int(keys.shape[-1])
    queries, keys, values = (
        vectors.reshape(searches, -1, heads, width // heads).transpose(1, 2)
        for vectors in (queries, keys * (width // heads) ** -0.5, values * present.transpose(1, 2))
    )
    logits = queries @ keys.transpose(2, 3)
    if mask is not None:
        logits = logits * mask[:, None]  # before the padding, which a mask of 0 would undo
    weights = softmax_over(logits, present[:, None])
    return (weights @ values).transpose(1, 2).reshape(searches, -1, width), weights


class SplitLinear(nn.Module):
    """A linear layer over [per_search; per_candidate] that works out the first part once per search."""

    def __init__(self, sizes: tuple[int, int], outputs: int) -> None:
        super().__init__()
        self.per_search = nn.Linear(sizes[0], outputs)
        self.per_candidate = nn.Linear(sizes[1], outputs, bias=False)

    def forward(self, per_search: Tensor, per_candidate: Tensor) -> Tensor:
        return self.per_candidate(per_candidate) + self.per_search(per_search)


class NormalizedAttention(nn.Module):
    """GN_MHSA over the history, GN_TA from each candidate, then the gate."""

    def __init__(
        self, width: int, heads: int, sizes: tuple[int, int], median_users: float, masks: bool, gate: bool
    ) -> None:
        super().__init__()
        self.heads, self.masks, self.gate = heads, masks, gate
        self.width = inner = heads * (width // heads)
        self.self_projections = nn.Linear(width, 3 * inner, bias=False)
        self.target_projections = nn.Linear(inner, 2 * inner, bias=False)
        self.target_query = SplitLinear(sizes, inner)
        for projections in self.self_projections, self.target_projections:
            nn.init.orthogonal_(projections.weight, gain=1.5)
        # From w = 1 the masks would all be near 0 and the gate shut, and a short run cannot find the scale.
        # So each w is learned as a multiple of the value that gives a median product a mask of 1.
        self.unit = SILU_IS_ONE * (median_users + SMOOTHING)
        self.log_multiples = nn.Parameter(torch.zeros(3))

    def forward(self, seen: Evidence) -> Encoding:
        w1, w2, w3 = self.unit * self.log_multiples.exp()
        attended, weights = self.target_attention(w2, self.self_attention(w1, seen), seen)
        gate = iif_gate(w3, seen.target_iif) if self.gate else torch.ones_like(seen.target_iif)
        return Encoding(gate * attended, weights, gate)

    def self_attention(self, w1: Tensor, seen: Evidence) -> Tensor:
        """GN_MHSA: O, of shape (B, H, D)."""
        queries, keys, values = self.self_projections(seen.history).split(self.width, -1)
        mask = iif_mask(w1, seen.history_iif.transpose(1, 2), seen.history_iif) if self.masks else None
        return attend(queries, keys, values, mask, seen.present, self.heads)[0]

    def target_attention(self, w2: Tensor, history: Tensor, seen: Evidence) -> tuple[Tensor, Tensor]:
        """GN_TA: O', of shape (B, C, D), and its weights. The query joins query, user, target and context."""
        keys, values = self.target_projections(history).split(self.width, -1)
        queries = self.target_query(seen.per_search, seen.per_candidate)
        mask = iif_mask(w2, seen.target_iif, seen.history_iif) if self.masks else None
        return attend(queries, keys, values, mask, seen.present, self.heads)
