"""Text relevance on titles alone, judged by what was hidden from the index. The text constants are tuned on this.

    python benchmarks/shop_text.py DATA

A category's name is a query whose answers are its products. With a brand before it, the brand's products gain 1 and
the others 0.3. Best Buy's queries are judged by their shoppers' clicks.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from reporting import print_table
from shop_data import read_catalog, view_of

from floorwalker.build.products import product_types
from floorwalker.data.requests import SearchRequest
from floorwalker.metrics import ndcg
from floorwalker.readers import read_table
from floorwalker.search.searching import search

Judged = list[tuple[str, dict[str, float]]]
MOST_QUERIES = 700


def by_category(catalog: pl.DataFrame) -> dict[str, Judged]:
    typed = catalog.with_columns(type=product_types(catalog["category"])).drop_nulls("type")
    members = {name: ids for name, ids in typed.group_by("type").agg("id").sort("type").rows() if len(ids) >= 5}
    lines = typed.drop_nulls("brand").group_by("brand", "type").agg("id").sort("brand", "type").rows()
    branded = [
        (f"{brand} {name}", dict.fromkeys(members.get(name, ()), 0.3) | dict.fromkeys(ids, 1.0))
        for brand, name, ids in lines
        if len(ids) > 1
    ]
    return {
        "category": [(name, dict.fromkeys(ids, 1.0)) for name, ids in members.items()],
        "brand and category": random.Random(0).sample(branded, min(MOST_QUERIES, len(branded))),
    }


def by_clicks(events: pl.DataFrame) -> dict[str, Judged]:
    searches = events.filter(event="search").select("search_id", pl.col("query").str.to_lowercase())
    clicks = searches.join(events.filter(event="click").select("search_id", "item"), on="search_id")
    return {"clicks": [(query, Counter(items)) for query, items in clicks.group_by("query").agg("item").rows()]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data, rows = parser.parse_args().data, []
    beauty, phones = read_catalog(data / "beauty"), read_table(data / "extras/phones-catalog.csv").frame
    for name, catalog, judges in [
        ("Amazon Beauty", beauty, by_category(beauty)),
        ("Best Buy phones", phones, by_category(phones)),
        ("Best Buy games", read_catalog(data / "bestbuy"), by_clicks(pl.read_parquet(data / "bestbuy/events.parquet"))),
    ]:
        view = view_of(catalog.select("id", "title"))
        for judge, queries in judges.items():
            scores = [
                ndcg(
                    [gains.get(hit.id, 0) for hit in search(view, SearchRequest(query=query)).hits],
                    10,
                    [*gains.values()],
                )
                for query, gains in queries
            ]
            rows.append({"Catalog": name, "Judge": judge, "Queries": len(queries), "NDCG@10": f"{np.mean(scores):.4f}"})
    print_table(rows)


if __name__ == "__main__":
    main()
