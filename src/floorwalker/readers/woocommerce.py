"""WooCommerce's product CSV. A variable product has a row, and so has each of its variations."""

import re
from dataclasses import replace

import polars as pl

from floorwalker.data import sales
from floorwalker.data.catalog import COLUMNS, LEVEL_SEPARATOR, VALUE_SEPARATOR
from floorwalker.data.errors import InputError
from floorwalker.data.table import Table
from floorwalker.readers.platforms import made_from, on_sale, plain_text, prices, remade, unescaped, with_options

NAME = "WooCommerce"
BARCODE, STARTS, ENDS = "gtin,_upc,_ean,_or_isbn", "date_sale_price_starts", "date_sale_price_ends"
# Headers are in the shop's language, but values and the order of columns are not. Columns vary between these runs.
_FROM_NAME = [
    "name", "published", "is_featured?", "visibility_in_catalog", "short_description", "description", STARTS, ENDS,
    "tax_status", "tax_class", "in_stock?", "stock",
]  # fmt: skip
_FROM_REVIEWS = [
    "allow_customer_reviews?", "purchase_note", "sale_price", "regular_price", "categories", "tags", "shipping_class",
    "images", "download_limit", "download_expiry_days", "parent", "grouped_products", "upsells", "cross_sells",
    "external_url", "button_text", "position",
]  # fmt: skip
HEADERS = {"type", "brands", *_FROM_NAME, *_FROM_REVIEWS}
_TYPES = r"(?i)^(?:simple|variable|variation|grouped|external)\b"
_VISIBILITIES = ["visible", "catalog", "search", "hidden"]
_USED_UP = re.compile(
    rf"attribute_\d|download_|{BARCODE}|(?:name|type|published|visibility_in_catalog|short_description|in_stock\?"
    r"|categories|brands|images|parent|external_url)$"
)


def recognises(table: Table) -> bool:
    if "regular_price" in table and "title" not in table:
        return any(name in table for name in ("name", "type", "in_stock?", "sale_price"))
    return (
        len(table.frame.columns) > 30
        and table.frame.to_series(1).cast(pl.String, strict=False).str.contains(_TYPES).any()
    )


def products(table: Table) -> Table:
    table = table if "published" in table or len(table.frame.columns) <= 30 else _in_english(table)
    text, height = table.text, table.frame.height
    numbers = text("id").str.strip_suffix(".0")
    ids = numbers.fill_null(text("sku"))  # a file written to be imported has no ids yet
    places = {name: place for place, name in enumerate(text("sku")) if name}
    places |= {f"id:{id_}": place for place, id_ in enumerate(numbers) if id_}
    parents = pl.Series([places.get(name) for name in text("parent")], dtype=pl.Int64)
    is_variation = text("type").str.contains("(?i)variation").fill_null(text("parent").is_not_null())
    parents = parents.set(~is_variation | is_variation.gather(parents).fill_null(False), None)
    table.refuse(is_variation & parents.is_null(), "is not in the file, and a variation needs it", "parent")

    def inherited(cells: pl.Series) -> pl.Series:
        return cells.fill_null(cells.gather(parents))

    regular, sale = prices(table, "regular_price", "sale_price")
    priced = on_sale(table, regular, sale.set((sale >= regular).fill_null(False), None), STARTS, ENDS)
    hidden, (category, others) = _hidden(table), _categories(inherited(text("categories")))
    ours = made_from(
        table,
        id=(ids, "id", "sku"),
        group_id=(ids.gather(parents), "parent"),
        title=(unescaped(text("name").gather(parents).fill_null(text("name"))), "name"),
        description=(_description(table, parents), "description", "short_description"),
        brand=(_items(inherited(text("brands"))).list.first().str.split(LEVEL_SEPARATOR).list.last(), "brands"),
        category=(category, "categories"),
        tags=(_items(inherited(text("tags"))).fill_null([]).list.concat(others), "tags"),
        price=(_cheapest_member(priced["price"], text("grouped_products"), places), "regular_price"),
        regular_price=(regular, "regular_price"),
        **{name: (priced[name], "sale_price") for name in ("sale_price", sales.STARTS, sales.ENDS)},
        in_stock=(inherited(text("in_stock?")).replace("backorder", "1"), "in_stock?"),
        hidden=(hidden | hidden.gather(parents).fill_null(False), "published", "visibility_in_catalog"),
        image=(_items(inherited(text("images"))).list.first(), "images"),
        url=(text("external_url"), "external_url"),
        barcode=(text(BARCODE), BARCODE),
        item_aliases=(_items(text("sku").gather(parents).str.replace_all(",", r"\,")), "parent"),
    )
    rest = {name: inherited(text(name)) for name in table.frame.columns if not _USED_UP.match(name)}
    rows = pl.DataFrame(rest | ours)
    table.refuse(~table.is_usable().gather(parents), "has a row that cannot be used", "parent")
    is_parent = pl.int_range(height, eager=True).is_in(parents.drop_nulls().implode())
    rows = with_options(rows, _attributes(table, parents), table.source)
    return remade(table, rows, ~(is_parent & table.is_usable()))


