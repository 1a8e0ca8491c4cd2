import gc
import time
import weakref
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shop.samples import ids

from floorwalker import InputError, Shop
from floorwalker.data.rules import Pin


def lamp(id_, price, color="white", **columns):
    return {"id": id_, "title": "Desk lamp", "category": "Lighting > Lamps", "price": price, "color": color} | columns


CATALOG = [
    lamp("a", 30, brand="Nord"),
    lamp("b", 10, brand="Nord"),
    lamp("c", 20, "red", brand="Hale"),
    {"id": "bulb", "title": "Warm bulb", "category": "Lighting > Bulbs", "price": 2, "color": "red", "cost": 1},
    {"id": "gone", "title": "Old bulb", "category": "Lighting > Bulbs", "price": 1, "in_stock": False},
    {"id": "sofa", "title": "Linen sofa", "category": "Seating > Sofas", "price": 900, "color": "green"},
    {"id": "rug-s", "group_id": "rug", "title": "Wool rug", "size": "S", "price": 40, "sku": "RG-S"},
    {"id": "rug-l", "group_id": "rug", "title": "Wool rug", "size": "L", "price": 90, "sku": "RG-L"},
    *({"id": f"mug-{n}", "title": "Stone mug", "price": n, "in_stock": n % 9 > 0} for n in range(1, 131)),
]


@pytest.fixture(scope="module")
def built(make_shop):
    return make_shop(CATALOG)


@pytest.fixture
def shop(built):
    built.rules.replace([])
    return built


def add(shop, kind, **fields):
    return shop.rules.add({"kind": kind, **fields})


@pytest.mark.parametrize("query", ["lamp", "Lamps", "lammp"])
def test_a_pin_holds_for_the_plural_and_for_a_typo(shop, query):
    add(shop, "pin", query="lamp", item="c")
    assert [(hit.id, hit.pinned) for hit in shop.search(query, fill=False).hits] == [
        ("c", True),
        ("a", False),
        ("b", False),
    ]
    assert ids(shop.search("desk lamp")) == ["a", "b", "c"]


def test_a_rule_may_ask_for_words_in_a_query_or_for_a_product_type(shop):
    add(shop, "pin", query="lamp", match="contains", item="c")
    add(shop, "pin", product_type="sofa", item="rug", position=2)
    assert ids(shop.search("desk lamps")) == ["c", "a", "b"]
    assert ids(shop.search("desk")) == ["a", "b", "c"]
    assert ids(shop.search("linen sofa")) == ["sofa", "rug"]


def test_a_pin_does_not_leak_through_filters(shop):
    add(shop, "pin", query="lamp", item="c")
    assert shop.search("lamp", filters={"color": "green"}).hits == []
    assert ids(shop.search("lamp", filters={"color": "white"})) == ["a", "b"]


def test_a_pinned_product_appears_once(shop):
    add(shop, "pin", query="lamp", item="c")
    pages = [shop.search("lamp", limit=2, offset=offset) for offset in (0, 2)]
    assert [(ids(page), page.total) for page in pages] == [(["c", "a"], 3), (["b"], 3)]


def test_a_pin_brings_in_a_product_that_does_not_match_but_not_into_a_sort(shop):
    add(shop, "pin", query="lamp", item="bulb", position=2)
    add(shop, "pin", query="warm lamp", item="bulb")
    found = shop.search("lamp", facets=["color"])
    assert (ids(found), found.total, found.facets["color"]) == (["a", "bulb", "b", "c"], 4, {"white": 2, "red": 2})
    assert ids(shop.search("lamp", sort="price")) == ["b", "c", "a"]
    assert [hit.id for hit in shop.search("warm lamp").hits].count("bulb") == 1


def test_a_sold_out_product_is_not_pinned(shop):
    add(shop, "pin", item="gone")
    assert ids(shop.search("bulb")) == ["bulb", "gone"]
    assert "gone" not in ids(shop.search("lamp"))


def test_a_pin_beyond_the_last_match_still_comes_before_what_is_sold_out(shop):
    add(shop, "pin", query="bulb", item="bulb", position=10)
    assert ids(shop.search("bulb")) == ["bulb", "gone"]


