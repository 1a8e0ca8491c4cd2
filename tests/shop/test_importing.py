import polars as pl
import pytest
from shop.samples import CATALOG, SECRET, START, event, files_with, ids, stored
from typer.testing import CliRunner

from floorwalker import InputError, Shop, ShopError
from floorwalker.cli.importing import commands
from floorwalker.data.requests import SearchRequest

LOG = [event("view", "42", user="u", event_id="e1"), event("view", "42", user="u"), event("view", "gone", user="u")]


@pytest.fixture
def unbuilt(tmp_path):
    shop = Shop(tmp_path / "new [shop]?")
    shop.import_data(CATALOG, LOG)
    return shop


def contents(shop):
    return stored(shop, "catalog").rows(), stored(shop, "events").rows(), sorted((shop.path / "tables").iterdir())


def test_the_reports(tmp_path):
    catalog, events = Shop(tmp_path).import_data(CATALOG, [row | {"browser": "x"} for row in LOG + LOG[:1]])
    assert (catalog.products, catalog.variants, catalog.added, catalog.private_columns) == (6, 7, 6, ["supplier"])
    assert (events.added, events.repeated, events.unmatched, events.ignored_columns) == (3, 1, 1, ["browser"])


def test_importing_twice_changes_nothing_even_in_another_format(unbuilt, tmp_path):
    before = contents(unbuilt)[:2]
    pl.DataFrame(LOG).with_columns(pl.col("time").dt.epoch("ms")).write_csv(tmp_path / "log.csv")
    catalog, events = unbuilt.import_data(CATALOG, tmp_path / "log.csv")
    assert (catalog.added, catalog.removed, events.added, events.repeated) == (0, 0, 0, 3)
    assert contents(unbuilt)[:2] == before


def test_an_event_is_known_by_its_id_or_else_by_its_content_and_time(unbuilt):
    assert unbuilt.import_events([event("cart", "0042", 5, event_id="e1")]).repeated == 1
    assert unbuilt.import_events([event("view", "42", 1, user="u"), event("view", "42", visitor="u")]).added == 2


def test_a_bad_file_leaves_the_shop_as_it_was(unbuilt, tmp_path):
    before = contents(unbuilt)
    (tmp_path / "log.csv").write_text("time,event,item\n2025-01-01,view,42\nsoon,view,42\n")
    with pytest.raises(InputError, match=r"log.csv, row 3: time 'soon' is not a time"):
        unbuilt.import_data(CATALOG[1:], tmp_path / "log.csv")
    with pytest.raises(InputError, match="no products"):
        unbuilt.import_catalog([], force=True)
    assert contents(unbuilt) == before


@pytest.mark.parametrize("merge", [False, True])
def test_a_bad_first_import_makes_no_folder(tmp_path, merge):
    with pytest.raises(InputError, match="no 'title' column"):
        Shop(tmp_path / "shop").import_catalog([{"id": "a"}], merge=merge)
    assert not list(tmp_path.iterdir())


def test_removing_most_products_takes_force(unbuilt):
    before = contents(unbuilt)
    with pytest.raises(InputError, match="would remove 4 of the shop's 6 products"):
        unbuilt.import_data(CATALOG[:2], [event("cart", "42")])
    assert contents(unbuilt) == before
    assert unbuilt.import_catalog(CATALOG[:4]).removed == 3
    assert unbuilt.import_catalog(CATALOG[:1], force=True).products == 1


def test_merging_keeps_the_rest_even_when_it_regroups_most_products(unbuilt):
    regrouped = [{"id": id_, "group_id": "all"} for id_ in ("42", "mug-a", "mug-b", "mug-c")]
    assert unbuilt.import_catalog(regrouped, merge=True).variants == len(CATALOG)
    assert stored(unbuilt, "catalog")["title"].to_list() == [row["title"] for row in CATALOG]


def test_an_imported_catalog_is_served_with_no_build(shop):
    shop.import_catalog([{"id": "new", "title": "Wool blanket"}], merge=True)
    assert ids(shop.search("wool blanket")) == ["new"]


def test_ids_are_unchanged_after_saving_and_loading(original):
    assert sorted(ids(Shop(original.path).search("desk"))) == ["0042", "42"]


