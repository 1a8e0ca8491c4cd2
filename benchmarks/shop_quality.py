"""NDCG@10 of a shop with default settings on a task's probes, and what its parts add.

    python benchmarks/shop_quality.py TASK_FOLDER SHOP_FOLDER [--encoder qem]

The task has `catalog.csv`, perhaps `events.parquet`, and `probes.jsonl`: on each line a `slice`, the `relevant`
products with their gains, and a `query`, a `user` or both. The shop is built unless its folder exists.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from reporting import print_table, with_interval

from floorwalker import MerrSvdpp, Shop
from floorwalker.metrics import ndcg

TOP = 10


def built(task: Path, folder: Path, encoder: str) -> Shop:
    shop, events = Shop(folder), task / "events.parquet"
    if not folder.exists():
        shop.import_data(task / "catalog.csv", events if events.exists() else None)
        (folder / "settings.toml").write_text(f'encoder = "{encoder}"')
        report = shop.build()
        print(f"Built in {report.seconds} s. {report.reason}\n")
    return shop


def merr_alone(events: pl.DataFrame) -> Callable[[dict], list[str]]:
    ratings, others = (
        events.drop_nulls("item").filter((pl.col("event") == "rating") == kind) for kind in (True, False)
    )
    model = MerrSvdpp().fit(ratings if len(ratings) else None, others if len(others) else None)
    return lambda probe: [item for item, _ in model.recommend(probe["user"], TOP)]


def measure(answer: Callable[[dict], list[str]], probes: list[dict], n_products: int) -> dict[str, str]:
    pages = list(map(answer, probes))
    scores = [
        ndcg([probe["relevant"].get(id_, 0) for id_ in page], TOP, list(probe["relevant"].values()))
        for probe, page in zip(probes, pages, strict=True)
    ]
    covered = len({id_ for page in pages for id_ in page}) / n_products
    return {"NDCG@10": with_interval(np.array(scores)), "Catalog covered": f"{covered:.0%}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", type=Path)
    parser.add_argument("shop", type=Path)
    parser.add_argument("--encoder", default="nam")
    args = parser.parse_args()
    shop = built(args.task, args.shop, args.encoder)
    probes = [json.loads(line) for line in (args.task / "probes.jsonl").read_text().splitlines()]

    def ask(probe: dict, user: str | None) -> list[str]:
        found = shop.search(probe["query"], user=user) if "query" in probe else shop.recommend(user=user)
        return [hit.id for hit in found.hits]

    rows, n_products = [], shop.search().total
    for name in sorted({probe["slice"] for probe in probes}):
        own = [probe for probe in probes if probe["slice"] == name]
        answers = {"shop": lambda probe: ask(probe, probe.get("user"))}
        if "user" in own[0]:
            answers["anonymous"] = lambda probe: ask(probe, None)
        if "query" not in own[0] and args.encoder == "nam":
            answers["MerrSvdpp alone"] = merr_alone(pl.read_parquet(args.task / "events.parquet"))
        rows += [{"Slice": name, "By": by} | measure(answer, own, n_products) for by, answer in answers.items()]
    print_table(rows)


if __name__ == "__main__":
    main()
