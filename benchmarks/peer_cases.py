"""The shops on which the engines are compared, and the requests that they are sent."""

import json
import random
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import polars as pl
from rose_workloads import misspell

from floorwalker.simulation import SimulatedShop
from floorwalker.text import normalise

FACETS = ("brand", "category")
MISSPELT = 0.2
REPEATED = 2000  # distinct queries in repeating traffic, the k-th of which comes 1/k as often as the first


@dataclass
class Case:
    name: str
    catalog: pl.DataFrame  # one row for each product
    events: pl.DataFrame | None
    probes: list[dict]  # each with a query, the gains of the `relevant` products, and perhaps a user
    facets: tuple[str, ...] = ()
    trained: Path | None = None  # a shop that was built from these earlier

    def documents(self) -> pl.DataFrame:
        """For the peers, which rank by popularity where there are events."""
        if self.events is None:
            return self.catalog
        chosen = (
            self.events.filter(~pl.col("event").is_in(["search", "impression"])).group_by(id="item").len("popularity")
        )
        return self.catalog.join(chosen, on="id", how="left").with_columns(pl.col("popularity").fill_null(0))

    def first_time(self, count: int) -> list[tuple[str, str | None]]:
        """Distinct queries with their users: up to four words of a product, in order, and at times misspelt."""
        rng, seen = random.Random(0), {}
        named = [name for name in ("brand", "title") if name in self.catalog.columns]
        names = self.catalog.select(pl.concat_str(named, separator=" ", ignore_nulls=True)).to_series()
        users = [None] if self.events is None else self.events["user"].drop_nulls().unique().sort().to_list()
        while len(seen) < count:
            words = [word for word in normalise(names[rng.randrange(len(names))]).split() if word[0].isalnum()]
            places = rng.sample(range(len(words)), min(len(words), rng.choice([1, 2, 2, 3, 3, 4])))
            if query := " ".join(words[place] for place in sorted(places)):
                # Whether it is misspelt follows from its words, or typos would take over as new words ran out.
                is_misspelt = random.Random(query).random() < MISSPELT
                seen.setdefault(query, (misspell(query, rng) if is_misspelt else query, rng.choice(users)))
        asked = list(dict(seen.values()).items())
        rng.shuffle(asked)
        return asked

    def repeating(self, count: int) -> list[tuple[str, str | None]]:
        rng = random.Random(1)
        queries = list(dict.fromkeys(probe["query"] for probe in rng.sample(self.probes, len(self.probes))))[:REPEATED]
        weights = list(accumulate(1 / rank for rank in range(1, len(queries) + 1)))
        return [
            (query, rng.choice(self.probes).get("user")) for query in rng.choices(queries, cum_weights=weights, k=count)
        ]


def task(folder: Path, facets: tuple[str, ...] = ()) -> Case:
    events = folder / "events.parquet"
    return Case(
        folder.name,
        pl.read_csv(folder / "catalog.csv", infer_schema=False),
        pl.read_parquet(events) if events.exists() else None,
        [json.loads(line) for line in (folder / "probes.jsonl").read_text().splitlines()],
        facets,
    )


def simulated(products: int) -> Case:
    """The last tenth of a simulated log is kept back, and its clicks and purchases are the probes."""
    shop = SimulatedShop(products=products)
    product = pl.coalesce("group_id", "id")
    catalog = shop.catalog.unique(product, keep="first", maintain_order=True).select(
        product.alias("id"), "title", "brand", "category", "price"
    )
    names = (
        pl.concat(shop.catalog.select(item=name, product=product) for name in ("id", "sku")).drop_nulls().unique("item")
    )
    log = shop.events(20_000).with_columns(pl.col("item").replace(names["item"], names["product"]))
    past, later = (log.filter((pl.col("time") < log["time"].quantile(0.9)) == is_past) for is_past in (True, False))
    chosen = later.filter(pl.col("event").is_in(["click", "purchase"])).group_by("search_id").agg("item")
    searches = (
        later.filter(event="search").select("search_id", "query", "user").join(chosen, on="search_id").sort("search_id")
    )
    probes = [
        {"query": query, "user": user, "relevant": {item: items.count(item) for item in items}}
        for _, query, user, items in searches.iter_rows()
    ]
    return Case(f"simulated, {products:,}", catalog, past, probes)
