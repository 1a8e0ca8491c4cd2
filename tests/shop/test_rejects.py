"""Rows that cannot be used are counted, explained and saved, and cost nothing else."""

from pathlib import Path

import pytest
from readers.reading import written
from shop.samples import stored

from floorwalker import InputError, Shop

PRODUCTS = "id,title,price,sku\n" + "".join(f"p{n},Desk {n},{n}0,S{n}\n" for n in range(1, 9))
LOG = "time,user,event,item,query,email\n" + "".join(f"2025-01-0{n},u{n},view,p1,,a@example.com\n" for n in range(1, 9))


def test_saved_rows_can_be_mended_and_imported(tmp_path):
    shop, path = (
        Shop(tmp_path / "shop"),
        written(tmp_path, LOG.replace("2025-01-02", "soon").replace("2025-01-03", "soon")),
    )
    path.write_text(path.read_text() + "soon,u9,search,,=1+1,\n2025-01-09,u9,view,,,\n")
    report = shop.import_events(path)
    assert (report.added, report.unusable.rows, [cause.rows for cause in report.unusable.causes]) == (6, 4, [3, 1])
    assert "file, row 3: time 'soon' is not a time" in report.unusable.causes[0].example
    assert shop.import_events(path).unusable == report.unusable

    (saved,) = (shop.path / "rejected").iterdir()
    text = saved.read_text()
    assert (str(saved), ",'=1+1" in text, "example.com" in text) == (report.unusable.saved, True, False)
    mended = shop.import_events(written(tmp_path, text.replace(",soon,", ",2025-02-01,").replace("view,,", "view,p1,")))
    assert (mended.added, mended.unusable, mended.ignored_columns) == (4, None, [])
    assert "=1+1" in stored(shop, "events")["query"]


def test_a_file_that_is_mostly_unusable_changes_nothing(tmp_path):
    with pytest.raises(InputError, match=r"row 2: event 'tap' .*7 more like it.* 8 of 8 rows cannot be used"):
        Shop(tmp_path / "shop").import_data(
            written(tmp_path, PRODUCTS, "a"), written(tmp_path, LOG.replace("view", "tap"))
        )
    assert not (tmp_path / "shop").exists()


def test_an_erased_shopper_does_not_come_back_among_them(tmp_path):
    shop, log = (
        Shop(tmp_path / "shop"),
        LOG + "soon,ann,view,p1,,\n2025-01-09,ann,view,p1,too,many,cells\nsoon,bo,view,p1,,\n",
    )
    saved = Path(shop.import_events(written(tmp_path, log)).unusable.saved)
    shop.erase_user("ann")
    assert ",ann," not in saved.read_text()
    shop.import_events(tmp_path / "file")
    assert (",ann," in saved.read_text(), ",bo," in saved.read_text()) == (False, True)


@pytest.mark.parametrize("bad", ["p1,Desk 1,free,S1", "p1,Desk, oak,15,S1", 'p1,"Desk 1,15,S1', ",Desk 1,15,S1"])
def test_a_product_whose_new_row_is_unusable_stays_as_it_was(tmp_path, bad):
    shop = Shop(tmp_path / "shop")
    shop.import_catalog(written(tmp_path, PRODUCTS))
    report = shop.import_catalog(written(tmp_path, PRODUCTS.replace("p1,Desk 1,10,S1", bad).replace("p8,", "p9,")))
    assert (report.added, report.removed, report.kept, report.unusable.rows) == (1, 1, 1, 1)
    assert dict(stored(shop, "catalog").select("id", "price").rows())["p1"] == 10

    shop.import_catalog(written(tmp_path, PRODUCTS))
    assert not list((shop.path / "rejected").iterdir())


def test_a_merge_and_a_repeated_id_set_rows_aside_too(tmp_path):
    shop = Shop(tmp_path / "shop")
    assert shop.import_catalog(written(tmp_path, PRODUCTS + "p1,Lamp,5,\n")).unusable.rows == 1
    report = shop.import_catalog([{"id": id_, "price": 1} for id_ in ("p1", "p2", "new")], merge=True)
    assert (report.products, report.unusable.rows) == (8, 1)
    assert stored(shop, "catalog").select("title", "price").row(0) == ("Desk 1", 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"date": "day-first"}, "'date' is not one of the options"),
        ({"dates": "dmy"}, "'dmy'"),
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"time_zone": "Berlin"}, "is not a time zone"),
        ({"event": "order"}, "is not one of the events"),
        ({"columns": {"brand": "Maker"}}, "no file has a column 'Maker'"),
    ],
)
def test_a_mistaken_option_is_an_error(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        Shop(tmp_path / "shop").import_catalog(written(tmp_path, PRODUCTS), **options)
