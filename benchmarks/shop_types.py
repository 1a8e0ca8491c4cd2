"""The share of wrong-type products in the top 16, with and without the query's product type.

    python benchmarks/shop_types.py BEAUTY_FOLDER

The untrained ranking answers, for no shopper. With events, it learns from all but the latest searches, which are
the ones asked. A search's right type is the one that the simulator meant or, on real data, that of the product bought.
"""

import argparse
from collections import Counter
from pathlib import Path
from unittest import mock

import polars as pl
from reporting import print_table
from shop_data import read_catalog, view_of

from floorwalker.build.products import product_types
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.requests import SearchRequest
from floorwalker.search.searching import search
from floorwalker.search.view import View
from floorwalker.simulation import SimulatedShop

TOP, ASKED = 16, 5000


def wrong_share(view: View, asked: Counter[tuple[str, str]]) -> str:
    view, wrong, shown = View(view.snapshot), 0, 0
    for (query, meant), times in asked.items():
        hits = search(view, SearchRequest(query=query, limit=TOP)).hits
        wrong += times * sum(hit.fields.get("category", "").split(" > ")[-1] != meant for hit in hits)
        shown += times * len(hits)
    return f"{wrong / shown:.1%}"


def compare(name: str, catalog: pl.DataFrame, events: pl.DataFrame, searches: pl.DataFrame) -> list[dict[str, str]]:
    latest = searches.sort("time").tail(ASKED)
    asked, rows = Counter(latest.select("query", "product_type").rows()), []
    for label, log in ("no", None), ("yes", events.filter(pl.col("time") < latest["time"][0])):
        view = view_of(catalog, log)
        with mock.patch("floorwalker.search.retrieve.product_type", return_value=(UNKNOWN, 0.0)):
            without = wrong_share(view, asked)
        rows.append({"Shop": name, "Events": label, "Without": without, "With": wrong_share(view, asked)})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    catalog, events = read_catalog(folder), pl.read_parquet(folder / "events.parquet")
    types = catalog.select(item="id", product_type=product_types(catalog["category"])).drop_nulls()
    bought = events.filter(event="purchase").select("search_id", "item").join(types, on="item")
    searches = events.filter(event="search").join(bought, on="search_id")
    simulated = SimulatedShop(seed=1)
    log = simulated.log(30_000)
    print_table(
        compare(folder.name, catalog, events, searches)
        + compare("simulated", simulated.catalog, log.events, log.searches)
    )


if __name__ == "__main__":
    main()
