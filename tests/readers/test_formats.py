"""The same rows give the same catalog and events, whatever holds them."""

import gzip
import json
from datetime import datetime

import pandas as pd
import polars as pl
import pytest
from readers.reading import catalog_of

from floorwalker import InputError
from floorwalker.data.catalog import clean_catalog
from floorwalker.data.events import clean_events
from floorwalker.readers import read_table

PRODUCTS = [
    {"id": "0042", "title": 'Kühlbox, 24" wide', "price": 19.99, "in_stock": True, "group_id": None, "tags": "a,b"},
    {"id": "42", "title": "京都\n茶碗", "price": None, "in_stock": None, "group_id": 7, "tags": None},
]
EVENTS = [
    {"time": datetime(2025, 1, 2, 9, 30, 0, 123456), "event": "click", "item": "0042", "user": 7, "position": 1},
    {"time": datetime(2025, 1, 3), "event": "view", "item": "42", "user": None, "position": None},
]


def written(method):
    def write(rows, folder):
        path = folder / "[export] *.dat"  # neither the ending nor a glob decides
        getattr(pl.DataFrame(rows), method)(path)
        return path

    return write


def wrapped(rows, folder):
    (folder / "x").write_text(json.dumps({"count": len(rows), "data": rows}, default=str, indent=2))
    return folder / "x"


def gzipped(write):
    def pack(rows, folder):
        path = write(rows, folder)
        path.write_bytes(gzip.compress(path.read_bytes()))
        return path

    return pack


HOLDERS = {
    "csv": written("write_csv"),
    "parquet": written("write_parquet"),
    "json lines": written("write_ndjson"),
    "json": written("write_json"),
    "wrapped json": wrapped,
    "gzipped csv": gzipped(written("write_csv")),
    "gzipped parquet": gzipped(written("write_parquet")),
    "csv from pandas": lambda rows, folder: pd.DataFrame(rows).to_csv(folder / "x") or folder / "x",
    "records": lambda rows, _: rows,
    "polars": lambda rows, _: pl.DataFrame(rows),
    "lazy polars": lambda rows, _: pl.LazyFrame(rows),
    "pandas": lambda rows, _: pd.DataFrame(rows),
    "nullable pandas": lambda rows, _: pd.DataFrame(rows).convert_dtypes(),
    "categorical pandas": lambda rows, _: pd.DataFrame(rows).astype("category"),
    "indexed pandas": lambda rows, _: pd.DataFrame(rows).set_index(next(iter(rows[0]))),
    "records from pandas": lambda rows, _: pd.DataFrame(rows).to_dict("records"),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_catalog(holder, tmp_path):
    catalog = clean_catalog(read_table(HOLDERS[holder](PRODUCTS, tmp_path)))
    assert catalog.select(*PRODUCTS[0]).rows() == [
        ("0042", 'Kühlbox, 24" wide', 19.99, True, None, ["a", "b"]),
        ("42", "京都\n茶碗", None, None, "7", None),
    ]


@pytest.mark.parametrize("holder", HOLDERS)
def test_events(holder, tmp_path):
    events = clean_events(read_table(HOLDERS[holder](EVENTS, tmp_path)))
    assert events.select(*EVENTS[0]).to_dicts() == [EVENTS[0] | {"user": "7"}, EVENTS[1]]


def test_pandas_times_with_a_zone_and_cells_with_lists():
    times = pd.to_datetime(["2025-01-02 10:30"]).tz_localize("Europe/Berlin")
    table = read_table(pd.DataFrame({"time": times, "tags": [["a", "b"]]}))
    assert (table.time("time")[0], table.texts("tags", ",").to_list()) == (datetime(2025, 1, 2, 9, 30), [["a", "b"]])


def test_json_lines_are_numbered_with_their_blank_lines(tmp_path):
    path = tmp_path / "feed.jsonl"
    path.write_text(f'\ufeff{json.dumps(PRODUCTS[0])}\r\n\r\n{{"id": 1, "title": "Desk", "price": "free"}}\r\n')
    with pytest.raises(InputError, match=r"feed.jsonl, row 3: price 'free' is not a number"):
        clean_catalog(read_table(path))


def test_a_field_that_first_appears_late_is_read(tmp_path):
    path = tmp_path / "feed.jsonl"
    path.write_text(
        "".join(f'{{"id": {n}, "title": "Desk"}}\n' for n in range(500)) + '{"id": "007", "title": 1, "sku": 5}'
    )
    assert clean_catalog(read_table(path)).select("id", "title", "sku").row(-1) == ("007", "1", "5")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"\xef\xbb\xbf\r\n \r\n", "the file is empty"),
        ("id,title\n1,Kühlbox\n".encode("cp1252"), "this is not UTF-8"),
        (("id,title\n" + "1,Desk\n" * 5000 + "2,Kühlbox\n").encode("cp1252"), "this is not UTF-8"),
        ("id,title\n1,Desk\n".encode("utf-16"), "--encoding utf-16"),
        (b"^a$\n", "a column cannot be named"),
        (b"PAR1 and no more", "[Pp]arquet"),
        (b'{"id": 1, "title": "Desk"}\n{"id": 2,\n', "row 2: this is not one JSON object"),
        (b'{"id": 1, "title": "Desk"}\n[2]\n', "row 2: this is not one JSON object"),
        (b'[{"id": 1, "title": "Desk"},]', "this is not a JSON object or a list of them"),
        (b'# exported today\n{"id": 1, "title": "Desk"}', "row 1: this is not one JSON object"),
        (b'{"id": 1, "title": "Desk", "price": NaN}', "row 1: .* Write null for NaN"),
        (b"name,cost\nDesk,5\n", "there is no 'id' or 'title' column. Its columns are: name, cost"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "feed").write_bytes(content)
    with pytest.raises(InputError, match=f"feed.*{cause}"):
        clean_catalog(read_table(tmp_path / "feed"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("no/such.csv", "No such file"),
        (".", "directory"),
        (42, "expected a path"),
        (["a"], "expected a list of objects"),
        ([{"id": object()}], "cannot be stored"),
        ([{"id": "\ud800"}], "surrogates"),
        ([{"id": 1, "*": "see note"}], "a column cannot be named"),
        ([{"id": 1, "ID": 2}], "more than one column named 'id'"),
        ([{f"field {n}": n} for n in range(1001)], "more than 1,000 different fields"),
        (pd.DataFrame([[1, 2]], columns=["id", "id"]), "id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_source(source, cause):
    with pytest.raises(InputError, match=cause):
        read_table(source)


@pytest.mark.parametrize("names", [("id", "title", "price"), ("Handle", "Title", "Variant Price")])
def test_a_typed_number_is_not_spelled_like_the_text_beside_it(names):
    def prices(*cells):
        records = [dict(zip(names, (f"p{n}", "Mug", cell), strict=True)) for n, cell in enumerate(cells)]
        return catalog_of(records)[0]["price"].to_list()

    assert prices(1.299, "12,50", "1.299", 3, None) == [1.299, 12.5, 1299, 3, None]
    with pytest.raises(InputError, match=r"row 2: price '1\.299' is ambiguous"):
        prices(9.5, "1.299")
