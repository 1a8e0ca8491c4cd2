"""Lay the catalog out as arrays. Private columns stop here: they never enter a snapshot."""

from itertools import groupby

import numpy as np
import polars as pl

from floorwalker.build.columns import numbered, ranked, strings_of
from floorwalker.data.arrays import Ragged, starts_of
from floorwalker.data.catalog import COLUMNS, LEVEL_SEPARATOR, PRODUCT_ID, VALUE_SEPARATOR, own_codes, product_numbers
from floorwalker.data.errors import InputError
from floorwalker.data.ids import IdMap, Strings
from floorwalker.data.settings import Settings
from floorwalker.data.table import column_name
from floorwalker.search.products import Products, TextColumn, value_key

PRODUCT = "product number"  # no catalog column has a space in its name
FILTERABLE = ("brand", "category", "color", "size", "material", "tags")
_NUMBER = r"^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$"  # not "0042", which is a code


def public_variants(catalog: pl.DataFrame, settings: Settings, numbers: pl.Series | None = None) -> pl.DataFrame:
    """The public columns and `hidden`, with each row's `product` number, and each product's rows together."""
    extra = [name for name in dict.fromkeys(map(column_name, settings.public)) if name not in COLUMNS]
    if absent := [name for name in extra if name not in catalog.columns]:
        raise InputError(f"settings.toml makes {absent[0]!r} public, but the catalog has no such column")
    numbers = product_numbers(catalog) if numbers is None else numbers
    return (
        catalog.select(*COLUMNS, *(_typed(catalog[name]) for name in extra), numbers.alias(PRODUCT))
        .with_columns(pl.col("in_stock").fill_null(True), pl.col("hidden").fill_null(False))
        .sort(PRODUCT, maintain_order=True)
    )


def _typed(cells: pl.Series) -> pl.Series:
    """A CSV gives every cell as text. A column of nothing but numbers, or flags, is taken as such."""
    if cells.dtype != pl.String or cells.null_count() == len(cells):
        return cells
    if cells.str.contains(_NUMBER).all():
        return cells.cast(pl.Float64 if cells.str.contains(".", literal=True).any() else pl.Int64)
    return cells.str.to_lowercase() == "true" if cells.str.to_lowercase().is_in(["true", "false"]).all() else cells


def build_products(variants: pl.DataFrame, old: Products | None = None) -> Products:
    """A row with no title holds the number of a product that has been removed. The `old` lend their records."""
    public = [name for name in variants.columns if name not in ("hidden", PRODUCT)]
    extra = {name: variants[name].dtype for name in public if name not in COLUMNS}
    flags = ["in_stock", *(name for name, dtype in extra.items() if dtype == pl.Boolean)]
    numeric = ["price", *flags, *(name for name, dtype in extra.items() if dtype.is_numeric())]
    textual = [
        *FILTERABLE,
        *(name for name, dtype in extra.items() if dtype in (pl.String, pl.List(pl.String))),
    ]

    product_of = variants[PRODUCT].to_numpy(writable=True)
    products = variants.group_by(PRODUCT, maintain_order=True).agg(
        PRODUCT_ID.first().alias("id"),
        pl.col("brand", "category").drop_nulls().first(),
        removed=pl.first("title").is_null(),
    )
    (type_names, types), brands = ranked(product_types(products["category"])), products["brand"].str.to_lowercase()
    hashes = row_hashes(variants.select(public))
    is_alike = old and (old.public, old.flag_columns, list(old.numeric_columns)) == (public, flags, numeric)
    present = variants.with_row_index("variant number").drop_nulls("title")
    names = pl.concat(
        [present.select(variant="variant number", name=name) for name in (pl.col("id"), own_codes("sku"))]
    )
    names = names.drop_nulls().filter(pl.col("name").is_first_distinct())
    return Products(
        ids=IdMap.of(strings_of(products["id"])),
        variant_starts=starts_of(product_of, products.height),
        product_of=product_of,
        variant_names=IdMap.of(strings_of(names["name"])),
        named_variants=names["variant"].to_numpy().astype(np.int32),
        records=_reusing(old if is_alike else None, variants.select(public), hashes),
        record_hashes=hashes,
        public=public,
        hidden=variants["hidden"].to_numpy(writable=True),
        removed=products["removed"].to_numpy(writable=True),
        numeric_columns={name: row for row, name in enumerate(numeric)},
        flag_columns=flags,
        numbers=np.array([variants[name].cast(pl.Float64).to_numpy() for name in numeric]),
        **_text_columns(variants, textual),
        brands=ranked(brands)[1],
        categories=ranked(products["category"])[1],
        lines=ranked(brands + "\x1f" + products["category"])[1],
        types=types,
        type_names=IdMap.of(strings_of(type_names)),
    )


