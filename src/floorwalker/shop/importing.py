"""Bring a shop's files in."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, islice

import polars as pl

from floorwalker.data import catalog as catalog_columns
from floorwalker.data import matching
from floorwalker.data.catalog import ALIASES, clean_catalog, merge_catalog
from floorwalker.data.errors import InputError
from floorwalker.data.imports import CatalogReport, EventsReport, ImportOptions, Source, Unusable
from floorwalker.data.table import column_name
from floorwalker.readers.catalogs import catalog_reading, read_catalog, read_whole
from floorwalker.readers.logs import Log
from floorwalker.readers.options import check_options, check_used
from floorwalker.readers.reading import Reading
from floorwalker.readers.rejects import Rejects
from floorwalker.shop import replacing
from floorwalker.store import rejected
from floorwalker.store.folder import Folder
from floorwalker.store.tables import Tables, open_tables


def import_data(
    open_folder: Callable[[], Folder],
    catalog: Source | None,
    events: Source | None,
    merge: bool,
    force: bool,
    options: ImportOptions,
) -> tuple[CatalogReport | None, EventsReport | None]:
    """All or nothing. The catalog and the start of the log are read first, so that a bad file makes no folder."""
    check_options(options)
    with closing(Rejects()) as bad_products, closing(Rejects()) as bad_events:
        mapping = _read_mapping(options)
        products = None if catalog is None else _Catalog(catalog, options, bad_products, merge)
        log = None if events is None else _Events(events, options, bad_events)
        check_used(options, [*([products.reading] if products else []), *(log.log.readings if log else [])])

        folder = open_folder()
        with open_tables(folder) as tables:
            stored, tally = tables.catalog(), log.tally if log else matching.Tally()
            rows, catalog_report = products.over(stored, folder, force) if products else (stored, None)
            events_report = log.store(tables) if log else None
            rows = _match(tables, rows, mapping, seen := tally.counts())
            if not rows.equals(stored):
                tables.put_catalog(rows)
            if events_report:
                if not force and (doubt := matching.mismatch(rows, seen)):
                    raise InputError(f"{doubt}. To store the events all the same, use --force")
                events_report.unmatched = int(matching.unmatched(rows, seen)["len"].sum())
                events_report.unusable = _save(folder, bad_events, "events")
            if catalog_report:
                if not log and catalog_report.added > catalog_report.products / 2:  # the events may have come first
                    catalog_report.warning = matching.mismatch(rows, tables.items())
                for outdated in () if merge else folder.rejected.glob("catalog-*.csv"):
                    outdated.unlink()
                catalog_report.unusable = _save(folder, bad_products, "catalog")
    return catalog_report, events_report


class _Catalog:
    def __init__(self, source: Source, options: ImportOptions, rejects: Rejects, merge: bool) -> None:
        self.reading, self._rejects = catalog_reading(source, options, rejects), rejects
        self._table, self._costs = read_catalog(self.reading)
        if self._table.frame.is_empty():
            _check_usable(rejects, 0)
            raise InputError(f"{self.reading.name}: there are no products in it")
        self._whole = None if merge else self._checked(clean_catalog(self._table))

    def over(self, stored: pl.DataFrame, folder: Folder, force: bool) -> tuple[pl.DataFrame, CatalogReport]:
        if self._whole is None:
            rows, kept = self._checked(merge_catalog(stored, self._table)), 0
        else:
            rows = replacing.with_spared(self._whole, stored, self._rejects)
            kept = rows.height - self._whole.height
        products, added, removed = replacing.changes(stored, rows, force or self._whole is None)
        public = {*catalog_columns.COLUMNS, ALIASES, *map(column_name, folder.settings().public)}
        private = [name for name in rows.columns if name not in public and rows[name].count()]
        return rows, CatalogReport(
            products, rows.height, added, removed, private, self.reading.format, self._costs, kept=kept
        )

    def _checked(self, rows: pl.DataFrame) -> pl.DataFrame:
        self._rejects.add(self._table, self._table.frame.columns)
        _check_usable(self._rejects, int(self._table.is_usable().sum()))
        return rows


class _Events:
    def __init__(self, source: Source, options: ImportOptions, rejects: Rejects) -> None:
        self.log, self.tally, self._rejects = Log(source, options, rejects), matching.Tally(), rejects
        batches = self._read()
        self._batches = chain(iter(list(islice(batches, 2))), batches)  # which is all of a small file

    def store(self, tables: Tables) -> EventsReport:
        counts, readings = tables.add_events(self._batches), self.log.readings
        return EventsReport(
            added=counts.added,
            repeated=counts.repeated,
            erased=counts.erased,
            expired=counts.expired,
            ignored_columns=list(self.log.ignored),
            format=", ".join(sorted({reading.format for reading in readings} - {""})),
            skipped=dict(sum((reading.skipped for reading in readings), Counter()).most_common()),
        )

    def _read(self) -> Iterator[pl.DataFrame]:
        usable = 0
        for batch in self.log.batches():
            usable += batch.height
            if self._rejects.count > max(100_000, 100 * usable):  # there is no need to read the rest
                break
            self.tally.add(batch)
            yield batch
        _check_usable(self._rejects, usable)


def _check_usable(rejects: Rejects, usable: int) -> None:
    """When half of a file is unusable, the other half is likely to be misread."""
    if rejects.count and rejects.count >= usable:
        causes = "; ".join(
            cause.example + f" ({cause.rows - 1:,} more like it)" * (cause.rows > 1) for cause in rejects.causes()[:3]
        )
        total = rejects.count + usable
        raise InputError(f"{causes}. {rejects.count:,} of {total:,} rows cannot be used, so nothing was imported")


def _read_mapping(options: ImportOptions) -> pl.DataFrame | None:
    if (source := options.get("items")) is None:
        return None
    reading = Reading(source, ImportOptions(encoding=options.get("encoding", "utf-8")), frozenset(["item", "id"]))
    return matching.read_mapping(reading.table(read_whole(reading)))


def _match(tables: Tables, catalog: pl.DataFrame, mapping: pl.DataFrame | None, seen: pl.DataFrame) -> pl.DataFrame:
    """The catalog with the aliases of its products. Titles and mappings are kept for whatever catalog comes next."""
    stored = tables.aliases()
    catalog, aliases = matching.matched(catalog, matching.joined(stored, mapping, seen))
    if not aliases.equals(stored):
        tables.put_aliases(aliases)
    return catalog


def _save(folder: Folder, rejects: Rejects, kind: str) -> Unusable | None:
    if not rejects.count:
        return None
    path = rejects.save(folder.rejected, kind)
    if kind == "events":
        rejected.forget_erased(folder, path)
    return Unusable(rejects.count, rejects.causes(), str(path))
