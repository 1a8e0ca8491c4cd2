"""Files made to exhaust a reader are refused, and damaged ones give a result or an InputError, never a crash."""

import gzip
import io
import json
import zipfile
from contextlib import suppress

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import exports
from readers.reading import catalog_of, events_of, written

from floorwalker import InputError
from floorwalker.readers import json_records


def workbook(row=1, column=1, text="Desk", padding=0, edit=(b"", b"")):
    with xlsxwriter.Workbook(plain := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "title"])
        sheet.write(1, 0, "a")
        sheet.write(row, column, text)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(edited := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(*edit))
        new.writestr("xl/padding.xml", b" " * padding)
    return edited.getvalue()


def repeated(rows, title):
    one = pl.LazyFrame({"id": ["a"], "title": [title]})
    one.select(pl.all().gather(pl.repeat(0, rows))).collect().write_parquet(packed := io.BytesIO(), statistics=False)
    return packed.getvalue()


def feed(declarations, title):
    return f"<!DOCTYPE rss [{declarations}]><rss><item><id>a</id><title>{title}</title></item></rss>"


SHARED = b'<c r="B2" t="s"><v>3</v></c>'
LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
HOSTILE = {
    "one long line": (lambda: b"a" * 2**25, "line is longer"),
    "gzip of rows": (lambda: gzip.compress(b"id,title\n" * 2**16) * 10_000, "unpacks to"),
    "gzip of a table": (lambda: gzip.compress(b"PAR1" * 2**18) * 10_000, "unpacks to"),
    "gzip cut short": (lambda: gzip.compress(exports.SHOPIFY.encode())[:-20], "cut short"),
    "padded workbook": (lambda: workbook(padding=2**24), "unpacks to"),
    "far corner": (lambda: workbook(2**20 - 1, 2**14 - 1), "spans more than"),
    "unplaced cells": (lambda: workbook(2**20 - 1, edit=(b'<c r="B1048576"', b"<c/>" * 999 + b"<c")), "spans more"),
    "one text in every cell": (lambda: workbook(text="x" * 32_000, edit=(b"</row>", SHARED * 20_000)), "bytes of text"),
    "one row over and over": (lambda: repeated(5_000_000, None), "cells for each byte"),
    "one text in every row": (lambda: repeated(1100, "x" * 2**20), "its text is over"),
    "entities": (lambda: feed(LAUGHS, "&e12;"), "entit"),
    "deep XML": (lambda: "<rss><item>" + "<a>" * 100_000, "not well-formed"),
    "other XML": (lambda: "<html><item/></html>", "not an RSS or Atom feed"),
    "deep lists": (lambda: "[" * 100_000, "not a JSON object"),
    "deep objects": (lambda: '{"id":' * 100_000, "nested too deeply"),
    "wide header": (lambda: "id,title" + "".join(f",c{n}" for n in range(2000)), "more than 1,000 columns"),
}  # fmt: skip


@pytest.mark.parametrize("name", HOSTILE)
def test_refusal(tmp_path, name):
    make, cause = HOSTILE[name]
    with pytest.raises(InputError, match=cause):
        catalog_of(written(tmp_path, make()))


def test_a_feed_cannot_read_another_file(tmp_path):
    other = written(tmp_path, "private", "other")
    with pytest.raises(InputError, match="may not declare XML entities"):
        catalog_of(written(tmp_path, feed(f'<!ENTITY e SYSTEM "{other.as_uri()}">', "&e;")))


def test_a_json_document_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(json_records, "MAX_DOCUMENT", 100)
    with pytest.raises(InputError, match="one object on each line"):
        catalog_of(written(tmp_path, json.dumps([{"id": "a", "title": "Desk"}] * 10)))


@pytest.mark.parametrize("depth", [*range(800, 1000, 20), 100_000])
def test_nesting_near_pythons_own_limit_is_no_crash(tmp_path, depth):
    line = '{"id": "a", "title": "Desk", "event": "view", "item": DEEP, "own": DEEP}\n'
    path = written(tmp_path, line.replace("DEEP", "[" * depth + "]" * depth))
    with suppress(InputError):
        assert catalog_of(path)[0].height == 1


def parquet():
    pl.DataFrame({"id": ["a", "b"], "title": ["Desk", "Lamp"], "tags": [["x"], []]}).write_parquet(
        content := io.BytesIO()
    )
    return content.getvalue()


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


FILES = {
    "shopify": (catalog_of, exports.SHOPIFY),
    "woocommerce": (catalog_of, exports.woocommerce()),
    "rss": (catalog_of, exports.RSS),
    "tsv": (catalog_of, exports.GOOGLE_TSV),
    "xlsx": (catalog_of, workbook()),
    "parquet": (catalog_of, parquet()),
    "items": (catalog_of, lines(exports.METARANK)),
    "csv": (events_of, 'time,event,item,price\n13/01/2025 9:30,click,"a, b","1.299,50 €"\n1736760600,view,c,\n'),
    **{name: (events_of, lines(getattr(exports, name))) for name in ("GA4", "UBI", "METARANK", "INSIGHTS")},
}  # fmt: skip
SPLINTERS = st.sampled_from([*",;\t\n\r\"'\\<>&{}[]:/-.0*", "", "9" * 30, "٣", "null", "\0"]).map(str.encode)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.sampled_from(["", " ", "*", "a", "1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "name", "value", ""]), inner),
    max_leaves=3,
)


def check(read, path):
    with suppress(InputError):
        rows, _ = read(path)
        required = ["id", "title"] if read is catalog_of else ["time", "event"]
        assert rows.drop_nulls(required).height == rows.height


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60)
@given(st.randoms(use_true_random=False), st.lists(SPLINTERS | st.binary(max_size=2), min_size=1, max_size=6))
def test_damaged_bytes(tmp_path_factory, name, random, splinters):
    read, content = FILES[name]
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for splinter in splinters:
        start = random.randrange(len(content))
        content[start : start + random.choice([0, 1, len(splinter), 12])] = splinter
    check(read, written(tmp_path_factory.getbasetemp(), bytes(content)))


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


RECORDS = {name: (events_of, getattr(exports, name)) for name in ("GA4", "UBI", "METARANK", "INSIGHTS")} | {
    "items": (catalog_of, exports.METARANK),
    "woocommerce": (catalog_of, exports.WOO_ROWS),
    "shopify": (catalog_of, pl.read_csv(exports.SHOPIFY.encode(), infer_schema=False).to_dicts()),
    "google": (catalog_of, pl.read_csv(exports.GOOGLE_TSV.encode(), separator="\t", quote_char=None).to_dicts()),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", RECORDS)
@settings(max_examples=60)
@given(st.randoms(use_true_random=False), st.lists(VALUES, min_size=1, max_size=4))
def test_any_value_in_any_field(tmp_path_factory, name, random, values):
    read, records = RECORDS[name]
    records = json.loads(json.dumps(records))
    for value in values:
        holder, key = random.choice(list(places(records)))
        holder[key] = value
    check(read, written(tmp_path_factory.getbasetemp(), records))
