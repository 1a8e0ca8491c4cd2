"""A sale begins and ends on its dates, with no further import."""

from datetime import datetime

import pytest
from readers.reading import written
from shop.samples import stored

from floorwalker import Shop
from floorwalker.shop import upkeep
from floorwalker.store.folder import Folder

GOOGLE = """id,title,availability,price,sale_price,sale_price_effective_date
a,Parka,in stock,180.00 USD,150.00 USD,2020-01-01T00:00Z/2090-01-31T23:00Z
b,Mug,in stock,12.50 USD,9.00 USD,2090-01-10/2090-01-31
c,Kite,in stock,30.00 USD,20.00 USD,
"""
WOOCOMMERCE = """ID;Name;Regular price;Sale price;Date sale price starts;Date sale price ends
a;Parka;180;150;;2090-01-31 23:00:00
b;Mug;12,5;9;2090-01-10;2090-01-31
c;Kite;30;20;;
"""


@pytest.fixture
def prices_on(monkeypatch):
    def prices(shop, *day):
        monkeypatch.setattr(upkeep, "wall_clock", lambda: datetime(2090, *day))
        upkeep.upkeep(Folder(shop.path))
        return stored(shop, "catalog")["price"].to_list()

    return prices


@pytest.mark.parametrize("export", [GOOGLE, WOOCOMMERCE], ids=["Google", "WooCommerce"])
def test_prices_follow_the_dates_also_through_an_export(tmp_path, prices_on, export):
    shop, copy = Shop(tmp_path / "shop"), Shop(tmp_path / "copy")
    shop.import_catalog(written(tmp_path, export))
    shop.export(tmp_path / "out", "csv")
    copy.import_catalog(tmp_path / "out/catalog.csv")
    for each in (shop, copy):
        assert prices_on(each, 1, 9) == [150, 12.5, 20]
        assert prices_on(each, 1, 31, 12) == [150, 9, 20]
        assert prices_on(each, 2, 1) == [180, 12.5, 20]


def test_a_sale_that_passed_unseen_changes_nothing(tmp_path, prices_on):
    (shop := Shop(tmp_path / "shop")).import_catalog(written(tmp_path, GOOGLE))
    assert prices_on(shop, 3, 1) == prices_on(shop, 3, 2) == [180, 12.5, 20]


def test_the_new_price_is_served_and_one_set_by_hand_stays(shop, tmp_path, prices_on):
    shop.import_catalog(written(tmp_path, GOOGLE), force=True)
    shop.update_products([{"id": "a", "price": 99}])
    assert prices_on(shop, 1, 10) == [99, 9, 20]
    assert shop.search("mug").hits[0].fields["price"] == 9
    assert prices_on(shop, 2, 1) == [99, 12.5, 20]
