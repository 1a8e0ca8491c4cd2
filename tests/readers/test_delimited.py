"""CSV as people save it."""

import csv
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers.reading import catalog_of, written

from floorwalker import InputError
from floorwalker.data.catalog import clean_catalog
from floorwalker.readers import delimited, read_table

CLEAN = 'id,title,price,in_stock\n0042,"Desk, oak",1290.5,true\n42,Lamp,35,false\n'
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "german": "ID;Title;Price;In Stock\n0042;Desk, oak;1.290,50 €;1\n42;Lamp;35,00 €;0\n",
    "tabs": "id\ttitle\tprice\tinStock\n0042\tDesk, oak\t$1,290.50\tTRUE\n42\tLamp\t$35.00\tFALSE\n",
    "pipes": "title|id|in-stock|price\nDesk, oak|0042|yes|1290.5\nLamp|42|no|35\n",
    "title rows": "Products, June\n\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "closed rows": CLEAN.replace("true", "true,").replace("false", "false,"),
    "row numbers": ',id,title,price,in_stock\n0,0042,"Desk, oak",1290.5,True\n1,42,Lamp,35,False\n',
    "spaces": 'id, title, price, in_stock\n0042, "Desk, oak", 1290.5, true\n42, "Lamp", 35 , false\n',
    "full width": CLEAN.replace("1290.5", "１２９０．５"),
    "joined files": CLEAN.replace("\n42", "\nid,title,price,in_stock\n42"),
}


def read(folder, text):
    (folder / "feed.csv").write_bytes(text.encode())
    return clean_catalog(read_table(folder / "feed.csv"))


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_catalog(tmp_path, way):
    catalog = read(tmp_path, SAVED[way])
    assert catalog.select("id", "title", "price", "in_stock").rows() == [
        ("0042", "Desk, oak", 1290.5, True),
        ("42", "Lamp", 35.0, False),
    ]
    assert catalog.columns[-1] == "tags"  # and no column of the shop's own


def test_quotes_are_read_as_quotes_after_a_space(tmp_path):
    assert read(tmp_path, 'id, title\n1, "Lamp"\n')["title"].to_list() == ["Lamp"]


@pytest.mark.parametrize("inches", [[24], [24, 27], [24, 27, 32]])
def test_inch_marks_do_not_swallow_rows(tmp_path, inches):
    text = "id,title\n" + "".join(f'{size},{size}" TV\n' for size in inches) + "1,Lamp\n"
    assert read(tmp_path, text)["title"].to_list() == [*(f'{size}" TV' for size in inches), "Lamp"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Products\n\nid,title,price\n1,Desk,5\n\n2,Lamp,free\n", "row 6: price 'free' is not a number"),
        ("id,title\n1,Desk\n2,Lamp, tall\n", "row 3: it has 3 cells but the header has 2"),
        ('id,title\n1,"Desk\n2,Lamp\n', "row 2: unexpected end of data"),
        ('id,title\n1,"Lamp \\"Luna\\" tall"\n', "row 2: .* Check its quotes"),
        ("id,title,title\n1,Desk,Lamp\n", "row 1: two columns have the same name"),
        ("id,title\n1,Desk\n2\n", "row 3: the title is empty"),
        ("id;title;price\n1;Desk;1.299\n2;Lamp;35\n", r"row 2: price '1.299' is ambiguous"),
    ],
)
def test_errors_give_the_row_that_a_spreadsheet_shows(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"feed.csv, {cause}"):
        read(tmp_path, text)


@given(
    st.lists(st.text(',;\t|"\\ \nä0', max_size=8).map("<{}>".format), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_title_survives_a_csv_writer(tmp_path_factory, titles, separator, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([("id", "title"), *enumerate(titles)])
    assert clean_catalog(read_table(path))["title"].to_list() == titles


@given(
    st.lists(st.text(',;" \r\nä', max_size=6).map("<{}>".format), min_size=40, max_size=50),
    st.integers(1, 200),
)
@settings(max_examples=15)
def test_blocks_may_end_anywhere(tmp_path_factory, titles, block):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "title"), *enumerate(titles)])
    with patch.object(delimited, "BLOCK", block):
        table = read_table(path)
    assert (table.frame["title"].to_list(), table.rows.to_list()) == (titles, list(range(2, len(titles) + 2)))


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("1,Lamp,12,50,\n2,Vase,9,\n", [9]),
        ("1,Lamp, tall,,\n2,Vase,9,red\n", [9]),
        ("1,Lamp,12,50,,\n2,Vase,9,,\n", [9]),  # every row ends with a comma
        ("1,Lamp,12,50,\n2,Vase,9,9 €,\n3,Desk,$1,299.00,\n", []),
    ],
)
def test_an_unquoted_comma_is_not_hidden_by_an_empty_last_cell(tmp_path, rows, kept):
    catalog, problems = catalog_of(written(tmp_path, "id,title,price,color\n" + rows))
    assert catalog["price"].to_list() == kept
    assert problems[0].startswith("row 2: it has") and "quotes around any cell that holds a ','" in problems[0]


def test_a_quote_that_never_closes_costs_one_row(tmp_path):
    text = 'id,title\n1,"Desk\n2,Lamp\n3,"Mug,\ntall"\n4,Rug, red\n5,Vase\n'
    catalog, problems = catalog_of(written(tmp_path, text))
    assert catalog["title"].to_list() == ["Lamp", "Mug,\ntall", "Vase"]
    assert [problem[:5] for problem in problems] == ["row 2", "row 5"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_read_once_it_is_named(tmp_path, encoding):
    path = written(tmp_path, "id\ttitle\r\n1\tKühlbox\r\n".encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        catalog_of(path)
    assert catalog_of(path, encoding=encoding)[0]["title"].to_list() == ["Kühlbox"]
