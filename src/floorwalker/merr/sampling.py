"""Samples of items that stand in for the whole catalog in a sum."""

from dataclasses import dataclass

import numpy as np

from floorwalker.merr.feedback import Histories

GOLDEN_STEP = (5**0.5 - 1) / 2  # Its multiples fill [0, 1) evenly, so samples in a row seldom overlap.


@dataclass(frozen=True)
class Rivals:
    """Draws `size` distinct items, in proportion to popularity: popular ones most often outrank a target.

    Dividing each term by its item's chance makes a sum over the sample an unbiased estimate of the sum
    over the catalog. A catalog no larger than the sample is drawn whole, and the sum is exact.
    """

    chances: np.ndarray  # (n_items,) of being in a sample
    size: int

    @classmethod
    def among(cls, histories: Histories, size: int) -> Rivals:
        size = min(size, histories.n_items)
        appeal = np.bincount(histories.items, minlength=histories.n_items) + 1
        chances = np.ones(histories.n_items)
        certain = np.full(histories.n_items, size == histories.n_items)
        while not certain.all():  # No chance may pass 1: cap those that do, and share out the rest again.
            chances = np.where(certain, 1, appeal * (size - certain.sum()) / appeal[~certain].sum())
            if chances.max() <= 1:
                break
            certain |= chances > 1
        return cls(chances, size)

    def draw(self, samples: int, rng: np.random.Generator) -> np.ndarray:
        """(samples, size) items, by systematic sampling: a comb laid over the chances at shifting offsets."""
        # In a fixed order the same items would always be drawn together, which ranks several percent worse.
        order = rng.permutation(len(self.chances))
        teeth = (rng.random() + GOLDEN_STEP * np.arange(samples)) % 1 + np.arange(self.size)[:, None]
        places = np.searchsorted(np.cumsum(self.chances[order])[:-1], teeth, side="right")
        return np.ascontiguousarray(order[places].T, np.int32)
