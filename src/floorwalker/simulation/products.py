"""Draw the products and their variants, with the hidden traits that shoppers respond to."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from floorwalker.simulation.assortment import (
    BRAND,
    COLOR,
    DEMAND,
    FEATURE,
    MATERIAL,
    STYLE,
    TYPES,
    TYPICAL_PRICE,
    draw_option,
    numbers,
)

LEADING_BRAND_SKEW = 1.4
BRAND_PRICE_SPREAD = 0.25  # standard deviations of the log price
PRODUCT_PRICE_SPREAD = 0.25
QUALITY_PER_LOG_PRICE = 0.9  # dearer is better, but only loosely
APPEAL_PER_QUALITY = 0.3
TREND_SWING = 0.8
TREND_PERIOD_DAYS = (60, 360)
LATE_LAUNCH_SHARE = 0.05
LATE_LAUNCH_DAYS = 45
SOLD_OUT_SHARE = 0.03  # of whole products, and again of single variants
SOLD_OUT_DAYS = 14
COLOR_COUNT_SHARES = (0.5, 0.3, 0.2)  # of products in one, two and three colours


@dataclass(frozen=True)
class Variants:
    """One entry per catalog row. A product's variants are adjacent."""

    product: np.ndarray
    color: np.ndarray
    size: np.ndarray  # a place in the type's list of sizes
    price: np.ndarray
    sold_out_day: np.ndarray  # infinite if still in stock


@dataclass(frozen=True)
class Products:
    """One entry per product. Types and attributes are numbers in the assortment's vocabularies."""

    type: np.ndarray
    brand: np.ndarray
    style: np.ndarray
    feature: np.ndarray
    material: np.ndarray
    has_color: np.ndarray  # (products, colours + 1); the last column, which NONE indexes, is false
    premium: np.ndarray  # log of the price over the type's typical price
    quality: np.ndarray  # shows on the product page and after delivery
    appeal: np.ndarray  # shows on the results page: the picture, the fame
    trend_period: np.ndarray
    trend_phase: np.ndarray
    launch_day: np.ndarray
    sold_out_day: np.ndarray
    first_variant: np.ndarray
    variant_count: np.ndarray
    variants: Variants

    def __len__(self) -> int:
        return len(self.type)

    def appeal_on(self, product: np.ndarray, day: np.ndarray) -> np.ndarray:
        cycle = day / self.trend_period[product] + self.trend_phase[product]
        return self.appeal[product] + TREND_SWING * np.sin(2 * np.pi * cycle)

    def on_sale(self, product: np.ndarray, day: np.ndarray) -> np.ndarray:
        return (self.launch_day[product] <= day) & (day < self.sold_out_day[product])


def draw_products(count: int, rng: np.random.Generator) -> Products:
    types = _draw_types(count, rng)
    brand = numbers(draw_option("brands", types, rng, LEADING_BRAND_SKEW), BRAND)
    brand_premium = rng.normal(0, BRAND_PRICE_SPREAD, len(BRAND.categories))
    premium = brand_premium[brand] + rng.normal(0, PRODUCT_PRICE_SPREAD, count)
    quality = QUALITY_PER_LOG_PRICE * premium + rng.normal(size=count)
    has_color = _draw_colors(types, rng)
    variants = _draw_variants(types, has_color, premium, rng)
    variant_count = np.bincount(variants.product)
    first_variant = np.cumsum(variant_count) - variant_count
    sold_out_day = np.maximum.reduceat(variants.sold_out_day, first_variant)
    is_late = (rng.random(count) < LATE_LAUNCH_SHARE) & np.isinf(sold_out_day)
    return Products(
        type=types,
        brand=brand,
        style=numbers(draw_option("styles", types, rng), STYLE),
        feature=numbers(draw_option("features", types, rng), FEATURE),
        material=numbers(draw_option("materials", types, rng), MATERIAL),
        has_color=has_color,
        premium=premium,
        quality=quality,
        appeal=APPEAL_PER_QUALITY * quality + rng.normal(size=count),
        trend_period=rng.uniform(*TREND_PERIOD_DAYS, count),
        trend_phase=rng.random(count),
        launch_day=np.where(is_late, rng.uniform(-LATE_LAUNCH_DAYS, 0, count), -np.inf),
        sold_out_day=sold_out_day,
        first_variant=first_variant,
        variant_count=variant_count,
        variants=variants,
    )


def _draw_types(count: int, rng: np.random.Generator) -> np.ndarray:
    """Every type once, so that every wish can be met, and then more of the types in demand."""
    range_width = np.sqrt(DEMAND)
    others = rng.choice(len(TYPES), count - len(TYPES), p=range_width / range_width.sum())
    return rng.permutation(np.concatenate([np.arange(len(TYPES)), others]))


def _draw_colors(types: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    has_color = np.zeros((len(types), len(COLOR.categories) + 1), bool)
    color_count = 1 + rng.choice(len(COLOR_COUNT_SHARES), len(types), p=COLOR_COUNT_SHARES)
    for nth in range(len(COLOR_COUNT_SHARES)):
        rows = np.flatnonzero(color_count > nth)
        has_color[rows, numbers(draw_option("colors", types[rows], rng), COLOR)] = True
    has_color[:, -1] = False
    return has_color


def _draw_variants(types: np.ndarray, has_color: np.ndarray, premium: np.ndarray, rng: np.random.Generator) -> Variants:
    """Each of a product's colours in each of its type's sizes."""
    product, column = np.nonzero(np.column_stack([~has_color.any(axis=1), has_color]))
    size_count = np.maximum(TYPES["sizes"].list.len().to_numpy(), 1)[types[product]]
    colorway, size = np.nonzero(np.arange(size_count.max()) < size_count[:, None])
    product, color = product[colorway], column[colorway] - 1  # the added first column becomes NONE
    size_factor = TYPES["size_step"].to_numpy()[types[product]] ** size
    price = _price_tags(TYPICAL_PRICE[types[product]] * np.exp(premium[product]) * size_factor)
    whole_product = _draw_sold_out_days(len(types), rng)[product]
    return Variants(product, color, size, price, np.minimum(whole_product, _draw_sold_out_days(len(size), rng)))


def _price_tags(prices: np.ndarray) -> np.ndarray:
    """Round up as shops do: to 4.49, 23.99 or 249.99."""
    step = np.select([prices < 10, prices < 100], [0.5, 1.0], 10.0)
    return np.round(np.ceil(prices / step) * step - 0.01, 2)


def _draw_sold_out_days(count: int, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(count) < SOLD_OUT_SHARE, rng.uniform(-SOLD_OUT_DAYS, 0, count), np.inf)


def product_ids(count: int) -> pl.Series:
    return ("p" + pl.int_range(1, count + 1, eager=True).cast(pl.String)).alias("item")
