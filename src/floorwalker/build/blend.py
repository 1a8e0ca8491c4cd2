"""Learn how much each signal counts in for-you recommendations, from what shoppers went on to choose."""

from functools import partial

import numpy as np
import polars as pl
from scipy import optimize, special

from floorwalker.build.log import Log, Part, gathered
from floorwalker.build.progress import Progress, tracked
from floorwalker.build.replay import shopper_at
from floorwalker.data.history import STRENGTHS
from floorwalker.data.ids import UNKNOWN
from floorwalker.metrics import ndcg
from floorwalker.search.kernels import top
from floorwalker.search.recommend import is_new_to
from floorwalker.search.signals import DEFAULT_BLEND, shortlist, signals
from floorwalker.search.snapshot import Snapshot

DEFAULT = np.array(list(DEFAULT_BLEND.values()), np.float32)
LEAST_CASES, MOST_CASES = 300, 8000
MOST_SCORES = 10**8  # cases times products, which bounds the time taken on a large catalog
RIVALS = 200  # the products that a chosen one is compared with
PRIOR = 2.0  # how firmly the weights are held to the default


def next_choices(earlier: Snapshot, log: Log, cut: int) -> pl.DataFrame:
    """What shoppers with a past newly chose from `cut` on: purchases and good ratings, if there are enough."""
    for least in (STRENGTHS["purchase"], 0):
        cases = gathered(log, partial(_first_choices, earlier.learned.lowest_liked, least, cut))
        if cases.height >= LEAST_CASES:
            break
    # One case for each shopper first, so that the busiest do not set the blend for everyone.
    cases = (
        cases.sort("time", maintain_order=True)
        .sample(fraction=1, shuffle=True, seed=0)
        .sort(pl.int_range(pl.len()).over("shopper"), maintain_order=True)
    )
    most = int(np.clip(MOST_SCORES // log.n_products, LEAST_CASES, MOST_CASES))
    return (
        cases.head(most)
        .sort("time", maintain_order=True)
        .select(pl.col("user", "visitor").fill_null(UNKNOWN), "time", "product")
    )


def _first_choices(lowest_liked: float, least: float, cut: int, part: Part) -> pl.DataFrame:
    actions = part.actions.drop_nulls("shopper").filter(pl.col("time") > pl.min("time").over("shopper"))
    liked = actions.filter((pl.col("rating") >= lowest_liked).fill_null(True), pl.col("strength") >= least)
    firsts = liked.unique(["shopper", "product"], keep="first", maintain_order=True)
    return firsts.filter(pl.col("time") >= cut).select("shopper", "user", "visitor", "time", "product")


def train_blend(earlier: Snapshot, cases: pl.DataFrame, progress: Progress) -> tuple[np.ndarray, dict[str, float]]:
    """The weights, and NDCG@10 on the latest cases. The default stands unless the learned weights beat it there."""
    found = [_rivals(earlier, *case) for case in tracked(cases.rows(), "Blending recommendations", progress)]
    contests = [contest for contest in found if contest is not None]
    if len(contests) < LEAST_CASES // 3:
        return DEFAULT, {}
    values, is_chosen = map(np.stack, zip(*contests, strict=True))
    held = len(contests) // 4
    learned, default = (
        _ndcg(weights, values[-held:], is_chosen[-held:])
        for weights in (_fit(values[:-held], is_chosen[:-held]), DEFAULT)
    )
    return _fit(values, is_chosen) if learned > default else DEFAULT, {"for_you": max(learned, default)}


def _rivals(
    snapshot: Snapshot, user: int, visitor: int, time: int, chosen: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The signals (RIVALS, signals) of the likeliest products, and which of them was chosen, if any."""
    profile = shopper_at(snapshot, user, visitor, time)
    if not len(profile.past.recent) or not is_new_to(profile, np.array([chosen], np.int32))[0]:
        return None
    listed = shortlist(profile)
    values, is_allowed = signals(profile, listed), is_new_to(profile, listed)
    rivals = top(np.where(is_allowed, DEFAULT @ values, -np.inf), RIVALS)
    return np.where(is_allowed[rivals], values[:, rivals], 0).T, listed[rivals] == chosen


def _fit(values: np.ndarray, is_chosen: np.ndarray) -> np.ndarray:
    """A multinomial logit over each case's rivals."""
    values, chosen = values[is_chosen.any(axis=1)], values[is_chosen].sum(axis=0, dtype=np.float64)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, away = values @ weights, weights - DEFAULT
        expected = np.einsum("cr,crs->s", special.softmax(scores, axis=1), values)
        value = special.logsumexp(scores, axis=1).sum() - chosen @ weights + PRIOR / 2 * away @ away
        return value, expected - chosen + PRIOR * away

    return optimize.minimize(loss, DEFAULT, jac=True, method="L-BFGS-B").x.astype(np.float32)


def _ndcg(weights: np.ndarray, values: np.ndarray, is_chosen: np.ndarray) -> float:
    order = np.argsort(-(values @ weights), axis=1)
    return float(ndcg(np.take_along_axis(is_chosen, order, axis=1), 10).mean())
