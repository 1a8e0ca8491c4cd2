import polars as pl

from floorwalker.data.catalog import with_all_columns
from floorwalker.data.changes import ProductChange
from floorwalker.store.products import changed

CATALOG = with_all_columns(
    pl.DataFrame(
        {
            "id": ["a", "b", "c", "d"],
            "group_id": [None, "g", "g", None],
            "sku": ["twice", "B", None, "twice"],
            "title": list("ABCD"),
            "season": ["summer", None, None, "winter"],
        }
    )
)


def test_changes_apply_in_order_to_what_they_name_and_rows_keep_their_places():
    changes = [("new", {"title": "N"}), ("g", {"price": 5}), ("c", {"price": 6}), ("B", {"price": 7})]
    found = changed(CATALOG, [ProductChange(*change) for change in (*changes, ("twice", {"price": 1}))])
    assert found.select("id", "price").rows() == [("a", None), ("b", 7), ("c", 6), ("d", None), ("new", None)]
    assert found.schema == CATALOG.schema


def test_a_list_in_a_column_of_texts_makes_lists_of_all():
    found = changed(CATALOG, [ProductChange("b", {"season": ["spring", "autumn"]})])
    assert found["season"].to_list() == [["summer"], ["spring", "autumn"], None, ["winter"]]
