"""Add up the gradients of a team's members."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from floorwalker.nam.team import Team

Packed = np.ndarray | tuple[np.ndarray, np.ndarray]  # a dense gradient, or the rows and values of a sparse one


def add_up(weights: Sequence[Tensor], team: Team) -> None:
    """Each member adds in the same order, so their weights stay the same."""
    theirs = team.gather([None if weight.grad is None else _packed(weight.grad) for weight in weights])
    for weight, *gradients in zip(weights, *theirs, strict=True):
        if given := [gradient for gradient in gradients if gradient is not None]:
            weight.grad = _total(given, weight.shape).to(weight.device)


def _packed(gradient: Tensor) -> Packed:
    gradient = gradient.cpu()
    return (gradient._indices()[0].numpy(), gradient._values().numpy()) if gradient.is_sparse else gradient.numpy()


def _total(gradients: list[Packed], shape: torch.Size) -> Tensor:
    if isinstance(gradients[0], np.ndarray):
        return torch.from_numpy(np.asarray(np.add.reduce(gradients)))
    # Repeated rows stay apart, as `SparseAdagrad` has them from one batch.
    rows, values = (torch.from_numpy(np.concatenate(parts)) for parts in zip(*gradients, strict=True))
    return torch.sparse_coo_tensor(rows[None], values, shape, check_invariants=False)
