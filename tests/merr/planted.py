"""Simulated feedback with an obvious right answer."""

import numpy as np
import polars as pl

from floorwalker.merr import Feedback

CLUBS, SHELF = 4, 12


def shelf(club):
    return [f"c{club}-{n}" for n in range(SHELF)]


def club_of(id_):
    return int(id_[1])


def clubs(members=30):
    """Ratings and implicit feedback. Each club loves its own shelf, and pans the next club's."""
    rng, ratings, implicit = np.random.default_rng(0), [], []
    for club in range(CLUBS):
        for member in range(members):
            user, own = f"u{club}-{member}", rng.permutation(shelf(club))
            ratings += [(user, item, 5) for item in own[:6]]
            ratings += [(user, item, 1) for item in rng.permutation(shelf((club + 1) % CLUBS))[:3]]
            implicit += [(user, item) for item in own[6:9]]
    return (
        pl.DataFrame(ratings, ["user", "item", "rating"], orient="row"),
        pl.DataFrame(implicit, ["user", "item"], orient="row"),
    )


def walks(n_users, n_items, steps=6):
    """Users who each start at some item of a ring and buy their way round it."""
    times = np.tile(np.arange(steps), n_users)
    items = (np.random.default_rng(0).integers(n_items, size=n_users).repeat(steps) + times) % n_items
    users = np.arange(n_users, dtype=np.int32).repeat(steps)
    return Feedback(users, *purchases(items), times, n_users, n_items)


def purchases(items):
    """The items, ratings and weights of a history."""
    return np.array(items, np.int32), np.full(len(items), np.nan, np.float32), np.ones(len(items), np.float32)
