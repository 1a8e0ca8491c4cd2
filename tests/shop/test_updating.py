import pytest
from shop.samples import CATALOG, ids, stored

from floorwalker import InputError, Shop


def now_and_after_a_build(shop):
    yield Shop(shop.path)
    yield shop
    shop.build()
    yield shop


def test_price_stock_and_hiding_hold_at_once_and_survive_a_build(shop):
    shop.search()
    shop.update_products(
        [{"id": "mug-a", "in_stock": False}, {"id": "mug-b", "Price": "4,50"}, {"id": "42", "hidden": True}]
    )
    for opened in now_and_after_a_build(shop):
        assert ids(opened.search("mug")) == ["mug-b", "mug-c", "mug-a"]
        (cheap,) = opened.search("mug", filters={"price": (0, 5)}, limit=1).hits
        assert (cheap.id, cheap.fields["price"], cheap.fields["in_stock"]) == ("mug-b", 4.5, True)
        assert opened.search("mug", filters={"price": 9}).total == 2  # the columns that a change omits are untouched
        assert [hit.id for hit in opened.search("desk lamp").hits] == ["0042"]
        assert {"mug-a", "42"}.isdisjoint(ids(opened.recommend()))


def test_a_change_names_a_product_a_variant_or_a_sku(shop):
    shop.update_products([{"id": "shirt", "price": 30}, {"id": "SH-M", "price": 31}, {"id": "shirt-s", "hidden": 1}])
    for opened in now_and_after_a_build(shop):
        fields = opened.search("shirt").hits[0].fields
        assert (fields["id"], fields["price"]) == ("shirt-m", 31)
    assert stored(shop, "catalog")["price"].to_list()[2:4] == [30, 31]


def test_a_change_can_be_undone_and_a_cell_emptied(shop):
    shop.update_products([{"id": "42", "hidden": True, "in_stock": False}])
    shop.update_products([{"id": "42", "hidden": None, "in_stock": None, "price": None}])
    for opened in now_and_after_a_build(shop):
        fields = opened.search("desk lamp").hits[0].fields
        assert (fields["id"], fields["in_stock"], "price" in fields) == ("42", True, False)


def test_new_products_and_text_are_searched_from_the_next_build(shop):
    shop.update_products([{"id": "rug", "title": "Wool rug", "tags": "soft, warm"}, {"id": "42", "title": "Torch"}])
    shop.update_products([{"id": "rug", "price": 80}])
    shop.build()
    fields = shop.search("wool rug").hits[0].fields
    assert (fields["price"], fields["tags"], ids(shop.search("torch"))) == (80, ["soft", "warm"], ["42"])


def test_a_change_to_a_product_reaches_its_new_variant(shop):
    shop.update_products([{"id": "shirt-l", "group_id": "shirt", "title": "Linen shirt"}])
    shop.update_products([{"id": "shirt", "price": 1}])
    assert stored(shop, "catalog").filter(group_id="shirt")["price"].to_list() == [1, 1, 1]


def test_no_value_of_a_private_column_can_stop_later_builds(shop):
    for id_, value in zip(["42", "0042", "mug-a", "mug-b"], [{"name": "x"}, ["y"], 3, None], strict=True):
        shop.update_products([{"id": id_, "supplier": value}])
    assert shop.build().products == 6
    assert stored(shop, "catalog")["supplier"].to_list()[:2] == ['["y"]', '{"name":"x"}']


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": "gone", "price": 1}, "row 2: id 'gone' is not in the catalog"),
        ({"id": "42", "price": "free"}, "row 2: price 'free' is not a number"),
        ({"id": "42", "title": None}, "row 2: the title is empty"),
        ({"price": 1}, "row 2: the id is empty"),
        ({"id": "42", "instock": False}, "the catalog has no column 'instock'"),
    ],
)
def test_a_bad_change_stops_its_batch(shop, change, cause):
    with pytest.raises(InputError, match=cause):
        shop.update_products([{"id": "0042", "hidden": True}, change])
    assert ids(shop.search("oak desk")) == ["0042"]


def test_the_later_of_an_import_and_a_change_wins(shop):
    shop.update_products([{"id": "42", "price": 1}])
    shop.import_catalog(CATALOG[1:])
    shop.update_products([{"id": "mug-a", "price": 2}, {"id": "0042", "price": 3}])  # still served, but removed
    prices = dict(stored(shop, "catalog").select("id", "price").rows())
    assert (prices["42"], prices["mug-a"], "0042" in prices) == (35.5, 2, False)


def test_a_change_made_during_a_build_is_not_lost(shop):
    shop.build(lambda stage, done, total: shop.update_products([{"id": "42", "price": 1}]))
    assert shop.search("desk lamp").hits[0].fields["price"] == 1
