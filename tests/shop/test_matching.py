"""Events find their products by whatever name they use, whichever of the two files comes first."""

import pytest
from readers.exports import ga4
from shop.samples import event, stored

from floorwalker import InputError, Shop
from floorwalker.data.catalog import PRODUCT_ID, item_names

CATALOG = [
    {"id": "desk", "title": "Oak  Desk", "sku": "DK-1", "barcode": "0123"},
    {"id": "s", "group_id": "shirt", "title": "Linen shirt"},
    {"id": "m", "group_id": "shirt", "title": "Linen shirt"},
    {"id": "mug-a", "title": "Stone mug"},
    {"id": "mug-b", "title": "Stone mug"},
]
TITLES = {"g1": "oak desk", "g2": "Linen shirt", "g3": "Stone mug", "m": "Oak desk"}
LOG = [ga4("view_item", 0, {"item_id": item, "item_name": title}) for item, title in TITLES.items()]


def products_of(shop):
    catalog = stored(shop, "catalog")
    ids = catalog.select(PRODUCT_ID).to_series().unique(maintain_order=True)
    numbers = dict(item_names(catalog).rows())
    return {item: ids[numbers[item]] for item in stored(shop, "events")["item"] if item in numbers}


def test_by_id_variant_sku_or_barcode(tmp_path):
    items = {"shirt": "shirt", "m": "shirt", "DK-1": "desk", "0123": "desk"}
    _, report = Shop(tmp_path).import_data(CATALOG, [event("view", item) for item in [*items, "123"]])
    assert (products_of(Shop(tmp_path)), report.unmatched) == (items, 1)


@pytest.mark.parametrize("order", ["together", "catalog first", "events first"])
def test_by_a_title_that_one_product_has(tmp_path, order):
    shop, steps = Shop(tmp_path), [{"catalog": CATALOG}, {"events": LOG}]
    for step in {"together": [steps[0] | steps[1]], "catalog first": steps, "events first": steps[::-1]}[order]:
        shop.import_data(**step)
    assert products_of(shop) == {"g1": "desk", "g2": "shirt", "m": "shirt"}  # an id outranks a title
    assert shop.import_events(LOG).added == 0


def test_a_match_outlasts_a_new_catalog_and_a_new_title(tmp_path):
    shop = Shop(tmp_path)
    shop.import_data(CATALOG, LOG)
    shop.import_catalog([CATALOG[0] | {"title": "Writing table"}, *CATALOG[1:]])
    assert products_of(shop)["g1"] == "desk"


def test_an_item_whose_titles_disagree_matches_neither(tmp_path):
    Shop(tmp_path).import_data(CATALOG, [*LOG, ga4("view_item", 1, {"item_id": "g1", "item_name": "Linen shirt"})])
    assert "g1" not in products_of(Shop(tmp_path))


def test_a_mapping_may_come_at_any_time_and_overrules_titles(tmp_path):
    shop = Shop(tmp_path)
    shop.import_events(LOG, items=[{"item": "g3", "id": "mug-b"}])
    shop.import_catalog(CATALOG)
    shop.import_data(items=[{"item": "g2", "id": "DK-1"}])
    shop.import_events(LOG)
    assert products_of(shop) == {"g1": "desk", "g2": "desk", "g3": "mug-b", "m": "shirt"}
    with pytest.raises(InputError, match="row 2: item 'g1' has another id"):
        shop.import_data(items=[{"item": "g1", "id": "s"}, {"item": "g1", "id": "desk"}])


def test_a_log_that_matches_almost_nothing_is_refused_with_examples(tmp_path):
    shop, log = Shop(tmp_path / "shop"), [event("view", f"x{n}") for n in range(30)] + [event("view", "desk")]
    shop.import_catalog(CATALOG)
    with pytest.raises(InputError, match=r"Only 1 of 31 .* 'x0', 'x1'.* 'desk', 's'.* 'DK-1'.*--items.*--force"):
        shop.import_events(log)
    assert stored(shop, "events").is_empty()
    assert shop.import_data(events=log, force=True)[1].unmatched == 30

    Shop(tmp_path / "other").import_events(log)
    assert "Only 1 of 31" in Shop(tmp_path / "other").import_catalog(CATALOG).warning


@pytest.mark.parametrize("format", ["parquet", "jsonl", "csv"])
def test_an_export_keeps_matches_and_what_may_yet_match(tmp_path, format):
    old, new, out = Shop(tmp_path / "old"), Shop(tmp_path / "new"), tmp_path / "out"
    old.import_data(CATALOG, [*LOG, ga4("view_item", 0, "g4")], items=[{"item": "g4", "id": "mug-b"}])
    old.export(out, format)
    new.import_data(out / f"catalog.{format}", out / f"events.{format}", items=out / f"items.{format}")
    new.import_catalog([CATALOG[0] | {"title": "Ash desk"}, *CATALOG[1:4], CATALOG[4] | {"title": "Clay mug"}])
    assert products_of(new) == {"g1": "desk", "g2": "shirt", "g3": "mug-a", "g4": "mug-b", "m": "shirt"}


def test_a_code_that_two_products_share_names_neither(make_shop):
    codes = {"s": "SH", "m": "SH", "mug-a": "MUG", "mug-b": "MUG"}
    shop = make_shop([row | {"sku": codes.get(row["id"]), "barcode": "0"} for row in CATALOG])
    log = [event("purchase", item, user=item) for item in ("SH", "MUG", "0")]
    assert (shop.import_events(log).unmatched, products_of(shop)) == (2, {"SH": "shirt"})
    assert shop.record([event("purchase", "MUG", user="live")]).unmatched == 1
    assert "1 SKUs, such as 'MUG'" in " ".join(finding.text for finding in shop.check().findings if not finding.ok)
    with pytest.raises(InputError, match="'MUG'"):
        shop.update_products([{"id": "MUG", "price": 1.0}])
    shop.import_data(items=[{"item": "MUG", "id": "mug-b"}])
    assert products_of(shop)["MUG"] == "mug-b"
