import polars as pl
import pytest
from polars.testing import assert_frame_equal

from floorwalker.data.errors import InputError
from floorwalker.simulation import SimulatedShop


def test_the_seed_decides_the_catalog(simulated):
    assert_frame_equal(SimulatedShop().catalog, simulated.catalog)
    assert not SimulatedShop(seed=1).catalog.equals(simulated.catalog)


def test_columns(simulated):
    text = ["id", "group_id", "title", "description", "brand", "category", "sku", "color", "size", "material"]
    others = {"price": pl.Float64, "cost": pl.Float64, "in_stock": pl.Boolean, "tags": pl.List(pl.String)}
    assert dict(simulated.catalog.schema) == dict.fromkeys(text, pl.String) | others
    always_filled = simulated.catalog.drop("group_id", "color", "size", "material")
    assert always_filled.null_count().sum_horizontal().item() == 0
    assert simulated.catalog.select(pl.col("cost").is_between(0, "price", closed="none").all()).item()


def test_ids_skus_and_titles_are_distinct(simulated, products):
    catalog = simulated.catalog
    assert len(products) == products["title"].n_unique() == 2000
    assert pl.concat([catalog["id"], catalog["sku"], products["group_id"].drop_nulls()]).is_unique().all()


def test_variants_share_a_title_and_differ_in_color_or_size(simulated):
    variants = simulated.catalog.drop_nulls("group_id")
    groups = variants.group_by("group_id").agg(pl.len(), pl.n_unique("title"))
    assert 0 < len(variants) < len(simulated.catalog)
    assert groups["len"].min() >= 2
    assert groups["title"].max() == 1
    assert variants.select("group_id", "color", "size").is_unique().all()


def test_a_few_products_are_sold_out_and_others_only_in_some_variants(simulated):
    stock = simulated.catalog.group_by(pl.coalesce("group_id", "id")).agg(pl.mean("in_stock"))["in_stock"]
    assert 0.01 < (stock == 0).mean() < 0.1
    assert stock.is_between(0, 1, closed="none").any()


def test_the_type_is_the_last_level_of_the_category(products):
    assert (products["category"].str.split(" > ").list.last() == products["product_type"]).all()
    assert products["product_type"].n_unique() >= 50


@pytest.mark.parametrize("word", ["Dishwasher", "Coffee", "Phone", "Shoe", "Desk"])
def test_different_types_share_title_words(products, word):
    assert products.filter(pl.col("title").str.contains(word))["product_type"].n_unique() > 1


@pytest.mark.parametrize("argument", [{"products": 10}, {"shoppers": 0}, {"seed": -1}])
def test_impossible_shops_are_refused(argument):
    with pytest.raises(InputError, match=f"{next(iter(argument))} must be at least"):
        SimulatedShop(**argument)
