from shops import Log, matches

LAMPS = [{"id": f"lamp{n}", "title": f"Lamp model{n}", "category": "Lamps"} for n in range(120)]
NEW = [
    {"id": "new", "title": "Lamp of a new design", "category": "Lamps"},
    {"id": "bulb", "title": "Lamp bulb", "category": "Bulbs"},
]


def test_a_new_product_is_seated_on_the_first_page_until_it_is_no_longer_new(make_shop):
    events = Log()
    for n in range(240):
        events.choose(f"u{n}", "lamp", f"lamp{n % 120}")
    shop = make_shop(LAMPS, events)
    shop.import_catalog(NEW, merge=True)
    for _ in range(2):  # it is still new at the next build
        shop.build()
        everything = matches(shop.search("lamp", limit=200))
        assert (everything.index("new"), everything[-1], len(set(everything))) == (5, "bulb", 122)
    assert [id_ for at in range(0, 122, 7) for id_ in matches(shop.search("lamp", limit=7, offset=at))] == everything
    assert "new" not in matches(shop.search("lamp", filters={"not": {"id": "new"}}))

    events.skip(days=15)
    events.choose("u0", "lamp", "lamp0")
    shop.import_events(events)
    shop.build()
    assert "new" not in matches(shop.search("lamp"))
