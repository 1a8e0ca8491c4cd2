"""The catalog: one row per variant, in our own columns."""

from dataclasses import replace

import polars as pl

from floorwalker.data.errors import InputError
from floorwalker.data.table import Table

LEVEL_SEPARATOR = " > "
VALUE_SEPARATOR = " | "  # between the values of a variant that comes in any of several colors, sizes or materials
COLUMNS: dict[str, pl.DataType] = {
    "id": pl.String(),
    "group_id": pl.String(),
    "title": pl.String(),
    "description": pl.String(),
    "brand": pl.String(),
    "category": pl.String(),
    "price": pl.Float64(),
    "in_stock": pl.Boolean(),
    "hidden": pl.Boolean(),
    "sku": pl.String(),
    "url": pl.String(),
    "image": pl.String(),
    "color": pl.String(),
    "size": pl.String(),
    "material": pl.String(),
    "tags": pl.List(pl.String),
}
_REPEATING = "brand", "category", "color", "size", "material"
PRODUCT_ID = pl.coalesce("group_id", "id")
ALIASES = "item_aliases"  # a private list of the other names by which events know a variant


def clean_catalog(table: Table) -> pl.DataFrame:
    """Every known column in its type, followed by the shop's own columns."""
    table.require("id", "title")
    rows = with_all_columns(_once_each(table, _titled(table, clean_rows(table))))
    if (titles := rows.filter(group_id="0")["title"].n_unique()) > 1:
        raise InputError(
            f"{table.source}: the group_id 0 would make one product of {titles:,} different titles. "
            "If it stands for no group, leave those cells empty. If not, give that group another id"
        )
    return rows


