"""How fast events import, and in how much memory. The events are simulated.

    python benchmarks/import_speed.py [--events 1000000 10000000] [--formats csv parquet metarank ga4]

Each import is one run of `floorwalker import`, start-up included. The second is of the same file, and adds nothing.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from itertools import product
from multiprocessing import get_context
from pathlib import Path

SEARCHES = 15_000  # are simulated. The log repeats them, with other shoppers and times.
GA4_NAMES = {
    "search": "view_search_results",
    "impression": "view_item_list",
    "click": "select_item",
    "view": "view_item",
    "cart": "add_to_cart",
    "purchase": "purchase",
}


def write_files(folder: Path, format_: str, count: int) -> None:
    import polars as pl

    from floorwalker.simulation import SimulatedShop

    shop = SimulatedShop(products=5000, shoppers=3000)
    shop.catalog.write_parquet(folder / "catalog")
    once = shop.events(SEARCHES).filter(pl.col("event") != "rating")
    ids = [name for name in ("event_id", "user", "visitor", "search_id", "order_id") if name in once.columns]

    def rounds() -> Iterator[pl.DataFrame]:
        for number, start in enumerate(range(0, count, once.height)):
            yield once.head(count - start).with_columns(pl.col(ids) + f"-{number}", pl.col("time") - timedelta(number))

    if format_ == "parquet":
        pl.concat(rounds()).write_parquet(folder / "events")
        return
    with (folder / "events").open("wb") as file:
        for number, events in enumerate(rounds()):
            if format_ == "csv":
                events.write_csv(file, include_header=not number)
            else:
                for rows in (as_metarank if format_ == "metarank" else as_ga4)(events):
                    rows.write_ndjson(file)


def as_metarank(events):
    import polars as pl

    kind, timestamp = pl.col("event"), pl.col("time").dt.epoch("ms").alias("timestamp")
    shown = events.filter(kind == "impression").group_by("search_id").agg(items=pl.struct(id="item"))
    searches = events.filter(kind == "search").join(shown, on="search_id", how="left")
    fields = pl.concat_list(pl.struct(name=pl.lit("query"), value="query"))
    yield searches.select(
        timestamp, "user", "items", event=pl.lit("ranking"), id="search_id", session="visitor", fields=fields
    )
    yield events.filter(~kind.is_in(["search", "impression"])).select(
        timestamp, "user", "item", event=pl.lit("interaction"), type=kind, ranking="search_id", session="visitor",
        id=pl.format("{} {}", pl.col("time").dt.epoch("us"), pl.int_range(pl.len())),
    )  # fmt: skip


def as_ga4(events):
    """With only the fields that are read. A real row is several times as long."""
    import polars as pl

    def parameter(key, value):
        return pl.struct(key=pl.lit(key), value=pl.struct(string_value=value))

    item = pl.struct(
        item_id="item", item_list_name=pl.lit("Search results"), item_list_index=pl.col("position").cast(str)
    )
    rows = events.group_by("time", "event", "user", "visitor", "search_id", "query", "order_id").agg(items=item)
    yield rows.select(
        "items",
        event_name=pl.col("event").replace(GA4_NAMES),
        event_timestamp=pl.col("time").dt.epoch("us").cast(str),
        user_id="user",
        user_pseudo_id=pl.coalesce("visitor", "user"),
        event_params=pl.concat_list(parameter("search_term", pl.col("query")), parameter("ga_session_id", pl.lit("1"))),
        ecommerce=pl.struct(transaction_id="order_id"),
    )


def run_import(folder: Path, *arguments: str) -> tuple[dict, float, float, float]:
    """The report, seconds, CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", "floorwalker", "import", "shop", *arguments, "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, _, usage = os.wait4(child.pid, 0)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return json.loads(output), time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes


def measure(format_: str, count: int) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_files, folder, format_, count).result()
        run_import(folder, "--catalog", "catalog")
        for run in ("first", "again"):
            reports, seconds, cpu, megabytes = run_import(folder, "--events", "events")
            read = reports["events"]["added"] + reports["events"]["repeated"]
            yield {
                "Format": format_,
                "File, MB": f"{(folder / 'events').stat().st_size / 2**20:,.0f}",
                "Import": run,
                "Events": f"{read:,}",
                "Added": f"{reports['events']['added']:,}",
                "Events a second": f"{read / seconds:,.0f}",
                "Per CPU second": f"{read / cpu:,.0f}",
                "Peak memory, MB": f"{megabytes:,.0f}",
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[1_000_000, 10_000_000])
    formats = ["csv", "parquet", "metarank", "ga4"]
    parser.add_argument("--formats", nargs="+", choices=formats, default=formats)
    options = parser.parse_args()
    rows = []
    for format_, count in product(options.formats, options.events):
        for row in measure(format_, count):
            print(*row.values(), sep="\t", file=sys.stderr)  # a full run is long
            rows.append(row)
    from reporting import print_table

    print_table(rows)


if __name__ == "__main__":
    main()
