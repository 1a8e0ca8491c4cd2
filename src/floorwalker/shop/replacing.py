"""Put an imported catalog in place of the stored one, or merge it in."""

import re

import polars as pl

from floorwalker.data.catalog import PRODUCT_ID, merge_rows, with_all_columns
from floorwalker.data.errors import WouldRemoveMost
from floorwalker.readers.rejects import TEXT, Rejects


def with_spared(new: pl.DataFrame, old: pl.DataFrame, rejects: Rejects) -> pl.DataFrame:
    """A slip in one row must not take a product off the shelf, so it stays as it was until the row is mended.

    A row with no id spares whatever it names by SKU or title. One that could not be split does so by any of its cells.
    """
    ids, names = set(), set()
    for row in rejects.rows():
        if row.get("id"):
            ids.add(row["id"].strip())
        else:
            cells = row.get("sku", ""), row.get("title", ""), *re.split(r'[,;|\t"\r\n]', row.get(TEXT, ""))
            names |= set(map(str.strip, cells))
    is_named = pl.any_horizontal(pl.col("id").is_in(ids), pl.col("id", "group_id", "sku", "title").is_in(names))
    spared = old.filter(is_named).join(new, on="id", how="anti", maintain_order="left")
    if spared.is_empty():
        return new
    return with_all_columns(merge_rows(new, spared.select(name for name in spared.columns if name in new.columns)))


def changes(old: pl.DataFrame, new: pl.DataFrame, force: bool) -> tuple[int, int, int]:
    """How many products there are, how many are new, and how many are gone."""
    before, after = (frame.select(PRODUCT_ID.unique()).to_series() for frame in (old, new))
    kept = int(before.is_in(after.implode()).sum()) if len(before) else 0
    removed = len(before) - kept
    if removed > len(before) / 2 and not force:
        raise WouldRemoveMost(
            f"This catalog would remove {removed:,} of the shop's {len(before):,} products. "
            "Merge it to keep them, or force it to remove them"
        )
    return len(after), len(after) - kept, removed
