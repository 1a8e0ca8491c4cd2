"""Write the products up as a shop would: titles, descriptions and one catalog row per variant."""

import numpy as np
import polars as pl

from floorwalker.simulation.assortment import (
    BRAND,
    COLOR,
    FEATURE,
    MATERIAL,
    STYLE,
    TYPES,
    draw_option,
    names,
)
from floorwalker.simulation.products import Products, product_ids

USUAL_NOUN_SKEW = 3.0
STYLE_IN_TITLE_SHARE = 0.3
MATERIAL_IN_TITLE_SHARE = 0.7
COST_SHARE_OF_PRICE = (0.4, 0.75)
FIRST_SKU = 100_000


def describe_products(products: Products, rng: np.random.Generator) -> pl.DataFrame:
    """One row per product, with the text that its variants share."""
    count = len(products)
    traits = TYPES.select("product_type", "aisle", "lines")[products.type].with_columns(
        item=product_ids(count),
        brand=names(products.brand, BRAND),
        style=names(products.style, STYLE),
        feature=names(products.feature, FEATURE),
        material=names(products.material, MATERIAL),
        line_draw=rng.integers(count, size=count),
        noun=draw_option("nouns", products.type, rng, USUAL_NOUN_SKEW),
        names_style=rng.random(count) < STYLE_IN_TITLE_SHARE,
        names_material=rng.random(count) < MATERIAL_IN_TITLE_SHARE,
        promise=draw_option("promises", products.type, rng),
    )
    return traits.select(
        "item",
        "product_type",
        "brand",
        "material",
        title=_title(),
        description=_description(),
        category=pl.format("{} > {}", "aisle", "product_type"),
        tags=pl.concat_list(pl.col("style").str.to_lowercase(), pl.col("feature").str.to_lowercase()),
    )


def words(*parts: str | pl.Expr) -> pl.Expr:
    return pl.concat_str(parts, separator=" ", ignore_nulls=True)


def _title() -> pl.Expr:
    # Lookalikes take different line names. A large catalog runs out of those, and numbers them.
    lookalikes = ("brand", "feature", "noun")
    nth, line_count = pl.int_range(pl.len()).over(lookalikes), pl.col("lines").list.len()
    line = pl.col("lines").list.get((pl.first("line_draw").over(lookalikes) + nth) % line_count)
    edition = nth // line_count + 1
    return words(
        "brand",
        line,
        pl.when(edition > 1).then(edition.cast(pl.String)),
        pl.when("names_style").then("style"),
        "feature",
        pl.when("names_material").then("material"),
        "noun",
    )


def _description() -> pl.Expr:
    style = pl.col("style").str.to_lowercase()
    return words(
        pl.format("{} {} from the {} range by {}.", "feature", pl.col("noun").str.to_lowercase(), style, "brand"),
        pl.format("Made with {}.", pl.col("material").str.to_lowercase()),
        "promise",
    )


def list_variants(products: Products, described: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The catalog: one row per variant, in Floorwalker's columns."""
    variants = products.variants
    product = variants.product
    row = np.arange(len(product))
    rows = described[product].with_columns(
        has_variants=products.variant_count[product] > 1,
        nth=row - products.first_variant[product] + 1,
        serial=FIRST_SKU + row,
        price=variants.price,
        cost=np.round(variants.price * rng.uniform(*COST_SHARE_OF_PRICE, len(products))[product], 2),
        in_stock=np.isinf(variants.sold_out_day),
        color=names(variants.color, COLOR),
        size=TYPES["sizes"].gather(products.type[product]).list.get(pl.Series(variants.size), null_on_oob=True),
    )
    return rows.select(
        pl.when("has_variants").then(pl.format("{}-{}", "item", "nth")).otherwise("item").alias("id"),
        pl.when("has_variants").then("item").alias("group_id"),
        "title",
        "description",
        "brand",
        "category",
        "price",
        "in_stock",
        pl.format("{}-{}", pl.col("brand").str.head(3).str.to_uppercase(), "serial").alias("sku"),
        "color",
        "size",
        "material",
        "tags",
        "cost",
    )
