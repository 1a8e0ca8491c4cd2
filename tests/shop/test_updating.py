import logs
import pytest
from shop.samples import CATALOG, event, ids, stored

from floorwalker import InputError, Shop
from floorwalker.store.snapshots import Snapshots


@pytest.fixture
def written(monkeypatch):
    """The labels of the snapshots that are written."""
    labels, write = [], Snapshots.write
    monkeypatch.setattr(Snapshots, "write", lambda *given: labels.append(write(*given)) or labels[-1])
    return labels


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


def test_new_products_and_text_are_searched_filtered_and_recommended_with_no_build(shop, written):
    build = shop.search().snapshot
    shop.update_products([{"id": "rug", "title": "Wool rug", "tags": "soft, warm"}, {"id": "42", "title": "Torch"}])
    shop.update_products([{"id": "rug", "price": 80}])
    shop.update_products([{"id": "mug-d", "title": "Stone mug", "brand": "Dale", "category": "Kitchen > Mugs"}])
    shop.record([event("purchase", "rug", user="u")])
    assert (Shop(shop.path).search().snapshot, len(written), len(shop.snapshots())) == (build, 1, 1)
    for opened in now_and_after_a_build(shop):
        fields = opened.search("wool rug").hits[0].fields
        assert (fields["price"], fields["tags"], ids(opened.search("torch"))) == (80, ["soft", "warm"], ["42"])
        assert (ids(opened.search("desk")), opened.search("torchh").rewritten) == (["0042"], "torch")
        assert ids(opened.search(filters={"brand": "dale"})) == ["mug-d"]
        assert "mug-d" in ids(opened.recommend(item="mug-a"))
        assert ids(opened.recommend(user="u", kind="buy-again")) == ["rug"]
        assert (opened.suggest("woo"), opened.suggest("desk l")) == (["wool rug"], [])


def test_prices_stock_and_unchanged_text_cost_no_refresh(shop, written):
    shop.update_products([CATALOG[1] | {"price": 1, "tags": [], "image": "/new.png", "supplier": "Another"}])
    shop.update_products([{"id": "shirt", "in_stock": False, "hidden": False}, {"id": "mug-a", "hidden": True}])
    assert (shop.search("lamp").hits[0].fields["image"], written) == ("/new.png", [])


def test_an_imported_catalog_is_served_from_the_next_request(shop):
    other = Shop(shop.path)
    shop.update_products([{"id": "42", "price": 1}])
    assert other.search("lamp").hits[0].fields["price"] == 1
    shop.import_catalog([CATALOG[1] | {"price": 2}, *CATALOG[2:4], CATALOG[4] | {"hidden": True}, *CATALOG[5:]])
    for opened in (other, *now_and_after_a_build(shop)):
        assert opened.search("lamp").hits[0].fields["price"] == 2
        assert set(ids(opened.search())) == set(ids(opened.recommend())) == {"42", "shirt", "mug-b", "mug-c"}
        assert (opened.search("DK-1").total, opened.suggest("oak")) == (0, [])
        with pytest.raises(InputError, match="names no product"):
            opened.update_products([{"id": "0042", "hidden": False}])


def test_a_refresh_brings_in_no_new_settings_and_survives_the_loss_of_a_public_column(shop):
    (shop.path / "settings.toml").write_text('public = ["supplier"]')
    shop.update_products([{"id": "42", "title": "Torch"}])
    assert "supplier" not in shop.search("torch").hits[0].fields
    shop.build()
    shop.import_catalog([{"id": row["id"], "title": row["title"]} for row in CATALOG])
    assert shop.search("lamp").hits[0].fields == {"id": "42", "title": "Desk lamp", "in_stock": True}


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
        ({"id": "gone", "price": 1}, "row 2: id 'gone' names no product"),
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
    shop.update_products([{"id": "mug-a", "price": 2}])
    prices = dict(stored(shop, "catalog").select("id", "price").rows())
    assert (prices["42"], prices["mug-a"], "0042" in prices) == (35.5, 2, False)


def test_changes_made_during_a_build_are_served_at_once_and_the_build_does_not_undo_them(shop):
    def change(stage, done, total):
        if stage == "Learning from all events" and not done:
            shop.import_catalog(CATALOG[1:])
            shop.update_products([{"id": "42", "price": 1}, {"id": "rug", "title": "Wool rug"}])
            seen.append(prices(shop))

    def prices(opened):
        return {hit.id: hit.fields.get("price") for hit in opened.search(filters={"id": ["0042", "42", "rug"]}).hits}

    seen, worker = [], Shop(shop.path)
    shop.build(change)
    with worker._follower.attended():  # so that it is served just what the build published
        assert [prices(worker)] == seen == [{"42": 1, "rug": None}]


@pytest.mark.slow
def test_a_refresh_keeps_what_was_learned(make_shop):
    def answers():
        found = (
            shop.search("lamp", user="u1", filters={"brand": logs.BRANDS}),
            shop.recommend(user="u1", filters={"brand": logs.BRANDS}),
        )
        return [(each.ranker, ids(each)) for each in found]

    shop = make_shop(logs.CATALOG, logs.searches(logs.fickle))
    shop.record([{"user": "u1", "event": "click", "item": "rug-Acme-2"}])
    before, taste = answers(), shop._follower.view().snapshot.learned.factors.item_vectors
    shop.import_catalog([{"id": "first", "title": "Teapot", "brand": "Aardvark"}, *logs.CATALOG[::-1]])
    assert answers() == before and before[0][0] == "nam"
    assert (shop._follower.view().snapshot.learned.factors.item_vectors == taste).all()

    shop.update_products([{"id": "new", "title": "lamp model2", "brand": "Elm", "category": "lamp", "price": 70}])
    assert "new" in ids(shop.search("lamp", user="u1"))
    offered = shop.recommend(user="u1", filters={"id": "new"}, explain=True)
    assert (offered.ranker, ids(offered)) == ("blend", ["new"])

    shop.import_events([event("click", "new", -(10**7), user="a-newcomer")])  # who is numbered first
    before = shop.search("lamp", user="u1").hits
    shop.build()
    shop.rollback()
    assert [hit.id for hit in shop.search("lamp", user="u1").hits] == [hit.id for hit in before]
