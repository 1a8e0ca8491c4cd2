"""The shop's catalog, events and shown pages as Parquet files, and the folding of the change log into them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import msgspec
import polars as pl
from msgspec.structs import replace

from floorwalker.data import events as event_columns
from floorwalker.data import pages as page_columns
from floorwalker.data.catalog import COLUMNS as CATALOG_COLUMNS
from floorwalker.data.catalog import PRODUCT_ID, clean_rows, merge_rows, with_all_columns
from floorwalker.data.changes import Erasure, Event, Page, ProductChange, digest
from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import ShopError
from floorwalker.data.events import IDENTITY
from floorwalker.data.history import user_key, visitor_key
from floorwalker.data.table import Table
from floorwalker.store.folder import Folder, flush, new_name
from floorwalker.store.log import Manifest

FOLDED_AT_ONCE = 200_000  # entries of the log


@contextmanager
def open_tables(folder: Folder) -> Iterator[Tables]:
    """The tables, up to date with the log. What is done to them takes effect all together, or not at all."""
    with folder.writing() as manifest:
        tables = Tables(folder, manifest)
        try:
            tables.fold()
            yield tables
        except pl.exceptions.ComputeError as error:
            raise ShopError(f"{folder.tables}: {error}") from error
        folder.log.commit(tables.manifest)


class Tables:
    def __init__(self, folder: Folder, manifest: Manifest) -> None:
        self._folder, self.manifest = folder, manifest

    def catalog(self) -> pl.DataFrame:
        return self.scan_catalog().collect()

    def scan_catalog(self) -> pl.LazyFrame:
        return self._scan([self.manifest.catalog] if self.manifest.catalog else [], CATALOG_COLUMNS)

    def events(self) -> pl.LazyFrame:
        return self._scan(self.manifest.events, event_columns.COLUMNS)

    def pages(self) -> pl.LazyFrame:
        return self._scan(self.manifest.pages, page_columns.COLUMNS)

    def put_catalog(self, catalog: pl.DataFrame) -> None:
        self.manifest = replace(self.manifest, catalog=self._write(catalog))

    def add_events(self, events: pl.DataFrame) -> pl.DataFrame:
        """Store the events that are new, and return them."""
        stored = self.events().select(IDENTITY)
        unique = events.lazy().with_columns(IDENTITY).unique("identity", keep="first", maintain_order=True)
        new = unique.join(stored, on="identity", how="anti", maintain_order="left").drop("identity").collect()
        if new.height:
            self.manifest = replace(self.manifest, events=(*self.manifest.events, self._write(new)))
        return new

    def fold(self) -> None:
        log = self._folder.log
        head = max(log.head(), self.manifest.folded)
        for after in range(self.manifest.folded, head, FOLDED_AT_ONCE):
            until = min(after + FOLDED_AT_ONCE, head)
            # What was on its way to the log when its shopper was erased is stopped here.
            if events := log.read(after, until, [Event]):
                self.add_events(without_erased(self._folder, _frame(events, event_columns.COLUMNS)))
            if pages := log.read(after, until, [Page]):
                name = self._write(without_erased(self._folder, _frame(pages, page_columns.COLUMNS)))
                self.manifest = replace(self.manifest, pages=(*self.manifest.pages, name))
            if changes := log.read(after, until, [ProductChange]):
                self.put_catalog(_changed(self.catalog(), [change for _, change in changes]))
        self.manifest = replace(self.manifest, folded=head)

    def erase(self, user: str) -> int:
        """Remove a user, and what their browsers did before they logged in. Says how many rows that was."""
        logins = pl.concat(
            table.filter(pl.col("user") == user).select("visitor") for table in (self.events(), self.pages())
        )
        visitors = logins.drop_nulls().unique().collect()["visitor"].to_list()
        is_theirs = pl.coalesce(pl.col("user") == user, pl.col("visitor").is_in(visitors), False)
        removed = 0

        def without(name: str) -> str:
            nonlocal removed
            table = self._scan([name], {})
            removed += (theirs := table.select(is_theirs.sum()).collect().item())
            return self._write(table.filter(~is_theirs).collect()) if theirs else name

        events, pages = tuple(map(without, self.manifest.events)), tuple(map(without, self.manifest.pages))
        self.manifest = replace(self.manifest, events=events, pages=pages)
        erasure = Erasure([digest(key) for key in (user_key(user), *map(visitor_key, visitors))])
        self._folder.log.erase(self.manifest, user, visitors, erasure, wall_clock())
        return removed

    def _scan(self, names: Sequence[str], schema: dict) -> pl.LazyFrame:
        paths = [self._folder.tables / name for name in names]
        return pl.scan_parquet(paths, glob=False, hive_partitioning=False) if paths else pl.LazyFrame(schema=schema)

    def _write(self, table: pl.DataFrame) -> str:
        path = self._folder.tables / f"{new_name()}.parquet"
        table.write_parquet(path, mkdir=True)
        flush(path, path.parent)
        return path.name


def stored_columns(folder: Folder) -> list[str]:
    """The catalog's columns, without the cost of folding the log."""
    with folder.writing() as manifest:
        return Tables(folder, manifest).scan_catalog().collect_schema().names()


def without_erased(folder: Folder, events: pl.DataFrame) -> pl.DataFrame:
    """Leave out what erased shoppers did before their erasure, so that an old file cannot bring them back."""
    if not (erased := folder.log.erased()):
        return events

    def erased_at(column: str, key_of: Any) -> pl.Expr:
        digests = {id_: digest(key_of(id_)) for id_ in events[column].drop_nulls().unique()}
        times = {id_: erased[hashed] for id_, hashed in digests.items() if hashed in erased}
        return pl.col(column).replace_strict(times, default=None, return_dtype=pl.Datetime("us"))

    until = (
        pl.when(pl.col("user").is_null()).then(erased_at("visitor", visitor_key)).otherwise(erased_at("user", user_key))
    )
    return events.filter((pl.col("time") > until).fill_null(True))


def _frame(entries: list[tuple[int, Any]], schema: dict) -> pl.DataFrame:
    records = [msgspec.to_builtins(entry, builtin_types=[datetime]) for _, entry in entries]
    return pl.from_dicts(records, schema=schema)


def _changed(catalog: pl.DataFrame, changes: list[ProductChange]) -> pl.DataFrame:
    """A change names a product, a variant or a SKU, as an event does. Any other name is a new product's id."""
    names = {change.id for change in changes}
    variants_of: dict[str, list[str]] = {}
    for name in (pl.when(pl.col("sku").is_first_distinct()).then("sku"), pl.col("id"), PRODUCT_ID):
        named = catalog.select("id", name=name).filter(pl.col("name").is_in(names)).group_by("name").agg("id")
        variants_of |= dict(named.rows())
    latest: dict[str, dict[str, Any]] = defaultdict(dict)
    for change in changes:
        if change.id not in variants_of:
            variants_of[change.id] = [change.id]
            if group := change.values.get("group_id"):
                variants_of.setdefault(group, []).append(change.id)
        for variant in variants_of[change.id]:
            latest[variant] |= change.values
    alike: dict[tuple[str, ...], list[dict[str, Any]]] = defaultdict(list)
    for variant, values in latest.items():
        alike[tuple(sorted(values))].append({"id": variant, **values})
    for rows in alike.values():
        catalog = merge_rows(catalog, clean_rows(Table.of_records(rows, "the change log")))
    return with_all_columns(catalog).drop_nulls("title")  # a change may have raced with its product's removal
