"""Match the items of events to products, where a log and a catalog name them differently.

Events are stored as they came, so that a second import knows them again. What else is known of their items is kept
apart, as aliases: (`item`, `title`, `name`), where `name` is the catalog's, from a mapping file or an earlier match.
"""

import polars as pl

from floorwalker.data.catalog import ALIASES, PRODUCT_ID, named_rows
from floorwalker.data.table import Table

LEAST_MATCHED = 0.05  # of a log's events with an item: below this, the two files do not speak of the same things
MAPPING = {"item": "item", "title": "event_title", "name": "id"}  # the columns of aliases, as a file has them
_TITLE = pl.col("title").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")


class Tally:
    """How many events name each item, and under which titles."""

    def __init__(self) -> None:
        self._parts = [pl.DataFrame(schema={"item": pl.String, "title": pl.String, "len": pl.Int64})]

    def add(self, events: pl.DataFrame) -> None:
        self._parts.append(events.drop_nulls("item").group_by("item", "title").agg(pl.len().cast(pl.Int64)))
        if sum(part.height for part in self._parts) > 2 * self._parts[0].height + 100_000:
            self._parts = [self.counts()]

    def counts(self) -> pl.DataFrame:
        return pl.concat(self._parts).group_by("item", "title").sum()


def read_mapping(table: Table) -> pl.DataFrame:
    """As aliases. An export's also has the titles that events gave, with the ids that those have led to, if any."""
    table.require("item", "id")
    aliases = pl.DataFrame({ours: table.text(theirs) for ours, theirs in MAPPING.items()})
    is_pair = aliases["title"].is_null()
    table.refuse(aliases["item"].is_null() | (is_pair & aliases["name"].is_null()), "it needs both an item and an id")
    is_at_odds = aliases.select(pl.col("name") != pl.first("name").over("item", "title")).to_series()
    table.refuse(is_at_odds, "has another id in an earlier row", "item")
    return aliases.unique(maintain_order=True)


def joined(aliases: pl.DataFrame, mapping: pl.DataFrame | None, seen: pl.DataFrame) -> pl.DataFrame:
    """With the titles that a log has `seen`. A new mapping overrules all that was known of its items."""
    if mapping is not None:
        aliases = pl.concat([aliases.join(mapping, on="item", how="anti"), mapping])
    titles = seen.select("item", "title").drop_nulls().join(aliases, on=["item", "title"], how="anti")
    return pl.concat([aliases, titles], how="diagonal").sort("item", "title")


def matched(catalog: pl.DataFrame, aliases: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The catalog with its column of aliases, and the aliases with the names that titles have led to.

    A match by title is remembered, so that it outlasts a change of title.
    """
    if aliases.is_empty() or catalog.is_empty():
        return catalog, aliases
    own = named_rows(catalog.drop(ALIASES, strict=False))
    titles = catalog.select(_TITLE, titled=PRODUCT_ID).unique().filter(pl.len().over("title") == 1)
    name = pl.when(pl.col("name").is_in(own["item"].implode())).then("name")
    is_mapped = (pl.col("title").is_null() & name.is_not_null()).any().over("item")
    by_title = pl.coalesce(name, "titled")
    found = (
        aliases.with_columns(key=_TITLE)
        .join(titles, left_on="key", right_on="title", how="left", maintain_order="left")
        .with_columns(found=pl.when(is_mapped).then(pl.when(pl.col("title").is_null()).then(name)).otherwise(by_title))
    )
    # An item whose titles lead to different products matches none.
    found = found.with_columns(pl.when(pl.col("found").drop_nulls().n_unique().over("item") == 1).then("found"))
    pairs = found.select("item", "found").drop_nulls().join(own, on="item", how="anti")
    pairs = pairs.join(own, left_on="found", right_on="item").select("row", "item")
    if ALIASES in catalog.columns:
        given = catalog.select(item=ALIASES).with_row_index("row").explode("item").drop_nulls()
        pairs = pl.concat([pairs, given.join(pairs, on="item", how="anti")])
    lists = pairs.unique().sort("item").group_by("row").agg(pl.col("item").alias(ALIASES))
    rows = (
        catalog.drop(ALIASES, strict=False)
        .with_row_index("row")
        .join(lists, on="row", how="left", maintain_order="left")
    )
    remembered = pl.when(pl.col("title").is_null()).then("name").otherwise(pl.coalesce("found", "name"))
    return rows.drop("row"), found.select("item", "title", name=remembered)


def unmatched(catalog: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    """Of (`item`, `len`), the items that name no product, the commonest first."""
    missing = counts.join(named_rows(catalog), on="item", how="anti").group_by("item").agg(pl.sum("len"))
    return missing.sort("len", "item", descending=[True, False])


def mismatch(catalog: pl.DataFrame, counts: pl.DataFrame) -> str | None:
    """What to say if almost no events match. One unknown item is no sign of that."""
    if catalog.is_empty() or counts.is_empty():
        return None
    missing, total = unmatched(catalog, counts), int(counts["len"].sum())
    found = total - int(missing["len"].sum())
    if missing.height < 2 or found >= LEAST_MATCHED * total:
        return None
    ours = f"ids such as {examples(catalog['id'])}"
    if catalog["sku"].count():
        ours += f" and SKUs such as {examples(catalog['sku'])}"
    return (
        f"Only {found:,} of {total:,} events name an item of the catalog. The events have items such as "
        f"{examples(missing['item'])}, and the catalog has {ours}. "
        "Pair them in a file with the columns item and id, and give it as --items"
    )


def examples(names: pl.Series) -> str:
    return ", ".join(repr(name[:60]) for name in names.drop_nulls().head(3))