def test_a_pin_by_sku_shows_that_variant(shop):
    add(shop, "pin", query="rug", item="RG-L")
    assert shop.search("rug").hits[0].fields["size"] == "L"


def test_the_newer_of_two_pins_gets_the_place(shop):
    add(shop, "pin", query="lamp", item="b")
    add(shop, "pin", query="lamp", item="c")
    assert ids(shop.search("lamp")) == ["c", "b", "a"]


@given(st.dictionaries(st.integers(1, 130), st.integers(1, 100), max_size=6), st.integers(7, 60))
def test_pages_fit_together_whatever_is_pinned(built, pins, limit):
    built.rules.replace(Pin(query="mug", item=f"mug-{n}", position=position) for n, position in pins.items())
    whole = ids(built.search("mug", limit=200))
    assert [id_ for at in range(0, 130, limit) for id_ in ids(built.search("mug", limit=limit, offset=at))] == whole
    assert len(set(whole)) == 130
    for n, position in pins.items():
        assert not n % 9 or position <= whole.index(f"mug-{n}") + 1 < position + len(pins)


def test_boosts_and_burying_move_products_and_leave_a_sort_alone(shop):
    add(shop, "boost", filters={"brand": "Hale"})
    assert ids(shop.search("lamp")) == ["c", "a", "b"]
    add(shop, "bury", query="lamp", items=["a", "c"])
    assert ids(shop.search("lamp")) == ["b", "c", "a"]
    why = [hit.explanation for hit in shop.search("lamp", explain=True, limit=3).hits]
    assert [(part.get("boost"), part.get("buried")) for part in why] == [(None, None), (5, True), (None, True)]
    assert ids(shop.search("lamp", sort="-price")) == ["a", "c", "b"]
    assert [hit.id for hit in shop.rerank(["a", "b", "c"], query="lamp").hits] == ["b", "c", "a"]


def test_a_boost_reaches_beyond_the_ranked_hundred_and_sold_out_stays_last(shop):
    add(shop, "boost", items=["mug-130", "mug-9"], factor=1000)
    add(shop, "bury", items=["mug-1"])
    found = ids(shop.search("mug", limit=200))
    assert found[0] == "mug-130"
    assert found[found.index("mug-1") + 1 :] == [f"mug-{n}" for n in range(9, 131, 9)]


def test_hiding_holds_in_totals_facets_sorts_and_fillers_and_beats_a_pin(shop):
    add(shop, "hide", query="lamp", match="contains", filters={"color": "red"})
    add(shop, "pin", query="lamp", item="c")
    found = shop.search("lamp", facets=["color"])
    assert (ids(found), found.total, found.facets) == (["a", "b"], 2, {"color": {"white": 2}})
    assert ids(shop.search("lamp", sort="price")) == ["b", "a"]
    assert not {"c", "bulb"} & {hit.id for hit in shop.search("warm desk lamp").hits}
    assert "c" in ids(shop.search("desk"))


def test_what_is_hidden_everywhere_is_neither_recommended_nor_suggested(shop):
    assert "sofa" in ids(shop.recommend(limit=200))
    assert shop.suggest("lin")
    add(shop, "hide", items=["sofa"])
    assert "sofa" not in ids(shop.recommend(limit=200))
    assert not shop.suggest("lin")
    assert not shop.rerank(["sofa"]).hits


def test_a_redirect_comes_with_the_results(shop):
    add(shop, "redirect", query="return policy", url="/help/returns")
    assert shop.search("Returns policy").redirect == "/help/returns"
    assert shop.search("policy").redirect is None


def test_synonyms_hold_at_once_even_after_a_typo_and_end_at_once(shop):
    assert not shop.search("couch").total
    rule = add(shop, "synonyms", words=["couch", "sofa"])
    assert [ids(shop.search(query)) for query in ("couch", "couches", "cuoch")] == [["sofa"]] * 3
    assert shop.search("couch").rewritten is None
    shop.rules.remove(rule.id)
    assert not shop.search("couch").total


def test_a_rewrite_can_be_blocked(shop):
    assert shop.search("lammp").rewritten == "lamp"
    add(shop, "verbatim", query="Lammp")
    assert shop.search("lammp").rewritten is None


