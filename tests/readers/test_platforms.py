"""Platforms' catalog exports give the right products and variants."""

import csv
import io
import re

import pytest
from readers import exports
from readers.exports import COST, WOO_HEADERS, WOO_ROWS, woocommerce
from readers.reading import catalog_of, written
from shop.samples import stored

from floorwalker import InputError, Shop


@pytest.mark.parametrize("renamed", [{}, exports.SHOPIFY_RENAMED], ids=["classic", "newer"])
def test_shopify(tmp_path, renamed):
    header, rows = exports.SHOPIFY.split("\n", 1)
    text = ",".join(renamed.get(name, name) for name in header.split(",")) + "\n" + rows
    catalog, problems = catalog_of(written(tmp_path, text))
    assert catalog.select("id", "group_id", "price", "in_stock", "hidden", "size", "color", "image").rows() == [
        ("parka/S/Moss", "parka", 180, False, False, "S", "Moss", "parka.jpg"),
        ("parka/M/Moss", "parka", 185, True, False, "M", "Moss", "parka-m.jpg"),  # sold on when there is none
        ("mug", None, 12.5, True, False, None, None, "mug.jpg"),  # its stock is not tracked
        ("kite/Low", "kite", 30, True, True, None, None, None),
    ]
    assert catalog.select("title", "description", "brand", "category", "tags", "material", "url").row(1) == (
        "Fjord parka", "Warm & dry. Lined.", "Hale", "Apparel > Coats > Parkas", ["winter", "wool"], "wool",
        "/products/parka",
    )  # fmt: skip
    assert catalog.select("sku", "barcode").row(0) == ("0071", "0123456789012")
    assert catalog["compare_at_price"].to_list() == ["220.00", None, None, None]
    assert (catalog["option_price"][3], problems) == ("Low", [])


def test_a_shopify_file_of_a_few_columns_leaves_the_rest_when_merged(tmp_path):
    shop = Shop(tmp_path / "shop")
    shop.import_catalog(written(tmp_path, exports.SHOPIFY))
    prices = written(tmp_path, "Handle,Option1 Value,Option2 Value,Variant Price\nparka,S,Moss,99\n")
    assert shop.import_catalog(prices, merge=True).variants == 4
    assert shop.import_catalog(written(tmp_path, "Handle,Tags\nparka,new\n"), merge=True).variants == 4
    shop.export(tmp_path / "out", format="parquet")
    catalog, _ = catalog_of(tmp_path / "out/catalog.parquet")
    assert catalog.select("price", "in_stock", "size", "title").row(0) == (99, False, "S", "Fjord parka")
    assert catalog.select("group_id", "tags").rows()[:2] == [("parka", ["new"])] * 2


def in_another_language(header):
    known = header in ("ID", "Position")
    return header if known else re.sub(r"(?<!\()\b[A-Za-z]{2,}", lambda word: word[0][::-1].title() + "ö", header)


@pytest.mark.parametrize("is_translated", [False, True])
def test_woocommerce(tmp_path, is_translated):
    path = written(tmp_path, woocommerce(headers=list(map(in_another_language if is_translated else str, WOO_HEADERS))))
    catalog, problems = catalog_of(path, columns={"Brands": in_another_language("Brands")})
    assert catalog.select("id", "group_id", "title", "sku", "price", "in_stock", "hidden", "size", "color").rows() == [
        ("9", "10", "Fjord parka", "PK", 180.5, True, False, "S | M", "Moss"),
        ("11", "10", "Fjord parka", "PK-RM", 150, False, False, "M", "Rust"),
        ("12", None, "+Pro mug", "MUG", 12.5, True, False, None, None),  # its sale is over
        ("14", "13", "Box kite", None, 30, True, True, None, "Red"),  # its parent is a draft
        ("15", None, "Camp set", None, 12.5, True, True, None, None),
    ]
    assert catalog.select("description", "brand", "category", "tags", "image", "item_aliases").row(1) == (
        "Warm. Dry. Lined.", "Hale", "Clothes > Coats", ["wool", "1,5 kg", "Sale"], "a.jpg", ["PK"],
    )  # fmt: skip
    assert (COST in catalog.write_json(), problems) == (False, [])


def test_a_variation_is_unusable_without_a_usable_parent(tmp_path):
    rows = [WOO_ROWS[0], WOO_ROWS[3], WOO_ROWS[4] | {"Published": "soon"}, WOO_ROWS[5]]
    catalog, problems = catalog_of(written(tmp_path, woocommerce(rows)))
    assert catalog["id"].to_list() == ["12"]
    assert problems == [
        "row 2: parent 'PK' is not in the file, and a variation needs it",
        "row 4: published 'soon' is neither true nor false",
        "row 5: parent 'id:13' has a row that cannot be used",
    ]