def test_variants_are_one_product(original):
    found = original.search("shirt", filters={"size": "M"}, facets=["brand"])
    assert (ids(found), found.hits[0].fields["id"], found.facets) == (["shirt"], "shirt-m", {"brand": {"Hale": 1}})
    assert original.search("shirt", filters={"size": "M", "price": (0, 21)}).total == 0


def test_a_private_column_is_in_no_answer_snapshot_or_error(shop):
    shop.update_products([{"id": "42", "supplier": SECRET}])
    answers = [shop.search(explain=True), shop.recommend(explain=True), shop.rerank(["42"]), shop.suggest("zanz")]
    assert SECRET.lower() not in repr(answers).lower()
    assert shop.search(SECRET).hits == []
    for asked in ({"filters": {"supplier": SECRET}}, {"facets": ["supplier"]}, {"sort": "supplier"}):
        with pytest.raises(InputError) as private:
            shop.search(**asked)
        assert str(private.value).count("supplier") == 1  # the caller's own word, and not among the columns listed
    assert files_with(shop.path / "snapshots", SECRET) + files_with(shop.path / "snapshots", "supplier") == []


def test_settings_make_columns_public(shop):
    own = {"starRating": "4.5", "rooms": ["hall"], "sale": True, "spec": {"legs": 4}, "since": START, "blank": None}
    shop.import_catalog([{"id": "42", **own}], merge=True)
    (shop.path / "settings.toml").write_text(f"public = {['Supplier', *own]}")
    shop.build()
    assert shop.search(facets=["supplier"]).facets == {"supplier": {f"{SECRET} Trading": 6}}
    (hit,) = shop.search(filters={"star_rating": (4, 5), "rooms": "hall", "sale": True}).hits
    assert (hit.id, hit.fields["spec"], hit.fields["since"]) == ("42", '{"legs":4}', START.isoformat())


def test_several_searches_at_once(original):
    found = original.search_many([SearchRequest(query="oak desk"), SearchRequest(query="linen shirt")])
    assert list(map(ids, found)) == [["0042"], ["shirt"]]


@pytest.mark.parametrize(
    "events",
    [
        [event("search", query="mug", user="u", search_id="s"), event("click", "mug-b", user="u", search_id="s")],
        [event("search")],
        [event("impression", "42")],
        [event("click", "gone", search_id="unseen")],
        [event("rating", "42", user="u", rating=5)],
        [event("purchase", "SH-M", visitor="v")],
        pl.DataFrame(schema={"event": pl.String, "time": pl.String}),
        [],
    ],
    ids=["one click", "no query", "impression", "unknown all", "rating", "purchase", "no rows", "no columns"],
)
def test_a_tiny_log_keeps_the_text_ranker_and_says_why(tmp_path, events):
    shop = Shop(tmp_path)
    shop.import_data(CATALOG, events)
    report = shop.build()
    assert (report.ranker, report.events) == ("text", len(events))
    assert "Too few searches" in report.reason
    assert ids(shop.search("oak desk", user="u", visitor="v")) == ["0042"]
    assert shop.recommend(user="u", visitor="v").hits


def test_one_product_with_only_a_title(make_shop):
    shop = make_shop([{"id": 1, "title": "Desk"}])
    assert ids(shop.search("desk")) == ids(shop.recommend()) == ["1"]


def test_what_is_missing_is_said(tmp_path):
    shop = Shop(tmp_path / "shop")
    for action in (shop.search, shop.build, lambda: shop.record(LOG)):
        with pytest.raises(ShopError, match="There is no shop at"):
            action()
    shop.import_events(LOG)
    with pytest.raises(ShopError, match="has no catalog"):
        shop.build()
    with pytest.raises(ShopError, match="has not been built"):
        shop.search()


def test_the_command_takes_one_catalog_and_names_the_next_step(tmp_path):
    (tmp_path / "a.csv").write_text("id,title\na,Desk\n")
    command, catalog = [str(tmp_path / "shop")], ["--catalog", str(tmp_path / "a.csv")]
    twice = CliRunner().invoke(commands, ["import", *command, *catalog, *catalog])
    assert "--merge" in str(twice.exception) and not (tmp_path / "shop").exists()
    assert "floorwalker build" in CliRunner().invoke(commands, ["import", *command, *catalog]).output