def test_a_rule_starts_and_ends_by_itself(shop, monkeypatch):
    today = datetime.now(UTC).date()
    add(shop, "pin", query="lamp", item="c", start=str(today + timedelta(2)), end=str(today + timedelta(3)))
    noon = datetime(today.year, today.month, today.day, 12, tzinfo=UTC).timestamp()
    firsts = []
    for day in range(1, 5):
        monkeypatch.setattr(time, "time", lambda day=day: noon + 86_400 * day)
        firsts.append(ids(shop.search("lamp"))[0])
    assert firsts == ["a", "c", "c", "a"]


def test_rules_reach_other_processes_and_outlast_a_build(shop):
    other = Shop(shop.path)
    assert ids(other.search("lamp"))[0] == "a"
    add(shop, "pin", query="lamp", item="c")
    assert ids(other.search("lamp"))[0] == "c"
    shop.build()
    assert ids(other.search("lamp"))[0] == ids(Shop(shop.path).search("lamp"))[0] == "c"


def test_rules_go_to_text_and_back(shop, tmp_path):
    add(shop, "pin", query='say "lamp"', item="c", end="2999-01-01T09:00+01:00", note="Winter\nsale")
    add(shop, "boost", filters={"price": (None, 20), "not": {"brand": ["Nord"]}}, factor=2)
    add(shop, "synonyms", words=["couch", "sofa"])
    answers = [ids(shop.search(query)) for query in ("lamp", "couch")]
    (tmp_path / "rules.toml").write_text(text := shop.rules.as_text())
    shop.rules.replace([])
    assert len(shop.rules.load(tmp_path / "rules.toml")) == text.count("[[rules]]") == 3
    assert shop.rules.as_text() == text
    assert [ids(shop.search(query)) for query in ("lamp", "couch")] == answers


def test_a_file_may_have_toml_dates_and_a_bad_one_changes_nothing(shop, tmp_path):
    path = tmp_path / "rules.toml"
    path.write_text('[[rules]]\nkind = "pin"\nitem = "c"\nend = 2999-01-31\n', "utf-8-sig")
    (kept,) = shop.rules.load(path)
    path.write_text('[[rules]]\nkind = "pin"\nitem = "a"\n[[rules]]\nkind = "pin"\nitme = "b"\n')
    with pytest.raises(InputError, match=r"rules\.toml.*itme.*rules\[1\]"):
        shop.rules.load(path)
    path.write_text("")
    with pytest.raises(InputError, match="is empty"):
        shop.rules.load(path)
    assert shop.rules.list() == (kept,)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"kind": "pin", "item": "nothing"}, "not a product"),
        ({"kind": "pin", "item": "a", "query": "!!"}, "query"),
        ({"kind": "pin", "item": "a", "query": "_"}, "no words"),
        ({"kind": "pin", "item": "a", "start": "2027-02-01", "end": "2027-01-01"}, "ends before"),
        ({"kind": "pin", "item": "a", "start": "01/02/2027"}, "not a date"),
        ({"kind": "hide"}, "items or filters"),
        ({"kind": "hide", "filters": {"cost": 1}}, "cannot be used"),
        ({"kind": "redirect", "query": "x", "url": "javascript:alert(1)"}, "must begin with"),
        ({"kind": "redirect", "url": "/"}, "needs a query"),
        ({"kind": "synonyms", "words": ["a b c d e", "f"]}, "1 to 4 words"),
        ({"kind": "promote"}, "promote"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(shop, rule, cause):
    with pytest.raises(InputError, match=cause):
        shop.rules.add(rule)
    assert not shop.rules.list()


def test_a_replaced_snapshot_is_freed_at_once(shop):
    """Servers collect cycles rarely, so one through a snapshot would keep it mapped."""
    add(shop, "pin", query="lamp", item="c")
    shop.search("desk lammp", user="u", filters={"price": 30}, facets=["brand"], highlight=True)
    snapshot = shop._follower.view().snapshot
    parts = [weakref.ref(part) for part in (snapshot, snapshot.index, snapshot.products)]
    del snapshot
    Shop(shop.path).build()
    gc.disable()
    try:
        shop.search("lamp")
        assert [part() for part in parts] == [None] * 3
    finally:
        gc.enable()