def row_hashes(rows: pl.DataFrame) -> np.ndarray:
    """Another release of Polars may hash differently, which costs one refresh a reading of the whole catalog."""
    return rows.hash_rows().to_numpy(writable=True)


def product_types(categories: pl.Series) -> pl.Series:
    paths, numbers = numbered(categories)
    return paths.str.split(LEVEL_SEPARATOR).list.last().gather(numbers)


def _reusing(old: Products | None, variants: pl.DataFrame, hashes: np.ndarray) -> Strings:
    if old is None:
        return strings_of(_records(variants))
    known = pl.DataFrame({"hash": old.record_hashes}).with_row_index("row")
    rows = pl.DataFrame({"hash": hashes}).join(known, on="hash", how="left", maintain_order="left")["row"]
    picks = rows.cast(pl.Int64).fill_null(-rows.is_null().cum_sum().cast(pl.Int64))
    if not rows.has_nulls():
        return old.records.mixed(old.records, picks.to_numpy(writable=True))
    return old.records.mixed(strings_of(_records(variants.filter(rows.is_null()))), picks.to_numpy(writable=True))


def _records(variants: pl.DataFrame) -> pl.Series:
    """Each row as a JSON object, without its empty cells."""
    variants = variants.with_columns(pl.col("title").fill_null(""), pl.when(pl.col("tags").list.len() > 0).then("tags"))
    filled = [cells for cells in variants if cells.count()]
    members: list[pl.Expr] = []
    for has_gaps, run in groupby(filled, pl.Series.has_nulls):
        names = [cells.name for cells in run]
        members += (
            [pl.when(pl.col(name).is_not_null()).then(_json(name)) for name in names] if has_gaps else [_json(*names)]
        )
    return variants.select("{" + pl.concat_str(members, separator=",", ignore_nulls=True) + "}").to_series()


def _json(*names: str) -> pl.Expr:
    return pl.struct(names).struct.json_encode().str.strip_prefix("{").str.strip_suffix("}")


def _text_columns(variants: pl.DataFrame, names: list[str]) -> dict:
    """The fields of `Products` that hold text values."""
    columns: dict[str, TextColumn] = {}
    keys: list[str] = []
    labels: list[str] = []
    starts: list[np.ndarray] = []
    numbers: list[np.ndarray] = []
    for name in names:
        # A column has few distinct cells, so each is taken apart once.
        whole = variants[name].list.join("\x1f") if variants[name].dtype == pl.List else variants[name]
        cell_of = ranked(whole)[1] + 1  # 0 is an empty cell
        uses, examples = np.bincount(cell_of), np.zeros(cell_of.max() + 1, np.int64)
        examples[cell_of] = np.arange(len(cell_of))
        cells = _cells(variants.select(name)[examples], name)
        cells = cells.with_columns(uses=uses[cells["cell"].to_numpy()]).filter(pl.col("uses") > 0)
        counted = cells.group_by("value").agg(pl.sum("uses"))
        spellings = counted.sort("uses", "value", descending=[True, False])["value"].to_list()
        key_of = {spelling: value_key(name, spelling) for spelling in spellings}
        label_of = dict(sorted({key_of[spelling]: spelling for spelling in reversed(spellings)}.items()))
        number_of = {key: number for number, key in enumerate(label_of, len(keys))}
        columns[name] = TextColumn(len(columns), len(keys), len(keys) + len(label_of))
        keys += label_of
        labels += label_of.values()
        by_spelling = {spelling: number_of[key] for spelling, key in key_of.items()}
        values = cells["value"].replace_strict(by_spelling, default=None, return_dtype=pl.Int32).to_numpy()
        by_variant = Ragged(starts_of(cells["cell"].to_numpy(), len(uses)), values).take(cell_of)
        starts.append(by_variant.starts + sum(map(len, numbers)))
        numbers.append(by_variant.values)
    return {
        "text_columns": columns,
        "values": IdMap.of(keys),
        "labels": Strings.of(labels),
        "value_starts": np.array(starts, np.int32),
        "value_numbers": np.concatenate(numbers).astype(np.int32),
    }


def _cells(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """(`cell`, `value`), by row number. A product is in its category and in each one above it."""
    cells = rows.select(value=name).with_row_index("cell").drop_nulls()
    if name == "category":
        levels = pl.col("value").str.split(LEVEL_SEPARATOR)
        cells = cells.with_columns(depth=pl.int_ranges(1, levels.list.len() + 1)).explode("depth")
        return cells.select("cell", levels.list.head("depth").list.join(LEVEL_SEPARATOR))
    if name in ("color", "size", "material"):
        cells = cells.with_columns(pl.col("value").str.split(VALUE_SEPARATOR))
    return cells.explode("value").drop_nulls() if cells["value"].dtype == pl.List else cells
