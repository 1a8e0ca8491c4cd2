"""Held-out actions, which say when to stop training."""

from dataclasses import dataclass

import numpy as np

from floorwalker.merr.algebra import multiply, transposed
from floorwalker.merr.factors import FULL_PULL_STARS, Factors
from floorwalker.merr.feedback import Histories
from floorwalker.merr.sampling import Rivals

FEWEST_USERS, MOST_USERS = 200, 2000  # Fewer give too noisy a measure; more only cost time.
MOST_HELD_OUT = 0.05  # as a share of all entries
RIVALS = 1024


@dataclass(frozen=True)
class Validation:
    """One liked item from each of some users: their latest if there are times, or else any."""

    rest: Histories
    users: np.ndarray  # (n,)
    targets: np.ndarray  # (n,)
    rivals: np.ndarray  # (m,)
    stands_for: np.ndarray  # (n, m) items of the catalog; 0 where the rival is in the user's history

    @classmethod
    def hold_out(cls, histories: Histories, rng: np.random.Generator) -> Validation | None:
        """None if the histories cannot spare enough."""
        lengths = np.diff(histories.starts)
        users = rng.permutation(np.flatnonzero(lengths >= 2))
        entries = histories.starts[users + 1] - 1 - (0 if histories.timed else rng.integers(lengths[users]))
        liked = np.flatnonzero(~(histories.stars[entries] < FULL_PULL_STARS))
        chosen = liked[: min(MOST_USERS, int(MOST_HELD_OUT * len(histories.items)))]
        if len(chosen) < FEWEST_USERS:
            return None
        users, entries = users[chosen], entries[chosen]
        kept = np.ones(len(histories.items), bool)
        kept[entries] = False
        sampler = Rivals.among(histories, RIVALS)
        rivals = sampler.draw(1, rng)[0]
        column = np.full(histories.n_items, len(rivals))  # Items not drawn go to a spare column.
        column[rivals] = np.arange(len(rivals))
        stands_for = np.tile(np.append(1 / sampler.chances[rivals], 0).astype(np.float32), (len(users), 1))
        for row, user in zip(stands_for, users, strict=True):
            row[column[histories.of_user(user)[0]]] = 0
        return cls(histories.where(kept), users, histories.items[entries], rivals, stands_for[:, :-1])

    def quality(self, factors: Factors) -> float:
        """The targets' mean reciprocal rank in the catalog: the geometric mean, which is steadier."""
        tastes = np.stack([factors.taste_of_stars(*self.rest.of_user(user), user) for user in self.users.tolist()])
        vectors, biases = factors.item_vectors, factors.item_biases
        own = (tastes * vectors[self.targets]).sum(axis=1) + biases[self.targets]
        theirs = multiply(tastes, transposed(vectors[self.rivals])) + biases[self.rivals]
        ranks = 1 + (self.stands_for * ~(theirs < own[:, None])).sum(axis=1)
        return float(np.exp(-np.log(ranks).mean()))