def _items(cells: pl.Series) -> pl.Series:
    """A list is joined by commas, and a comma within an item has a backslash before it."""
    items = unescaped(cells).str.extract_all(r"(?:\\,|[^,])+")
    return items.list.eval(pl.element().str.replace_all(r"\\+,", ",").str.strip_chars())


def _categories(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The deepest is the product's category. The names of the others, but for those above it, serve as tags."""
    deepest, others = [], []
    for paths in _items(cells).to_list():
        deepest.append(best := max(paths or [""], key=lambda path: path.count(LEVEL_SEPARATOR)))
        apart = (path for path in paths or () if not (best + LEVEL_SEPARATOR).startswith(path + LEVEL_SEPARATOR))
        others.append([path.rpartition(LEVEL_SEPARATOR)[2] for path in apart])
    return pl.Series(deepest, dtype=pl.String), pl.Series(others, dtype=pl.List(pl.String))


def _hidden(table: Table) -> pl.Series:
    """Published is 1, against 0 for private, -1 for a draft and 2 for pending. `catalog` means not in search."""
    published = table.optional_text("published").str.normalize("NFKC")
    is_live = (published.cast(pl.Float64, strict=False) == 1).fill_null(table.flag("published")).fill_null(True)
    is_found = table.text("visibility_in_catalog").str.to_lowercase().fill_null("visible").is_in(["visible", "search"])
    return ~(is_live & is_found)


def _description(table: Table, parents: pl.Series) -> pl.Series:
    """The product's short and long ones, and then a variation's own."""
    parts = [
        plain_text(table.text(name).str.replace_all(r"\\+n", " ")) for name in ("short_description", "description")
    ]
    parts = [cells.gather(parents) for cells in parts] + parts
    return pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()


def _cheapest_member(prices: pl.Series, members: pl.Series, places: dict[str, int]) -> pl.Series:
    """A grouped product has no price of its own."""
    known = prices.to_list()
    found = [[known[places[name]] for name in names or () if name in places] for names in _items(members).to_list()]
    return prices.fill_null(pl.Series(found, dtype=pl.List(pl.Float64)).list.min())


def _attributes(table: Table, parents: pl.Series) -> list[tuple[pl.Series, pl.Series]]:
    """A variation's own come first. Where it has none, or is for any value, it has all of its parent's."""
    numbers = [found[1] for name in table.frame.columns if (found := re.fullmatch(r"attribute_(\d+)_name", name))]
    own, inherited = [], []
    for number in numbers:
        names = table.text(f"attribute_{number}_name")
        values = _items(table.text(f"attribute_{number}_value(s)")).list.join(VALUE_SEPARATOR)
        own.append((names, values))
        inherited.append((names.gather(parents), values.gather(parents)))
    return own + inherited


def _in_english(table: Table) -> Table:
    """A full export's columns, known by their places. What is not known is left out, since it may be a cost."""
    headers = table.frame.columns
    texts = [table.text(name) for name in headers[:12]]
    visibility = next((place for place, cells in enumerate(texts) if cells.is_in(_VISIBILITIES).any()), 0)
    height = max(
        (place for place, name in enumerate(headers[:25]) if re.search(r"\((?:[cm]?m|in|yd|см|м)\)$", name)), default=0
    )
    if visibility not in (6, 7) or not 14 <= height - visibility <= 15:
        raise InputError(
            f"{table.source}: this WooCommerce export is not in English, and lacks some columns. Export them all, or "
            "give their English names, as in --column 'Published=NAME' --column 'Regular price=NAME'"
        )
    names = ["id", "type", "sku", *[BARCODE] * (visibility - 6), *_FROM_NAME]
    english = dict(zip(names, headers, strict=False)) | dict(zip(_FROM_REVIEWS, headers[height + 1 :], strict=False))
    numbered: dict[str, list[str]] = {}
    for header in headers[height + 1 + len(_FROM_REVIEWS) :]:
        if (found := re.search(r"\d+", header)) and ":" not in header:
            numbered.setdefault(found[0], []).append(header)
    for number, group in numbered.items():
        # Name, values, visible and global. Downloads are numbered too, but have no flags.
        is_flag = [table.text(header).is_in(["0", "1"]).all() for header in group]
        for place in range(len(group) - 3):
            if is_flag[place + 2] and is_flag[place + 3] and table.text(group[place + 3]).count():
                english |= {f"attribute_{number}_name": group[place], f"attribute_{number}_value(s)": group[place + 1]}
                break
    english |= {name: name for name in headers if name in (*COLUMNS, "brands") and name not in english.values()}
    return replace(table, frame=pl.DataFrame([table.frame[header].alias(name) for name, header in english.items()]))