def test_a_translated_export_of_some_columns_asks_for_their_names(tmp_path):
    rows = list(csv.reader(io.StringIO(woocommerce(headers=list(map(in_another_language, WOO_HEADERS))))))
    with (tmp_path / "file").open("w", encoding="utf-8") as file:
        csv.writer(file).writerows(row[:8] + row[12:] for row in rows)
    with pytest.raises(InputError, match=r"not in English.*--column"):
        catalog_of(tmp_path / "file")


@pytest.mark.parametrize("feed", ["RSS", "ATOM", "GOOGLE_TSV"])
def test_google_merchant(tmp_path, feed):
    catalog, problems = catalog_of(written(tmp_path, getattr(exports, feed)))
    assert catalog.select("id", "group_id", "title", "price", "regular_price", "in_stock", "category").rows() == [
        ("PK-S", "PK", "Fjord parka", 150, 180, False, "Clothes > Coats"),
        ("TV", None, '"Luna" 24" TV', 1099, 1099, True, None),
    ]
    first = catalog.select("url", "description", "barcode").row(0)
    assert (first, problems) == (("https://shop.example/parka?a=1&b=2", "Warm & dry", "0123456789012"), [])


def test_a_feed_declares_its_own_encoding(tmp_path):
    feed = exports.RSS.replace('"1.0"?>', '"1.0" encoding="ISO-8859-1"?>').replace("Fjord", "Fjörd")
    assert catalog_of(written(tmp_path, feed.encode("latin-1")))[0]["title"][0] == "Fjörd parka"


def test_a_column_of_ones_own_is_not_taken_for_a_platforms():
    row = {"id": "a", "title": "Desk", "link": "supplier.example", "availability": "2 weeks", "handle": "brass"}
    catalog, problems = catalog_of([row | {"regular_price": 5}])
    assert (catalog.select(*row).row(0, named=True), catalog["url"][0], problems) == (row, None, [])


def test_metarank_items_have_the_latest_of_each_field(tmp_path):
    catalog, _ = catalog_of(written(tmp_path, exports.METARANK))
    assert catalog.select("id", "title", "price", "color").rows() == [("a", "Parka", 9.5, "moss | rust")]


@pytest.mark.parametrize("export", [exports.SHOPIFY, woocommerce(), exports.RSS, exports.GOOGLE_TSV], ids=range(4))
def test_costs_are_not_even_stored(tmp_path, export):
    shop = Shop(tmp_path / "shop")
    report = shop.import_catalog(written(tmp_path, export))
    shop.export(tmp_path / "out", format="csv")
    assert report.dropped_columns
    assert COST not in (tmp_path / "out/catalog.csv").read_text()
    assert shop.import_catalog(tmp_path / "out/catalog.csv").format == ""  # it is not translated a second time


@pytest.mark.slow
def test_an_export_is_served_with_no_cost_whatever_is_public(tmp_path):
    shop = Shop(tmp_path / "shop")
    public = shop.import_catalog(written(tmp_path, woocommerce())).private_columns
    (shop.path / "settings.toml").write_text(f"public = {[*public, 'Cost of goods']}")
    with pytest.raises(InputError, match="no such column"):
        shop.build()
    (shop.path / "settings.toml").write_text(f"public = {public}")
    shop.build()
    found = shop.search("", facets=["size"], explain=True)
    assert ({hit.id for hit in found.hits}, found.facets) == ({"10", "12"}, {"size": {"M": 1, "S": 1}})
    assert COST not in repr(found)


def test_a_merged_row_with_a_handle_and_a_sku_changes_that_variant_alone(tmp_path):
    shop = Shop(tmp_path / "shop")
    shop.import_catalog(written(tmp_path, exports.SHOPIFY))
    prices = "Handle,Variant SKU,Variant Price\nparka,PK-M,99\nparka,PK-XL,5\nmug,MUG,11\n"
    report = shop.import_catalog(written(tmp_path, prices), merge=True)
    assert "row 3: sku 'PK-XL' does not single out a variant" in report.unusable.causes[0].example
    rows = stored(shop, "catalog").select("group_id", "sku", "price").rows()
    assert rows[:3] == [("parka", "0071", 180), ("parka", "PK-M", 99), (None, "MUG", 11)]
