"""MERR_SVD++."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from floorwalker.merr.feedback import Histories
from floorwalker.merr.recommender import Recommender
from floorwalker.merr.softmax import Softmax
from floorwalker.merr.training import Learner, Workers


@dataclass(kw_only=True)
class MerrSvdpp(Recommender):
    """Ranks items for a user, from ratings, implicit feedback or both."""

    def _learner(self, histories: Histories, rng: np.random.Generator, workers: Workers) -> Learner:
        return Softmax(histories, self.dimensions, rng, workers)
