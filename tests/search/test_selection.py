"""Filters, facets, sorting and paging, against a plain reference."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shops import matches

from floorwalker import InputError

BRANDS, SIZES = ["Acme", "Bolt", "Crow"], ["S", "M", "L"]
_rng = random.Random(0)
SHIRTS = [
    {"id": f"p{n}-{size}", "group_id": f"p{n}", "title": f"Shirt model{n}", "brand": BRANDS[n % 3], "size": size}
    | {"price": float(_rng.randint(1, 20)), "in_stock": _rng.random() < 0.7, "category": "Clothes > Shirts"}
    for n in range(150)
    for size in _rng.sample(SIZES, _rng.randint(1, 3))
]
OTHERS = [
    {"id": "desk", "title": "Oak desk", "price": 90.0},
    {"id": "coaster", "title": "Oak coaster", "price": 2.0},
    {"id": "pad", "title": "Desk pad", "price": 5.0},
    {"id": "tv", "title": "Television", "ratio": "16:9", "temp": "-18C"},
    {"id": "cap-red", "group_id": "cap", "title": "Cap", "color": "Red", "sku": "CAP-1001"},
    {"id": "cap-blue", "group_id": "cap", "title": "Cap", "color": "Blue", "sku": "CAP-1002"},
]

conditions = st.recursive(
    st.fixed_dictionaries(
        {},
        optional={
            "brand": st.lists(st.sampled_from([*BRANDS, "Nobody"]), max_size=3),
            "size": st.sampled_from(SIZES),
            "price": st.tuples(st.integers(0, 12), st.integers(8, 21)),
            "in_stock": st.booleans(),
        },
    ),
    lambda inner: (
        st.dictionaries(st.sampled_from(["and", "or"]), st.lists(inner, max_size=3))
        | st.fixed_dictionaries({"not": inner})
    ),
    max_leaves=5,
)


def holds(filters, row):
    def one(name, wanted):
        if name in ("and", "or"):
            return (all if name == "and" else any)(holds(part, row) for part in wanted)
        if name == "not":
            return not holds(wanted, row)
        if name == "price":
            return wanted[0] <= row[name] <= wanted[1]
        return row[name] in wanted if isinstance(wanted, list) else row[name] == wanted

    return all(one(*condition) for condition in filters.items())


@pytest.fixture(scope="module")
def shop(make_shop):
    return make_shop(SHIRTS + OTHERS, settings='public = ["ratio", "temp"]')


@given(conditions)
def test_filters_hold_on_one_variant_and_counts_are_per_product(shop, filters):
    kept = [row for row in SHIRTS if holds(filters, row)]
    found = shop.search("shirt", filters=filters, facets=["brand", "size"], limit=1000)
    assert sorted(matches(found)) == sorted({row["group_id"] for row in kept})
    assert found.total == len(matches(found))
    assert all(holds(filters, hit.fields) for hit in found.hits)
    for name in "brand", "size":
        assert found.facets[name] == Counter(value for _, value in {(row["group_id"], row[name]) for row in kept})


@given(conditions, st.sampled_from(["price", "price:desc"]))
def test_a_product_sorts_by_its_best_variant_that_passes(shop, filters, sort):
    sign, best = -1 if "desc" in sort else 1, {}
    for row in filter(lambda row: holds(filters, row), SHIRTS):
        best[row["group_id"]] = min(best.get(row["group_id"], 99), sign * row["price"])
    hits = shop.search("shirt", filters=filters, sort=sort, limit=1000).hits
    assert [sign * hit.fields["price"] for hit in hits] == sorted(best.values())


@given(st.integers(1, 60), st.sampled_from([None, "price"]))
def test_pages_neither_repeat_nor_skip(shop, limit, sort):
    pages = [shop.search("shirt", sort=sort, limit=limit, offset=offset) for offset in range(0, 150, limit)]
    assert [id_ for page in pages for id_ in matches(page)] == matches(shop.search("shirt", sort=sort, limit=150))


def test_sold_out_products_come_last(shop):
    stock = [hit.fields["in_stock"] for hit in shop.search("shirt", limit=150).hits]
    assert stock == sorted(stock, reverse=True)
    assert sum(stock) == len({row["group_id"] for row in SHIRTS if row["in_stock"]}) < 150


def test_cheapest_first_shows_no_loose_match(shop):
    found = shop.search("oak desk", sort="price")
    assert ([hit.id for hit in found.hits], found.total) == (["desk"], 1)


def test_facet_values_are_taken_whole(shop):
    found = shop.search(filters={"ratio": "16:9", "temp": "-18C"}, facets=["ratio", "temp"])
    assert (matches(found), found.facets) == (["tv"], {"ratio": {"16:9": 1}, "temp": {"-18C": 1}})


def test_a_product_is_in_each_category_above_its_own(shop):
    found = shop.search(filters={"category": "clothes"}, facets=["category"])
    assert found.facets["category"] == {"Clothes": 150, "Clothes > Shirts": 150}


@pytest.mark.parametrize(
    ("query", "variant"), [("blue cap", "cap-blue"), ("red cap", "cap-red"), ("cap1002", "cap-blue")]
)
def test_the_variant_shown_is_the_one_asked_for(shop, query, variant):
    hit = shop.search(query).hits[0]
    assert (hit.id, hit.fields["id"]) == ("cap", variant)


@pytest.mark.parametrize(
    ("asked", "named"),
    [
        ({"filters": {"colour": "red"}}, "colour"),
        ({"filters": {"price": "low"}}, "price"),
        ({"sort": "brand"}, "brand"),
    ],
)
def test_what_cannot_be_applied_is_refused_not_ignored(shop, asked, named):
    with pytest.raises(InputError, match=named):
        shop.search("no such thing", **asked)
