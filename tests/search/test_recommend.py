"""Recommendations of each kind, in a shop where campers and bakers keep to their own shelves."""

import random

import pytest
from shops import Log, titled

from floorwalker import InputError, Shop

SHELVES = {"camp": "Canvas camping", "bake": "Silicone baking", "swim": "Neoprene swimming"}
CATALOG = [
    {"id": f"{shelf}{n}", "title": f"{words} thing{n}", "category": shelf, "price": float(n)}
    for shelf, words in SHELVES.items()
    for n in range(10)
] + [
    {"id": "fresh", "title": "Canvas camping hammock", "category": "camp"},
    *({"id": id_, "title": id_, "category": "other"} for id_ in ("bag", "torch", "battery", "coffee", "hit")),
]


def log():
    rng, events = random.Random(0), Log()
    for n in range(90):
        shelf = list(SHELVES)[n % 3]
        for item in [f"{shelf}{k}" for k in rng.sample(range(10), 4)]:
            events.add(f"{shelf}er{n}", "purchase", item)
        events.add(f"{shelf}er{n}", "purchase", "bag", order_id=f"o{n}")
        if n < 12:
            events.add(f"{shelf}er{n}", "purchase", "torch", order_id=f"o{n}")
            events.add(f"{shelf}er{n}", "purchase", "battery", order_id=f"o{n}")
            for _ in range(3):
                events.add(f"{shelf}er{n}", "purchase", "coffee")
    events.skip(days=60)
    for n in range(15):
        events.add(f"late{n}", "purchase", "hit")
    return events


@pytest.fixture(scope="module")
def shop(make_shop):
    return make_shop(CATALOG, log())


def ids(found):
    return [hit.id for hit in found.hits]


def shelves(found):
    return {hit.fields["category"] for hit in found.hits} - {"other"}


def act(shop, user, *actions):
    for event, item, *rating in actions:
        shop.record([{"user": user, "event": event, "item": item, "rating": rating[0] if rating else None}])


def test_for_you_is_from_the_shoppers_shelf_less_what_they_have(shop):
    found = shop.recommend(user="camper30", limit=5)
    owned = {event["item"] for event in log() if event["user"] == "camper30"}
    assert (shelves(found), found.fallback) == ({"camp"}, False)
    assert owned.isdisjoint(ids(shop.recommend(user="camper30", limit=100)))


def test_a_new_shopper_is_understood_at_once_and_recent_actions_count_more(shop):
    act(shop, "drifter", ("purchase", "camp1"))
    assert shelves(shop.recommend(user="drifter", limit=4)) == {"camp"}
    act(shop, "drifter", ("purchase", "bake1"))
    assert shelves(shop.recommend(user="drifter", limit=4)) == {"bake"}


def test_a_purchase_counts_for_more_than_a_later_view(shop):
    act(shop, "browser", ("purchase", "swim1"), ("view", "bake1"))
    assert shelves(shop.recommend(user="browser", limit=4, filters={"not": {"id": "bake1"}})) == {"swim"}


def test_one_star_pulls_in_no_more_of_the_same(shop):
    act(shop, "critic", ("purchase", "swim1"), ("purchase", "bake1"), ("rating", "bake1", 1))
    assert shelves(shop.recommend(user="critic", limit=5)) == {"swim"}


def test_a_product_with_no_events_is_reached_through_its_text(shop):
    assert "fresh" in ids(shop.recommend(user="camper30"))
    found = shop.recommend(item="fresh", explain=True)
    assert shelves(found) == {"camp"}
    assert not any("chosen by" in hit.explanation["reason"] for hit in found.hits)


def test_the_best_seller_is_not_similar_to_everything(shop):
    assert ids(shop.recommend(item="torch"))[0] in ("battery", "coffee")
    assert shelves(shop.recommend(item="bake3", limit=5)) == {"bake"}
    assert not {"bag", "bake3"} & set(ids(shop.recommend(item="bake3", limit=5)))


def test_bought_together_is_by_order(shop):
    assert ids(shop.recommend(item="torch", kind="bought-together")) == ["battery", "bag"]


def test_buy_again_puts_the_staple_first(shop):
    assert ids(shop.recommend(user="camper0", kind="buy-again"))[0] == "coffee"


def test_trending_is_not_popular(shop):
    assert ids(shop.recommend(kind="trending"))[0] == "hit"


@pytest.mark.parametrize("asked", [{}, {"user": "new-visitor"}, {"item": "gone"}, {"user": "x", "kind": "buy-again"}])
def test_too_little_to_go_on_gives_a_labelled_fallback(shop, asked):
    found = shop.recommend(**asked)
    assert (found.fallback, found.ranker, ids(found)[0]) == (True, "popular", "bag")


def test_a_hit_says_why_it_is_there(shop):
    act(shop, "curious", ("purchase", "swim2"))
    for hit in shop.recommend(user="curious", limit=3, explain=True).hits:
        assert sum(hit.explanation["signals"].values()) == pytest.approx(hit.score, abs=1e-4)
        assert hit.explanation.get("item", "swim2") == "swim2"
    why = shop.recommend(item="torch", kind="bought-together", explain=True).hits[0].explanation
    assert (why["reason"], why["item"]) == ("often ordered with", "torch")


def test_filters_stock_and_hiding_apply_with_no_build(make_shop):
    shop = make_shop(CATALOG, log())
    first, second, *rest = ids(shop.recommend(user="baker31", limit=5))
    shop.update_products([{"id": first, "hidden": True}, {"id": second, "in_stock": False}])
    assert ids(shop.recommend(user="baker31", limit=3)) == rest
    assert {hit.fields["price"] for hit in shop.recommend(user="baker31", filters={"price": (2, 3)}).hits} == {2, 3}


def test_a_shopper_who_has_everything_gets_nothing(make_shop):
    events = Log()
    for item in "abc":
        events.add("collector", "purchase", item)
    assert make_shop(titled(*"abc"), events).recommend(user="collector").hits == []


def test_a_kind_that_needs_an_item_says_so(shop):
    with pytest.raises(InputError, match="take an item"):
        shop.recommend(kind="similar")


@pytest.mark.parametrize(
    "asked",
    [
        {"user": "camper30"},
        {"user": "camper30", "filters": {"category": "swim"}},
        {"item": "bake3"},
        {"kind": "trending"},
        {"filters": {"price": (2, 3)}},
    ],
)
def test_a_shortlist_gives_what_scoring_the_whole_catalog_does(shop, monkeypatch, asked):
    whole = shop.recommend(**asked, limit=4)
    monkeypatch.setattr("floorwalker.search.signals.SMALL_CATALOG", 0)
    monkeypatch.setattr("floorwalker.search.signals.SHORTLISTED", 10)
    monkeypatch.setattr("floorwalker.search.learned.FAVOURITES", 4)
    shortlisted = Shop(shop.path).recommend(**asked, limit=4)
    assert shortlisted.hits == whole.hits
    assert "kind" not in asked or shortlisted.total < whole.total
