"""Draw the shoppers: who they are to the shop, what they come for, and their tastes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from floorwalker.simulation.assortment import (
    AISLE_OF,
    BRAND,
    COLOR,
    DEMAND,
    DEPARTMENT,
    DEPARTMENT_OF,
    IS_CONSUMABLE,
    STYLE,
    draw_option,
    numbers,
)

ANONYMOUS_SHARE = 0.35
ANONYMOUS_ACTIVITY = 0.4  # relative to a customer's
LOGIN_SHARE = 0.15  # of anonymous browsers
LOGIN_DAYS = 60
INTEREST_CONCENTRATION = 0.5  # below 1, most of a shopper's visits go to two or three departments
STAPLE_COUNT = 2
STAPLE_SHARE = 0.2  # of visits
GENEROSITY_SPREAD = 0.5  # in stars


@dataclass(frozen=True)
class Shoppers:
    """One entry per shopper."""

    activity: np.ndarray  # share of all visits
    login_day: np.ndarray  # -inf for customers, inf for browsers who never log in
    interests: np.ndarray  # (shoppers, departments)
    staples: np.ndarray  # (shoppers, STAPLE_COUNT): the consumable types that they come back for
    brand: np.ndarray  # (shoppers, aisles): their favourite in each
    loyalty: np.ndarray  # from 0 to 2
    style: np.ndarray  # (shoppers, aisles)
    color: np.ndarray
    thrift: np.ndarray  # how much a high price puts them off; a few take it as a good sign
    size: np.ndarray  # from 0, the smallest size, to 1
    generosity: np.ndarray
    quirk_seed: np.ndarray

    def __len__(self) -> int:
        return len(self.activity)

    def draw_wanted_types(self, shopper: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """What each shopper comes for: a staple, or a type from a department that interests them."""
        types = _draw_types(self.interests[shopper], DEMAND, rng)
        staples = self.staples[shopper, rng.integers(STAPLE_COUNT, size=len(shopper))]
        return np.where(rng.random(len(shopper)) < STAPLE_SHARE, staples, types)

    def identify(self, shopper: np.ndarray, day: np.ndarray) -> pl.DataFrame:
        """The `user` and `visitor` that the shop sees. A browser who has logged in has both."""
        login_day = self.login_day[shopper]
        known = pl.DataFrame({"n": shopper, "logged_in": login_day <= day, "browser": login_day > -np.inf})
        return known.select(
            user=pl.when("logged_in").then(pl.format("u{}", "n")),
            visitor=pl.when("browser").then(pl.format("v{}", "n")),
        )


def draw_shoppers(count: int, rng: np.random.Generator) -> Shoppers:
    anonymous = rng.random(count) < ANONYMOUS_SHARE
    login_day = np.where(rng.random(count) < LOGIN_SHARE, rng.uniform(-LOGIN_DAYS, 0, count), np.inf)
    activity = rng.lognormal(size=count) * np.where(anonymous, ANONYMOUS_ACTIVITY, 1)
    interests = rng.gamma(INTEREST_CONCENTRATION, size=(count, len(DEPARTMENT.categories)))
    staples = [_draw_types(interests, DEMAND * IS_CONSUMABLE, rng) for _ in range(STAPLE_COUNT)]
    return Shoppers(
        activity=activity / activity.sum(),
        login_day=np.where(anonymous, login_day, -np.inf),
        interests=interests,
        staples=np.column_stack(staples),
        brand=_draw_favourites("brands", BRAND, count, rng),
        loyalty=2 * rng.beta(1.5, 1.5, count),
        style=_draw_favourites("styles", STYLE, count, rng),
        color=rng.integers(len(COLOR.categories), size=count),
        thrift=rng.normal(1, 1.2, count),
        size=rng.beta(2, 2, count),
        generosity=rng.normal(0, GENEROSITY_SPREAD, count),
        quirk_seed=rng.integers(2**64, size=count, dtype=np.uint64),
    )


def _draw_types(interests: np.ndarray, demand: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One type per row of `interests`, in proportion to its demand times the interest in its department."""
    cumulative = np.cumsum(interests.astype(np.float32)[:, DEPARTMENT_OF] * demand.astype(np.float32), axis=1)
    return (cumulative > rng.random((len(interests), 1)) * cumulative[:, -1:]).argmax(axis=1)


def _draw_favourites(column: str, vocabulary: pl.Enum, count: int, rng: np.random.Generator) -> np.ndarray:
    _, type_per_aisle = np.unique(AISLE_OF, return_index=True)
    return numbers(draw_option(column, np.tile(type_per_aisle, count), rng), vocabulary).reshape(count, -1)
