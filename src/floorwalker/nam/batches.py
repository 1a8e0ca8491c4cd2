"""From memory-mapped partitions to small batches of tensors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from floorwalker.nam.network import Inputs
from floorwalker.nam.rows import HISTORY_LENGTH, Rows
from floorwalker.nam.survey import LAST_POSITION


class Labels(NamedTuple):
    """What came of B searches. Each is (B, C), except `shown`, which is (B,)."""

    clicked: Tensor
    bought: Tensor
    positions: Tensor
    stands_for: Tensor  # 0 for padding
    shown: Tensor

    def take(self, searches: Tensor) -> Self:
        return type(self)(*(part[searches] for part in self))


def to_tensors(rows: Rows, device: torch.device) -> tuple[Inputs, Labels]:
    """A batch, without the padding that all its rows share."""
    past, places = _used(rows.history[:, :HISTORY_LENGTH]), _used(rows.candidates)
    real = rows.candidates[places] >= 0

    def tensors(dtype: type, *arrays: np.ndarray) -> list[Tensor]:
        return [torch.from_numpy(np.array(array, dtype)).to(device) for array in arrays]

    words, shoppers, history, candidates = tensors(
        np.int32, rows.words, rows.shoppers, rows.history[past], rows.candidates[places]
    )
    history_users, candidate_users, features, clicked, bought, stands_for = tensors(
        np.float32,
        rows.history_users[past],
        rows.candidate_users[places],
        rows.features[places],
        (rows.clicked | rows.bought)[places] & real,  # a purchase implies a click
        rows.bought[places] & real,
        real if rows.stands_for is None else real * rows.stands_for[places],
    )
    (positions,) = tensors(np.int64, rows.positions[places].clip(0, LAST_POSITION))
    return (
        Inputs(words, shoppers, history, history_users, candidates, candidate_users, features),
        Labels(clicked, bought, positions, stands_for, *tensors(np.bool_, rows.shown)),
    )


def _used(products: np.ndarray) -> tuple[slice, slice]:
    return np.s_[:, : 1 + np.flatnonzero((products >= 0).any(0)).max(initial=0)]


def in_turn(partitions: Sequence[Rows], size: int) -> Iterator[Rows]:
    return (rows.take(slice(start, start + size)) for rows in partitions for start in range(0, len(rows), size))


def shuffled(partitions: Sequence[Rows], size: int, rng: np.random.Generator) -> Iterator[Rows]:
    """Batches without end. Each pass visits every search once, and only a batch is ever in memory."""
    while True:
        batches = [
            (rows, np.sort(searches))
            for rows in partitions
            for searches in np.array_split(rng.permutation(len(rows)), -(-len(rows) // size))
        ]
        for number in rng.permutation(len(batches)):
            rows, searches = batches[number]
            yield rows.take(searches)
