"""ROSE's three uses in a shop, and suggestions."""

import pytest
from shops import Log, matches

CATALOG = [
    {"id": id_, "title": title, "category": f"Home > {kind}", "brand": "Acme"}
    for id_, title, kind in [
        ("machine", "Quiet Steel Built-in Dishwasher with Third Rack", "Appliances"),
        ("slim", "Slimline White Freestanding Dishwasher with Timer", "Appliances"),
        ("pods", "Dishwasher Pods", "Detergents"),
        ("salt", "Dishwasher Salt", "Detergents"),
        ("game", "Modern Warfare 3", "Games"),
        ("red", "Red Kettle", "Kettles"),
        ("blue", "Blue Kettle", "Kettles"),
        ("knife", "Hunting Knife", "Knives"),
    ]
] + [{"id": "secret", "title": "Unannounced Gramophone", "hidden": True}]


def log():
    events = Log()
    for n in range(6):
        events.choose(f"a{n}", "dishwasher", "machine")
        events.choose(f"b{n}", "cod mw3", "game")
        events.choose(f"c{n}", "kettle", "blue")
        events.choose(f"d{n}", "kettel", "blue")
        events.choose(f"e{n}", "kettle buy from evil dot com", "red")
        events.choose(f"f{n}", "quiet dishwasher", "machine")
    for _ in range(50):
        events.choose("loner", "steel rack timer", "machine")
        events.choose("loner", "kettle", "knife")
    return events


@pytest.fixture(scope="module")
def shop(make_shop):
    return make_shop(CATALOG, log(), 'blocklist = ["knives"]')


def test_a_typo_of_shoppers_own_words_is_mended_and_finds_what_they_chose(shop):
    found = shop.search("codd mw3")
    assert (found.rewritten, matches(found)) == ("cod mw3", ["game"])
    assert shop.search("cod mw4").rewritten is None


def test_a_common_typo_is_not_learned_as_a_word(shop):
    assert shop.search("kettel").rewritten == "kettle"


def test_spellings_share_one_history(shop):
    shares = [shop.search(query, explain=True).hits[0] for query in ("kettle", "Kettles", "kettel", "ketle")]
    assert {hit.id for hit in shares} == {"blue"}
    assert [hit.explanation["features"]["chosen"] for hit in shares] == pytest.approx([2.565] * 4, abs=0.001)  # ln 13


def test_one_shopper_cannot_make_a_product_match(shop):
    assert sorted(matches(shop.search("kettle"))) == ["blue", "red"]


def test_a_query_that_matches_nothing_is_not_answered_with_what_followed_one_other(shop):
    found = shop.search("xylophone")
    assert (found.total, found.hits) == (0, [])  # though shoppers chose a game after `cod`, which no product has either


def test_the_type_that_shoppers_mean_comes_first_and_the_rest_stay(shop):
    found = shop.search("dishwasher")
    assert found.product_type == "Appliances"
    assert matches(found)[:2] == ["machine", "slim"]
    assert found.total == 4
    assert shop.understand("dishwasher pods").product_type == "Detergents"


def test_a_rare_query_takes_its_neighbours_type(shop):
    understood = shop.understand("acme dishwashr")
    assert (understood.rewritten, understood.product_type) == ("acme dishwasher", "Appliances")
    assert 0.3 < understood.confidence <= 1


def test_the_catalog_alone_puts_dishwashers_before_pods(make_shop):
    assert set(matches(make_shop(CATALOG).search("dishwasher"))[:2]) == {"machine", "slim"}


def test_stored_work_holds_neither_a_shoppers_order_nor_old_stock(make_shop):
    shop = make_shop(CATALOG, log())
    shop.record([{"user": "fan", "event": "purchase", "item": "red", "event_id": str(n)} for n in range(9)])
    assert matches(shop.search("ketle", user="fan")) == ["red", "blue"]
    assert matches(shop.search("ketle")) == ["blue", "red"]
    shop.update_products([{"id": "blue", "in_stock": False}])
    assert matches(shop.search("ketle")) == ["red", "blue"]


def test_suggestions_put_good_queries_first_and_forgive_typos(shop):
    assert shop.suggest("dish")[0] == "dishwasher"
    assert shop.suggest("qui")[0] == "quiet dishwasher"
    assert "dishwasher pods" in shop.suggest("pod")
    assert "blue kettle" in shop.suggest("blue kettel")


@pytest.mark.parametrize(
    ("typed", "never"), [("kettle b", "evil"), ("steel r", "timer"), ("hunt", "knife"), ("unan", "unannounced")]
)
def test_what_is_planted_private_blocked_or_hidden_is_never_suggested(shop, typed, never):
    assert never not in " ".join(shop.suggest(typed, limit=100))


def test_a_rewrite_gives_no_hidden_product_away(shop):
    found = shop.search("gramophon")
    assert (found.rewritten, matches(found)) == (None, [])
