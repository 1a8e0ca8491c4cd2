"""The truth: how likely a shopper is to click, buy and like a product.

A shopper examines a position, clicks if the product attracts them, and then decides whether to buy.
Weights are in log odds. They are set by eye to give plausible rates, and are fitted to no real shop.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import polars as pl

from floorwalker.simulation import clock
from floorwalker.simulation.assortment import (
    AISLE_OF,
    BRAND,
    COLOR,
    COMPLEMENT_OF,
    FEATURE,
    IS_CONSUMABLE,
    MATERIAL,
    NONE,
    PRODUCT_TYPE,
    TYPICAL_PRICE,
    numbers,
)
from floorwalker.simulation.products import Products
from floorwalker.simulation.shoppers import Shoppers

POSITION_DECAY = 0.7  # position k is examined with probability k ** -POSITION_DECAY

WRONG_TYPE = -5.0
COMPLEMENT_TYPE = -3.0
WRONG_BRAND = -2.5
WRONG_DETAIL = -1.5  # a colour, feature or material that the query asked for

FAVOURITE_BRAND = 1.3  # times the shopper's loyalty
FAVOURITE_STYLE = 0.9
FAVOURITE_COLOR = 0.8
DURABLE_QUIRK = 0.5
CONSUMABLE_QUIRK = 1.3  # people have their coffee, and buy it again

CLICK_BASE = -2.9
CLICK_PER_APPEAL = 0.8
BUY_BASE = -3.0
BUY_PER_FIT = 0.6
BUY_PER_TASTE = 0.45
BUY_PER_QUALITY = 0.45
BUY_PER_LOG_PRICE = -0.4  # a sofa takes more thought than a mug
ORDINARY_PRICE = 40

USUAL_STARS = 3.5
STARS_PER_QUALITY = 0.6
STARS_PER_TASTE = 0.2
STARS_NOISE = 0.8
DUD_SHARE = 0.06  # arrived broken or not as described, which gives ratings their J shape

SHELF_SIZE = 16  # products compared by a shopper who is not searching

ATTRIBUTES = {"brand": BRAND, "color": COLOR, "feature": FEATURE, "material": MATERIAL}


@dataclass(frozen=True)
class Wishes:
    """Who wants what, and when. An attribute that they do not mind about is NONE."""

    shopper: np.ndarray
    day: np.ndarray
    type: np.ndarray
    brand: np.ndarray
    color: np.ndarray
    feature: np.ndarray
    material: np.ndarray

    @classmethod
    def for_types(cls, shopper: np.ndarray, day: np.ndarray, types: np.ndarray) -> Self:
        return cls(shopper, day, types, **{name: np.full(len(types), NONE) for name in ATTRIBUTES})

    @classmethod
    def from_searches(cls, searches: pl.DataFrame) -> Self:
        return cls(
            searches["shopper"].to_numpy(),
            clock.to_days(searches["time"]),
            numbers(searches["product_type"], PRODUCT_TYPE),
            **{name: numbers(searches[name], vocabulary) for name, vocabulary in ATTRIBUTES.items()},
        )

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


class Choice:
    """Each method takes aligned arrays: one product for each wish or shopper."""

    def __init__(self, products: Products, shoppers: Shoppers) -> None:
        self.products = products
        self.shoppers = shoppers
        self._by_type = np.argsort(products.type, kind="stable")
        self._type_starts = np.concatenate([[0], np.cumsum(np.bincount(products.type))])

    def probabilities(
        self, wishes: Wishes, product: np.ndarray, position: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray]:
        """P(click), and P(purchase) given a click."""
        products = self.products
        fit, taste = self.fit(wishes, product), self.taste(wishes.shopper, product)
        attraction = CLICK_BASE + fit + taste + CLICK_PER_APPEAL * products.appeal_on(product, wishes.day)
        desire = (
            BUY_BASE
            + BUY_PER_FIT * fit
            + BUY_PER_TASTE * taste
            + BUY_PER_QUALITY * products.quality[product]
            + BUY_PER_LOG_PRICE * np.log(TYPICAL_PRICE / ORDINARY_PRICE)[products.type[product]]
        )
        examined = np.power(position, -POSITION_DECAY)
        return examined * _logistic(attraction), products.on_sale(product, wishes.day) * _logistic(desire)

    def fit(self, wishes: Wishes, product: np.ndarray) -> np.ndarray:
        """Zero for a product that is all that was asked for, and less for each thing that it is not."""
        products = self.products
        offered = products.type[product]
        other_type = np.where(offered == COMPLEMENT_OF[wishes.type], COMPLEMENT_TYPE, WRONG_TYPE)
        return (
            other_type * (offered != wishes.type)
            + WRONG_BRAND * _disappoints(wishes.brand, products.brand[product])
            + WRONG_DETAIL * _disappoints(wishes.feature, products.feature[product])
            + WRONG_DETAIL * _disappoints(wishes.material, products.material[product])
            + WRONG_DETAIL * ((wishes.color != NONE) & ~products.has_color[product, wishes.color])
        )

    def taste(self, shopper: np.ndarray, product: np.ndarray) -> np.ndarray:
        """How much more this shopper likes the product than its appeal alone would say."""
        products, shoppers = self.products, self.shoppers
        types = products.type[product]
        aisle = AISLE_OF[types]
        quirk_weight = np.where(IS_CONSUMABLE, CONSUMABLE_QUIRK, DURABLE_QUIRK)[types]
        return (
            FAVOURITE_BRAND * shoppers.loyalty[shopper] * (products.brand[product] == shoppers.brand[shopper, aisle])
            + FAVOURITE_STYLE * (products.style[product] == shoppers.style[shopper, aisle])
            + FAVOURITE_COLOR * products.has_color[product, shoppers.color[shopper]]
            - shoppers.thrift[shopper] * products.premium[product]
            + quirk_weight * _quirk(shoppers.quirk_seed[shopper], product)
        )

    def pick(self, wishes: Wishes, rng: np.random.Generator) -> np.ndarray:
        """What each shopper would take from a random shelf of the wanted type: a logit choice."""
        types, day = wishes.type[:, None], wishes.day[:, None]
        places = rng.integers(self._type_starts[types], self._type_starts[types + 1], (len(types), SHELF_SIZE))
        shelf = self._by_type[places]
        utility = self.taste(wishes.shopper[:, None], shelf) + self.products.appeal_on(shelf, day)
        utility = np.where(self.products.on_sale(shelf, day), utility + rng.gumbel(size=shelf.shape), -np.inf)
        return shelf[np.arange(len(shelf)), utility.argmax(axis=1)]

    def pick_variant(self, wishes: Wishes, product: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The variant in stock that is nearest the shopper's size, in the colour they asked for or like."""
        products, variants = self.products, self.products.variants
        first, count = products.first_variant[product, None], products.variant_count[product, None]
        options = first + np.minimum(np.arange(products.variant_count.max()), count - 1)
        color = np.where(wishes.color == NONE, self.shoppers.color[wishes.shopper], wishes.color)
        size = np.floor(self.shoppers.size[wishes.shopper, None] * (variants.size[first + count - 1] + 1))
        tie_break = np.take_along_axis(rng.random(options.shape), options - first, axis=1) / 2
        score = tie_break + (variants.color[options] == color[:, None]) / 2 - abs(variants.size[options] - size)
        score[variants.sold_out_day[options] <= wishes.day[:, None]] = -np.inf
        return options[np.arange(len(options)), score.argmax(axis=1)]

    def rate(self, shopper: np.ndarray, product: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        stars = (
            USUAL_STARS
            + self.shoppers.generosity[shopper]
            + STARS_PER_QUALITY * self.products.quality[product]
            + STARS_PER_TASTE * self.taste(shopper, product)
        )
        stars[rng.random(len(stars)) < DUD_SHARE] = 1
        return np.clip(np.rint(rng.normal(stars, STARS_NOISE)), 1, 5).astype(np.int64)


def _disappoints(wanted: np.ndarray, offered: np.ndarray) -> np.ndarray:
    return (wanted != NONE) & (wanted != offered)


def _logistic(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def _quirk(seed: np.ndarray, product: np.ndarray) -> np.ndarray:
    """A lasting, inexplicable liking of one shopper for one product, with mean 0 and variance 1.

    It is hashed (by SplitMix64's mixer), since a table of every pair would not fit in memory.
    """
    bits = seed + product.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    uniform = ((bits >> 12) + 0.5) / 2**52
    return np.log(uniform / (1 - uniform)) * np.sqrt(3) / np.pi
