"""What matches, and in which order, in a shop with no events."""

import pytest
from shops import matches, titled

SKUS = [
    {"id": "valve", "title": "Ball valve", "sku": "VAL.0310-25"},
    {"id": "other valve", "title": "Gate valve 0310 25", "sku": "VAL.0310-32"},
    {"id": "pump", "title": "Sump pump", "sku": "PX-88412"},
]
CATALOG = SKUS + titled(
    *("Planner 2025", "Planner 2026", "iPhone 12 case", "Kettle KT-410", "Kettle KT-510", "Charger MX450"),
    *("Sun Hat", "AirPods", "SSD 64GB", "SSD 64 GB", "SSD 640GB", "Cups set", "Cap set", "Große Kühlbox"),
    *("京都まんじゅう", "京都茶碗", "東京タワー", "不锈钢保温杯", "Chocolate milk", "Milk chocolate"),
    *("Lamp shade", "Shade for desk lamp", "Brass desk lamp", "Pipe 1/2 in.", "Pipe 1-1/2 in.", "Pipe 12 in."),
    *("Stud 2 in. x 4 in.", "Stud 4 in. x 2 in.", "Cedar siding", "Cedar side", "Weather vane", "Bathroom vanity"),
    *("Ceiling fan", "Ceiling fan remote", "Sofa"),
)


@pytest.fixture(scope="module")
def shop(make_shop):
    return make_shop(CATALOG, settings='synonyms = [["couch", "sofa"], ["cool box", "kühlbox"]]')


@pytest.mark.parametrize(
    ("query", "only"),
    [
        ("planner 2026", ["Planner 2026"]),
        ("KT-410", ["Kettle KT-410"]),
        ("kt410", ["Kettle KT-410"]),
        ("px884", ["pump"]),
        ("88412", ["pump"]),
        ("sunhat", ["Sun Hat"]),
        ("air pods", ["AirPods"]),
        ("64gb", ["SSD 64GB", "SSD 64 GB"]),
        ("64 GB", ["SSD 64GB", "SSD 64 GB"]),
        ("cup set", ["Cups set"]),
        ("grosse kuhlbox", ["Große Kühlbox"]),
        ("京都", ["京都まんじゅう", "京都茶碗"]),
        ("保温杯", ["不锈钢保温杯"]),
        ("杯", ["不锈钢保温杯"]),
        ('1/2" pipe', ["Pipe 1/2 in."]),
        ("1.5 inch pipe", ["Pipe 1-1/2 in."]),
        ("couch", ["Sofa"]),
        ("cuoch", ["Sofa"]),
        ("cool box", ["Große Kühlbox"]),
        ("gorgeous sun hat", ["Sun Hat"]),
    ],
)
def test_only_these_match(shop, query, only):
    found = shop.search(query)
    assert sorted(matches(found)) == sorted(only)
    assert found.total == len(only)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("VAL.0310-25", "valve"),
        ("val031025", "valve"),
        ("chocolate milk", "Chocolate milk"),
        ("milk chocolate", "Milk chocolate"),
        ("lamp", "Brass desk lamp"),
        ("desk lamps", "Brass desk lamp"),
        ("2x4 stud", "Stud 2 in. x 4 in."),
        ("cedar siding", "Cedar siding"),
        ("cedar sides", "Cedar side"),
        ("fan ceiling", "Ceiling fan"),
    ],
)
def test_this_comes_first(shop, query, first):
    assert shop.search(query).hits[0].id == first


@pytest.mark.parametrize(
    ("typed", "rewritten"),
    [
        ("chargr mx450", "charger mx450"),
        ("plannr 2026", "planner 2026"),
        ("vaneity", "vanity"),
        ("ceilingfann", "ceiling fan"),
        ("cei ling fna remote", "ceiling fan remote"),
        ("brsas dsek lamp", "brass desk lamp"),
        ("iphone 13 case", None),
        ("planner 2027", None),
        ("kettle kt-610", None),
        ("Brass Desk Lamps", None),
        ("xylophone", None),
    ],
)
def test_rewrites(shop, typed, rewritten):
    assert shop.search(typed).rewritten == shop.understand(typed).rewritten == rewritten


def test_a_real_word_is_mended_only_where_the_catalog_plainly_has_the_phrase(make_shop):
    others = [f"{word} {n}" for word in ("Hammer", "Nail", "Screw", "Brush") for n in range(1000)]
    shop = make_shop(titled(*others, "Join bar", "Paint bar", *(f"Joint compound {n}" for n in range(20))))
    assert [shop.search(typed).rewritten for typed in ("join compound", "join hammer")] == ["joint compound", None]


def test_the_rewrite_can_be_switched_off(shop):
    found = shop.search("plannr", rewrite=False)
    assert (found.rewritten, found.total, found.hits) == (None, 0, [])


def test_a_short_page_is_filled_with_looser_matches_that_do_not_count(shop):
    found = shop.search("planner 2026")
    assert [(hit.id, hit.partial) for hit in found.hits] == [("Planner 2026", False), ("Planner 2025", True)]
    assert found.total == 1


def test_the_typed_word_outranks_its_synonym(make_shop):
    shop = make_shop(titled("Sofa", "Couch"), settings='synonyms = [["couch", "sofa"]]')
    assert (matches(shop.search("couch")), matches(shop.search("sofa"))) == (["Couch", "Sofa"], ["Sofa", "Couch"])


def test_a_later_kanji_record_hides_no_earlier_one(make_shop):
    shop = make_shop(titled("京都まんじゅう"))
    shop.import_catalog(titled("京都茶碗"), merge=True)
    shop.build()
    assert shop.search("京都").total == 2


def test_the_stemmer_is_the_shops_languages(make_shop):
    shop = make_shop(titled("Chaussure de course", "Cheval à bascule"), settings='language = "french"')
    assert matches(shop.search("chevaux", rewrite=False)) == ["Cheval à bascule"]


def test_search_as_you_type(shop):
    for end in range(len("brass d"), len("brass desk lamp") + 1):
        found = shop.search("brass desk lamp"[:end], prefix=True)
        assert (matches(found), found.rewritten) == (["Brass desk lamp"], None)


@pytest.mark.parametrize(
    ("query", "marked"),
    [("kuhlbox", ["Kühlbox"]), ("sunhat", ["Sun", "Hat"]), ("brsas lamps", ["Brass", "lamp"]), ("茶碗", ["茶碗"])],
)
def test_highlights_mark_exactly_the_words(shop, query, marked):
    hit = shop.search(query, highlight=True).hits[0]
    assert [hit.fields["title"][start:end] for start, end in hit.highlights["title"]] == marked


@pytest.mark.parametrize(
    "query", ["(", "\\", "' OR 1=1 --", "a" * 512, "lamp " * 100, "\x00\x1f", "-", "🙂 x*", "^lamp"]
)
def test_odd_queries_are_just_text(shop, query):
    found = shop.search(query, highlight=True, explain=True)
    assert found.total >= len(matches(found))
    assert all("lamp" in hit.lower() for hit in matches(found)) or "lamp" not in query


def test_a_very_common_word_fills_no_page_by_itself_but_still_matches(make_shop):
    shop = make_shop(titled(*(f"Black mug {n}" for n in range(2050)), "Black kettle", "Steel kettle", "Plain rug"))
    assert [hit.id for hit in shop.search("black kettle").hits] == ["Black kettle", "Steel kettle"]
    assert shop.search("black rug", rewrite=False).total == 2052
    assert len(shop.search("mug 7").hits) == 10
