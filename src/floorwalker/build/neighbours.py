"""Which products go with which, by the cosine of their co-occurrence."""

from functools import partial

import numpy as np
import polars as pl
from numba import njit

from floorwalker.build.log import Log, Part, gathered
from floorwalker.data.arrays import Ragged, Sparse, starts_of

NEIGHBOURS = 100  # kept for each product
REACH = 30  # actions, or lines of an order, to either side
SHRINKAGE = 5.0  # added to the cosine's denominator, so that one coincidence is not a perfect match
_DISTANCES = np.arange(-REACH, REACH + 1)
# Within a history, what came soon after counts most.
_NEARNESS = (np.where(_DISTANCES > 0, 1.0, 0.7) / np.sqrt(np.maximum(np.abs(_DISTANCES), 1))).astype(np.float32)


def similar_products(log: Log, lowest_liked: float) -> Sparse:
    return _cosines(gathered(log, partial(_liked, lowest_liked)), _NEARNESS, log.n_products)


def bought_together(log: Log) -> Sparse:
    lines = gathered(log, _order_lines).sort("time", maintain_order=True).drop("time")
    return _cosines(lines.unique(keep="first", maintain_order=True), np.ones_like(_NEARNESS), log.n_products)


def _liked(lowest_liked: float, part: Part) -> pl.DataFrame:
    actions = part.actions.drop_nulls("shopper")
    disliked = actions.filter(pl.col("rating") < lowest_liked)
    liked = actions.join(disliked, on=["shopper", "product"], how="anti", maintain_order="left")
    return liked.select(group="shopper", product="product").unique(keep="first", maintain_order=True)


def _order_lines(part: Part) -> pl.DataFrame:
    """Purchases with no order id are one order if one shopper made them at one time."""
    order = pl.coalesce("order_id", pl.format("\x1f{} {}", "shopper", "time"))
    return part.actions.filter(pl.col("event") == "purchase").select("time", "product", group=order).drop_nulls()


def _cosines(members: pl.DataFrame, nearness: np.ndarray, n_products: int) -> Sparse:
    members = members.sort("group", maintain_order=True)
    groups, products = (
        members["group"].rle_id().to_numpy().astype(np.int32),
        members["product"].to_numpy(writable=True),
    )
    occurrences = Ragged.group(products, np.arange(len(products)), n_products)
    rows, columns, cosines = _nearest(groups, products, occurrences.starts, occurrences.values, nearness)
    return Sparse(starts_of(rows, n_products), columns, cosines)


@njit(cache=True, nogil=True)
def _nearest(
    groups: np.ndarray, products: np.ndarray, starts: np.ndarray, places: np.ndarray, nearness: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each product's best neighbours, as rows, columns and cosines.

    `groups` and `products` (n,) are in order of group. `starts` (P + 1,) and `places` (n,) say where each product is.
    """
    counts = starts[1:] - starts[:-1]
    room = np.minimum(counts * 2 * REACH, NEIGHBOURS).sum()
    rows, columns, cosines = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    shared, met = np.zeros(len(counts), np.float32), np.empty(len(counts), np.int32)
    out = 0
    for product in range(len(counts)):
        n_met = 0
        for place in places[starts[product] : starts[product + 1]]:
            for near in range(max(0, place - REACH), min(len(products), place + REACH + 1)):
                if near != place and groups[near] == groups[place]:
                    met[n_met] = products[near]
                    n_met += shared[products[near]] == 0
                    shared[products[near]] += nearness[near - place + REACH]
        distances = np.empty(n_met, np.float32)
        for k, other in enumerate(met[:n_met]):
            distances[k] = -shared[other] / (np.sqrt(counts[product] * counts[other]) + SHRINKAGE)
            shared[other] = 0
        for k in np.argsort(distances)[:NEIGHBOURS]:
            rows[out], columns[out], cosines[out] = product, met[k], -distances[k]
            out += 1
    return rows[:out], columns[:out], cosines[:out]
