"""What users did, as the caller gives it and as the objectives read it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from floorwalker.data.arrays import starts_of
from floorwalker.data.errors import InputError
from floorwalker.merr.algebra import kernel

Scale = tuple[float, float]  # the worst rating and the best
FIVE_STARS: Scale = (1.0, 5.0)


@dataclass(frozen=True)
class Feedback:
    """Parallel arrays with one entry per action. A user may act on an item many times."""

    users: np.ndarray  # int32
    items: np.ndarray  # int32
    ratings: np.ndarray  # float32, NaN where the action is not a rating
    weights: np.ndarray  # float32, the action's strength: 0.25 for a view, 1 for a purchase or a rating
    times: np.ndarray | None  # int64 microseconds
    n_users: int
    n_items: int

    def __post_init__(self) -> None:
        columns = [self.users, self.items, self.ratings, self.weights, self.times]
        if len({len(column) for column in columns if column is not None}) > 1:
            raise InputError("The arrays of the feedback differ in length.")
        for name, numbers, count in ("user", self.users, self.n_users), ("item", self.items, self.n_items):
            if len(numbers) and not 0 <= numbers.min() <= numbers.max() < count:
                raise InputError(f"Every {name} number must be from 0 to {count - 1}.")
        check_actions(self.ratings, self.weights)

    def likely_scale(self) -> Scale:
        """Five stars if the ratings fit that, since a few of them seldom span it; otherwise their range."""
        given = self.ratings[~np.isnan(self.ratings)]
        worst, best = float(given.min(initial=1)), float(given.max(initial=-np.inf))
        return FIVE_STARS if worst == 1 and best <= 5 else (worst, max(best, worst + 1))


def check_actions(ratings: np.ndarray, weights: np.ndarray) -> None:
    if np.isinf(ratings).any():
        raise InputError("Every rating must be finite.")
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError("Every weight must be a finite number above 0.")


@dataclass(frozen=True)
class Histories:
    """Each user's distinct items, oldest first: user `u` owns entries `starts[u]:starts[u + 1]`."""

    starts: np.ndarray
    items: np.ndarray
    stars: np.ndarray  # the latest rating, moved to a scale of 1 to 5, or NaN
    weights: np.ndarray  # that of the strongest action
    moments: np.ndarray  # int32, shared by a user's entries of the same time, and by all of them if there are no times
    n_items: int
    timed: bool
    scale: Scale  # what the stars were moved from

    @classmethod
    def of(cls, feedback: Feedback, scale: Scale) -> Histories:
        keys = [feedback.users] if feedback.times is None else [feedback.times, feedback.users]
        order = np.lexsort(keys)
        starts = starts_of(feedback.users, feedback.n_users)
        items = feedback.items[order].astype(np.int32, copy=False)
        stars = to_stars(feedback.ratings[order].astype(np.float32, copy=False), *scale)
        weights = feedback.weights[order].astype(np.float32, copy=False)
        moments = _runs_of(key[order] for key in keys)
        repeated = cls(starts, items, stars, weights, moments, int(feedback.n_items), feedback.times is not None, scale)
        return repeated.where(_merge_each(starts, items, stars, weights))

    @property
    def n_users(self) -> int:
        return len(self.starts) - 1

    @property
    def users(self) -> np.ndarray:
        """The owner of each entry."""
        return np.repeat(np.arange(self.n_users, dtype=np.int32), np.diff(self.starts))

    def of_user(self, user: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One user's items, stars and weights."""
        own = slice(self.starts[user], self.starts[user + 1])
        return self.items[own], self.stars[own], self.weights[own]

    def where(self, kept: np.ndarray) -> Histories:
        """Only the entries that the mask keeps."""
        starts = np.concatenate([[0], np.cumsum(kept)])[self.starts]
        items, stars, weights, moments = (each[kept] for each in (self.items, self.stars, self.weights, self.moments))
        return replace(self, starts=starts, items=items, stars=stars, weights=weights, moments=moments)


def _runs_of(columns: Iterable[np.ndarray]) -> np.ndarray:
    """A number for each row, which rises wherever any column changes."""
    changes = [column != np.roll(column, 1) for column in columns]
    return np.cumsum(np.any(changes, axis=0), dtype=np.int32)


@kernel
def to_stars(ratings: np.ndarray, worst: float, best: float) -> np.ndarray:
    """Ratings moved from their own scale to 1 to 5. NaN stays NaN."""
    stars = np.empty(len(ratings), np.float32)
    for k, rating in enumerate(ratings):
        within = worst if rating < worst else best if rating > best else rating
        stars[k] = 1 + 4 * (within - worst) / (best - worst)
    return stars


@kernel
def merge_repeats(items: np.ndarray, stars: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A mask of the last entry of each item in one history. All arrays have shape (n,).

    That entry is given the item's last rating and greatest weight, in place. So a one-star rating also
    speaks for the views and the purchase that came before it.
    """
    latest = np.empty(len(items), np.bool_)
    seen = np.full(16 << int(np.log2(len(items) // 2 + 1)), -1, np.int32)  # entries, hashed by item
    for entry in range(len(items) - 1, -1, -1):
        slot = items[entry] * 2654435761 >> 16 & len(seen) - 1
        while seen[slot] >= 0 and items[seen[slot]] != items[entry]:
            slot = slot + 1 & len(seen) - 1
        later = seen[slot]
        latest[entry] = later < 0
        if later < 0:
            seen[slot] = entry
        else:
            weights[later] = max(weights[later], weights[entry])
            if np.isnan(stars[later]):
                stars[later] = stars[entry]
    return latest


@kernel
def _merge_each(starts: np.ndarray, items: np.ndarray, stars: np.ndarray, weights: np.ndarray) -> np.ndarray:
    latest = np.empty(len(items), np.bool_)
    for user in range(len(starts) - 1):
        own = slice(starts[user], starts[user + 1])
        for k, is_latest in enumerate(merge_repeats(items[own], stars[own], weights[own])):
            latest[starts[user] + k] = is_latest
    return latest
