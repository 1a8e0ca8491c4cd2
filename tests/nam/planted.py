"""Random searches in which a test plants the truth."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from floorwalker.nam import QUERY_LENGTH, Items, Nam, Ranker, Rows, Scores

PRODUCTS, SHOPPERS, BRANDS, PAGE, PAST = 120, 50, 4, 10, 5
ITEMS = Items(np.arange(PRODUCTS, dtype=np.int32) % BRANDS, np.arange(PRODUCTS, dtype=np.int32) % 7 - 1)
USERS = np.arange(PRODUCTS, dtype=np.float32) % 11

Truth = Callable[[Rows], np.ndarray]


def by_feature(rows: Rows) -> np.ndarray:
    return 1 / (1 + np.exp(1.5 - 1.5 * rows.features[..., 0]))


def searches(
    count: int,
    click: Truth = by_feature,
    buy: Truth = lambda rows: np.float32(0.3),
    *,
    seed: int = 0,
    shown: bool = True,
    n_features: int = 2,
) -> Rows:
    """`click` gives P(click), and `buy` P(purchase) given a click. Each history holds one brand."""
    rng, page = np.random.default_rng(seed), (count, PAGE)
    history = BRANDS * rng.integers(0, PRODUCTS // BRANDS, (count, PAST)) + rng.integers(0, BRANDS, (count, 1))
    history[np.arange(PAST) >= rng.integers(1, PAST + 1, (count, 1))] = -1
    candidates = rng.integers(0, PRODUCTS, page, np.int32)
    words = np.zeros((count, QUERY_LENGTH), np.int32)
    words[:, 0] = rng.integers(1, BRANDS + 1, count)
    rows = Rows(
        words=words,
        shoppers=rng.integers(-1, SHOPPERS, count, np.int32),
        history=history.astype(np.int32),
        history_users=USERS[history],
        candidates=candidates,
        candidate_users=USERS[candidates],
        features=rng.standard_normal((*page, n_features), np.float32),
        clicked=np.zeros(page, bool),
        bought=np.zeros(page, bool),
        positions=np.tile(np.arange(1, PAGE + 1, dtype=np.int16), (count, 1)),
        shown=np.full(count, shown),
    )
    clicked = rng.random(page) < click(rows)
    return replace(rows, clicked=clicked, bought=clicked & (rng.random(page) < buy(rows)))


def fit(rows: Rows, **options: object) -> Ranker:
    cut = len(rows) * 4 // 5
    return Nam(**options).fit_rows([rows.take(slice(cut))], rows.take(slice(cut, None)), ITEMS, SHOPPERS)


def score(ranker: Ranker, rows: Rows, number: int = 0, at_positions: bool = False) -> Scores:
    row = rows.take(number)
    history, positions = row.history[row.history >= 0], row.positions if at_positions else None
    return ranker.score(row.words, row.shoppers, history, row.candidates, row.features, USERS, positions)


def scores(ranker: Ranker, rows: Rows, field: str = "rank", at_positions: bool = False) -> np.ndarray:
    return np.array([getattr(score(ranker, rows, n, at_positions), field) for n in range(len(rows))])
