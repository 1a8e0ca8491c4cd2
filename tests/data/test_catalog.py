import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwalker import InputError
from floorwalker.data.catalog import clean_catalog, item_names, merge_catalog
from floorwalker.data.table import Table

DESK = {"id": "a", "title": "Desk"}


def catalog(*rows):
    return clean_catalog(Table.of_records(rows, "feed"))


def merged(old, *rows):
    return merge_catalog(old, Table.of_records(rows, "feed"))


@pytest.mark.parametrize(
    ("given_ids", "ids"),
    [
        (["0042", 42], ["0042", "42"]),
        ([42.0, 7], ["42", "7"]),
        ([2**63 + 1, 1], ["9223372036854775809", "1"]),
        ([2**53 + 1, 1.5], ["9007199254740993", "1.5"]),
        ([np.int64(5), np.str_("x")], ["5", "x"]),
        (["NULL", "1e5"], ["NULL", "1e5"]),
    ],
)
def test_ids_keep_their_digits(given_ids, ids):
    assert catalog(*({"id": id_, "title": "Desk"} for id_ in given_ids))["id"].to_list() == ids


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Z"]), min_size=1))
def test_text_stays_text(text):
    row = catalog({"id": text, "title": text, "sku": text, "note": text}).row(0, named=True)
    assert [row[name] for name in ("id", "title", "sku", "note")] == [text] * 4


def test_a_value_to_filter_by_has_one_spelling_of_its_accents():
    names = "brand", "category", "tags"
    assert catalog(DESK | dict.fromkeys(names, "Cafe\u0301")).select(names).row(0) == ("Café", "Café", ["Café"])


def test_tags_and_categories_may_be_lists_in_some_rows_and_text_in_others():
    rows = catalog(
        DESK | {"tags": "oak, wood|new", "category": "Home>Desks "},
        {"id": "b", "title": "Lamp", "tags": ["1,5 m", 60], "category": ["Home", "Lamps"]},
        {"id": "c", "title": "Mug"},
    )
    assert rows["tags"].to_list() == [["oak", "wood", "new"], ["1,5 m", "60"], None]
    assert rows["category"].to_list() == ["Home > Desks", "Home > Lamps", None]


def test_own_columns_are_kept_whatever_they_hold():
    rows = catalog(
        DESK | {"stars": 4, "mixed": True, "rooms": ["hall"], "spec": {"legs": 4}},
        {"id": "b", "title": "Lamp", "stars": 4.5, "mixed": 2, "rooms": [], "spec": "none"},
    )
    assert rows.select("stars", "mixed", "rooms", "spec").rows() == [
        (4.0, "true", ["hall"], '{"legs":4}'),
        (4.5, "2", [], "none"),
    ]


def test_a_categorical_column_is_text():
    frame = pl.DataFrame([DESK | {"room": "hall"}], schema_overrides={"room": pl.Categorical})
    assert clean_catalog(Table.of(frame, "frame"))["room"].dtype == pl.String


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"title": "Lamp"}, "the id is empty"),
        ({"id": "b", "title": " "}, "the title is empty"),
        ({"id": "a", "title": "Lamp"}, "id 'a' is also the id of an earlier row"),
        ({"id": "b", "title": "Lamp", "price": -1}, "price '-1' is negative"),
        ({"id": "b", "title": {"en": "Lamp"}}, "title .* should be one plain value"),
        ({"id": "b", "title": "Lamp", "tags": [{"name": "new"}]}, "tags .* should be a list of plain values"),
    ],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(InputError, match=f"^feed, row 2: {cause}"):
        catalog(DESK, row)


def test_an_id_that_a_float_has_rounded_is_refused():
    with pytest.raises(InputError, match="lost digits"):
        catalog({"id": 1.234567890123456789e18, "title": "Desk"})


def test_a_row_given_twice_counts_once():
    assert catalog(DESK, DESK).height == 1


def test_variants_share_the_title_of_the_first():
    variants = {"id": "s", "group_id": "g", "title": "Shirt"}, {"id": "m", "group_id": "g"}
    assert catalog(*variants)["title"].to_list() == ["Shirt", "Shirt"]
    assert merged(catalog(DESK), *variants)["title"].to_list() == ["Desk", "Shirt", "Shirt"]


def test_an_item_names_a_product_before_a_variant_before_a_sku():
    rows = catalog(
        {"id": "x", "group_id": "g", "title": "Shirt", "sku": "y"},
        {"id": "y", "title": "Desk", "sku": "g"},
        {"id": "z", "group_id": "x", "title": "Lamp", "sku": "L-1"},
    )
    assert dict(item_names(rows).rows()) == {"g": 0, "y": 1, "x": 2, "z": 2, "L-1": 2}


def test_merging_overwrites_only_the_columns_given():
    old = catalog(DESK | {"price": 5, "brand": "Hale"}, {"id": "b", "title": "Lamp", "price": 7})
    assert merged(old, {"id": "a", "price": "6,50"}).select("id", "title", "brand", "price").rows() == [
        ("a", "Desk", "Hale", 6.5),
        ("b", "Lamp", None, 7.0),
    ]
    with pytest.raises(InputError, match="id 'c' is new, so it needs a title"):
        merged(old, {"id": "c", "price": 1})


@pytest.mark.parametrize(
    ("old", "new", "both"),
    [
        (1, "n/a", ["1", "n/a"]),
        ("hall", ["attic"], [["hall"], ["attic"]]),
        (["hall"], 2, [["hall"], ["2"]]),
        ({"legs": 4}, True, ['{"legs":4}', "true"]),
        (["hall"], None, [["hall"], None]),
    ],
)
def test_merging_a_column_of_another_type_loses_nothing(old, new, both):
    rows = merged(catalog(DESK | {"own": old}), {"id": "b", "title": "Lamp", "own": new})
    assert rows["own"].to_list() == both


def test_a_database_null_is_no_brand_and_no_sku():
    assert catalog(DESK | {"brand": "NULL", "sku": "\\N"}).select("brand", "sku").row(0) == (None, None)


def test_a_group_of_0_does_not_merge_different_products():
    assert catalog(DESK | {"group_id": 0}, DESK | {"id": "b", "group_id": 0})["group_id"].to_list() == ["0", "0"]
    with pytest.raises(InputError, match="group_id 0 would make one product of 2"):
        catalog(DESK | {"group_id": 0}, {"id": "b", "title": "Lamp", "group_id": 0})