def merge_catalog(catalog: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Add the table's new products to a catalog, and overwrite the columns that it has for the others."""
    rows = _by_sku(catalog, table, clean_rows(table))
    if "title" in table:
        rows = _titled(table, rows)
    else:
        known = pl.concat([catalog["id"], catalog["group_id"]])
        table.refuse(~rows["id"].is_in(known.implode()), "is new, so it needs a title", "id")
    return with_all_columns(merge_rows(catalog, _for_variants(catalog, _once_each(table, rows))))


def _by_sku(catalog: pl.DataFrame, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """A row that names a product and a SKU is about that one variant, and must not give its price to the others."""
    if "sku" not in table:
        return rows
    variants = catalog.filter(~pl.col("group_id").is_in(catalog["id"].implode()))
    owners = variants.select(id="group_id", sku="sku", variant="id").unique(["id", "sku"], keep="none")
    found = rows.select("id", "sku").join(owners, on=["id", "sku"], how="left", maintain_order="left")["variant"]
    has_several = rows["id"].is_in(variants["group_id"].filter(variants["group_id"].is_duplicated()).implode())
    is_unclear = has_several & rows["sku"].is_not_null() & found.is_null()
    table.refuse(is_unclear, "does not single out a variant of its product. Name the variant, or leave it out", "sku")
    if "group_id" in table:
        rows = rows.with_columns(group_id=rows["id"].zip_with(found.is_not_null(), rows["group_id"]))
    return rows.with_columns(id=found.fill_null(rows["id"]))


def _for_variants(catalog: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A row that names a product stands for each of its variants that has no row of its own."""
    variants = catalog.filter(~pl.col("group_id").is_in(catalog["id"].implode())).select("group_id", "id")
    names_product = pl.col("id").is_in(variants["group_id"].implode())
    if "group_id" in rows.columns:
        names_product &= pl.col("group_id").is_null()
    whole = rows.filter(names_product).drop("group_id", strict=False).rename({"id": "group_id"})
    each = variants.join(rows, on="id", how="anti").join(whole, on="group_id")
    return pl.concat([rows.filter(~names_product), each.select(rows.columns)])


def _titled(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Exports often give the title on a product's first variant alone."""
    if "group_id" in table:
        rows = rows.with_columns(pl.col("title").fill_null(pl.col("title").drop_nulls().first().over(PRODUCT_ID)))
    table.refuse(rows["title"].is_null(), "the title is empty")
    return rows


def _once_each(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """A row that is there twice is harmless. Two different rows with one id are a mistake."""
    if rows["id"].is_unique().all():
        return table.usable(rows)
    distinct = rows.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    is_first = rows["id"].set(~table.is_usable(), None).is_first_distinct()
    table.refuse(distinct & ~is_first, "is also the id of an earlier row", "id")
    return rows.filter(distinct & table.is_usable())


def clean_rows(table: Table) -> pl.DataFrame:
    """The columns that the table has, each in its type."""
    table.require("id")
    rows = pl.DataFrame([_cleaned(table, cells) for cells in table.frame])
    table.refuse(rows["id"].is_null(), "the id is empty")
    table.refuse_rounded("id", "group_id")
    if "price" in table:
        table.refuse(rows["price"] < 0, "is negative", "price")
    return rows


def _cleaned(table: Table, cells: pl.Series) -> pl.Series:
    """Where texts repeat, each is cleaned once. In those columns, no text is ever refused."""
    if cells.name not in _REPEATING or cells.dtype != pl.String:
        return _clean_column(table, cells.name)
    distinct = cells.unique()
    return cells.replace_strict(distinct, _clean_column(replace(table, frame=distinct.to_frame()), cells.name))


def _clean_column(table: Table, name: str) -> pl.Series:
    match name:
        case "price":
            return table.number(name, large=True)
        case "in_stock" | "hidden":
            return table.flag(name)
        case "tags":
            return table.texts(name, ",;|").list.eval(pl.element().str.normalize("NFC"))
        case "item_aliases":
            return table.texts(name, ",")
        case "category":
            return table.texts(name, ">").list.join(LEVEL_SEPARATOR).str.normalize("NFC").replace("", None)
        case "brand" | "color" | "size" | "material":  # é in one character or two is one value to filter by
            return table.optional_text(name).str.normalize("NFC")
        case "sku" | "description" | "url" | "image":
            return table.optional_text(name)
        case "group_id" | "barcode":
            return table.ids(name)
    return table.text(name) if name in COLUMNS else table.anything(name)


def with_all_columns(rows: pl.DataFrame) -> pl.DataFrame:
    absent = [pl.lit(None, dtype).alias(name) for name, dtype in COLUMNS.items() if name not in rows.columns]
    return rows.with_columns(absent).select(*COLUMNS, pl.exclude(*COLUMNS))


def merge_rows(catalog: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Overwrite the columns that `rows` has, by id, and add the ids that are new."""
    if uneven := [name for name in rows.columns if _is_list_in_one(name, catalog, rows)]:
        catalog, rows = (frame.with_columns(_as_list(frame[name]) for name in uneven) for frame in (catalog, rows))
    untouched = catalog.select("id", pl.exclude(rows.columns))
    merged = pl.concat(
        [
            catalog.join(rows, on="id", how="anti", maintain_order="left"),
            rows.join(untouched, on="id", how="left", maintain_order="left"),
        ],
        how="diagonal_relaxed",
    )
    order = pl.concat([catalog["id"], rows["id"]]).unique(maintain_order=True).to_frame()
    return order.join(merged, on="id", maintain_order="left")


def _is_list_in_one(name: str, *frames: pl.DataFrame) -> bool:
    return len({frame[name].dtype == pl.List for frame in frames if name in frame.columns}) > 1


def _as_list(cells: pl.Series) -> pl.Series | pl.Expr:
    if cells.dtype == pl.List:
        return cells
    text = pl.col(cells.name).cast(pl.String)
    return pl.when(text.is_not_null()).then(pl.concat_list(text))


def product_numbers(catalog: pl.DataFrame) -> pl.Series:
    """For each row, its product's number. Products are numbered in order of their first row."""
    if not catalog["group_id"].count():
        return pl.int_range(catalog.height, dtype=pl.Int32, eager=True)
    first_rows = catalog.select(PRODUCT_ID.alias("id")).with_row_index("row").select(pl.min("row").over("id"))
    return first_rows.to_series().rank("dense").cast(pl.Int32) - 1


def own_codes(name: str) -> pl.Expr:
    """A column of SKUs or barcodes, without those that several products share: such a code names none of them."""
    code = pl.col(name)
    claims = pl.struct(code, PRODUCT_ID).filter(code.is_not_null() & code.hash().is_duplicated())
    claims = claims.unique(maintain_order=True).struct[name]  # it is evaluated twice below, and both must agree
    return pl.when(~code.is_in(claims.filter(claims.is_duplicated()).implode())).then(code)


def item_names(catalog: pl.DataFrame) -> pl.DataFrame:
    """Each name that an event may use, as (`item`, `product`). Product ids win over variants', then SKUs."""
    names = named_rows(catalog)
    return names.select("item", product=product_numbers(catalog).gather(names["row"]))


def named_rows(catalog: pl.DataFrame) -> pl.DataFrame:
    """As (`item`, `row`): product ids, variant ids, SKUs, barcodes and aliases. The first to claim a name has it."""
    variant = pl.when(pl.col("group_id").is_not_null()).then("id")
    others = {"sku": own_codes("sku"), "barcode": own_codes("barcode"), ALIASES: pl.col(ALIASES)}
    columns = [PRODUCT_ID, variant, *(column for name, column in others.items() if name in catalog.columns)]
    names = [catalog.select(item=column).with_row_index("row") for column in columns]
    names = [frame.explode("item") if frame["item"].dtype == pl.List else frame for frame in names]
    return pl.concat(names, how="vertical_relaxed").drop_nulls().unique("item", keep="first", maintain_order=True)
