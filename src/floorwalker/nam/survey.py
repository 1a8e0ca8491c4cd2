"""What one pass over the training rows tells: which towers can be trained, and the scale of each input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from floorwalker.data.errors import InputError
from floorwalker.nam.rows import Rows

LAST_POSITION = 128  # later positions are taken to be examined as often as this one
SAMPLED_SEARCHES = 2000


@dataclass(frozen=True)
class Survey:
    searches: int
    shown: int  # searches whose candidates are impressions
    clicks: int  # a purchase counts as one
    purchases: int
    click_rate: float
    # Of a sample of N candidates:
    features: np.ndarray  # (N, F)
    users: np.ndarray  # (N,)
    positions: np.ndarray  # (N,)

    @classmethod
    def of(cls, partitions: Sequence[Rows]) -> Self:
        searches = sum(map(len, partitions))
        clicks = sum(np.count_nonzero(rows.clicked | rows.bought) for rows in partitions)
        if not clicks:
            raise InputError("There is nothing to learn from: no search has a click or a purchase.")
        if not all(np.isfinite(rows.features.sum(dtype=float)) for rows in partitions):
            raise InputError("The features must all be finite.")
        samples = [rows.take(slice(None, None, 1 + searches // SAMPLED_SEARCHES)) for rows in partitions]
        return cls(
            searches,
            int(sum(np.count_nonzero(rows.shown) for rows in partitions)),
            int(clicks),
            int(sum(np.count_nonzero(rows.bought) for rows in partitions)),
            float(clicks / sum(np.count_nonzero(rows.candidates >= 0) for rows in partitions)),
            np.concatenate([rows.features[rows.candidates >= 0] for rows in samples]),
            np.concatenate([rows.candidate_users[rows.candidates >= 0] for rows in samples]),
            np.concatenate([rows.positions[rows.candidates >= 0] for rows in samples]),
        )

    @property
    def has_clicks(self) -> bool:
        """Whether any click is more than the one that a purchase implies."""
        return self.clicks > self.purchases

    @property
    def has_purchases(self) -> bool:
        return self.purchases > 0

    @property
    def calibrated(self) -> bool:
        """Only impressions say how often a product is passed over, so most rows must be impressions."""
        return 2 * self.shown >= self.searches
