"""A mixed load on a two-worker server, through builds, refreshes and a rollback. Does it fail, lose events or grow?

    python benchmarks/soak.py [--minutes 10]

The shop and its shoppers are simulated. Each has an address of its own, and uses the search key or a signed token.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil
from reporting import print_table

from floorwalker import Shop
from floorwalker.data.clock import wall_clock
from floorwalker.simulation import SimulatedShop

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from server.running import ADMIN_KEY, SEARCH_KEY, running
from shop.samples import stored

SHOPPERS_AT_ONCE = 4
THINKING = 0.04  # seconds between a shopper's requests, which leaves the builds some of the two cores


class Load:
    def __init__(self, port: int, minutes: float) -> None:
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False)
        self.started, self.minutes = time.monotonic(), minutes
        self.seconds: dict[int, list[float]] = defaultdict(list)
        self.failures: list[str] = []
        self.events: list[str] = []
        self.pages: list[str] = []
        self.snapshots: set[str] = set()

    @property
    def minute(self) -> float:
        return (time.monotonic() - self.started) / 60

    def call(self, path: str, body: dict | None, key: str = ADMIN_KEY, address: str = "127.0.0.1") -> dict | None:
        started, headers = time.perf_counter(), {"Authorization": f"Bearer {key}", "X-Forwarded-For": address}
        try:
            answer = self.client.request("GET" if body is None else "POST", path, json=body, headers=headers)
            return answer.raise_for_status().json()
        except httpx.HTTPError as error:
            self.failures.append(f"{path}: {error!r}")
            return None
        finally:
            if key != ADMIN_KEY:
                self.seconds[int(self.minute)].append(time.perf_counter() - started)
                time.sleep(THINKING)

    def visit(self, rng: random.Random, query: str, visitor: str, key: str) -> None:
        who = key, f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"
        self.call("/v1/suggest", {"query": query[:3]}, *who)
        typing = {"indexName": "products", "query": query[:-1], "userToken": visitor, "facets": ["brand", "price"]}
        self.call("/1/indexes/*/queries", {"requests": [typing, typing | {"hitsPerPage": 0}]}, *who)
        for offset in (0, 20)[: 1 + (rng.random() < 0.2)]:
            asked = {"query": query, "visitor": visitor, "facets": ["brand"], "limit": 20, "offset": offset}
            if not (found := self.call("/v1/search", asked, *who)):
                return
            self.pages.append(found["search_id"])
            self.snapshots.add(found["snapshot"])
        for hit in rng.sample(found["hits"], min(2, len(found["hits"]))):
            mark = f"soak-{rng.getrandbits(64)}"
            event = {"event": "click", "item": hit["id"], "visitor": visitor, "search_id": found["search_id"]}
            if self.call("/v1/events", {"events": [event | {"event_id": mark, "order_id": mark}]}, *who):
                self.events.append(mark)
        self.call("/v1/recommend", {"visitor": visitor}, *who)

    def shop_around(self, seed: int, searches: list[tuple[str, str, str]]) -> None:
        rng = random.Random(seed)
        while self.minute < self.minutes:
            self.visit(rng, *rng.choice(searches))

    def keep_shop(self, products: list[str]) -> int:
        """Builds one after another, with changes of price, text and rules among them. Says how many were started."""
        rng, builds = random.Random(0), 0
        for step in takewhile(lambda _: self.minute < self.minutes, count()):
            product = rng.choice(products)
            self.call("/v1/admin/products", {"products": [{"id": product, "price": rng.randint(5, 200)}]})
            if step % 10 == 0:
                self.call("/v1/admin/products", {"products": [{"id": f"new-{step}", "title": f"Lamp {step}"}]})
                self.call(
                    "/v1/admin/rules", {"id": f"pin-{step % 50}", "kind": "pin", "query": "lamp", "item": product}
                )
            if (self.call("/v1/admin/build", None) or {}).get("state") != "running":
                if builds == 2:
                    self.call("/v1/admin/rollback", {})
                builds += bool(self.call("/v1/admin/build", {}))
            time.sleep(1)
        return builds


def workers_mb(server: psutil.Process) -> float:
    """Proportional set size, which counts shared pages once. Builds and chores, which are niced, are left out."""
    total = 0
    for child in server.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_full_info().pss if child.nice() == server.nice() else 0
    return total / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    minutes, simulated = parser.parse_args().minutes, SimulatedShop()
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(Path(folder) / "shop")
        past = simulated.events(8000).with_columns(pl.col("time") + (wall_clock() - pl.max("time")))
        shop.import_data(simulated.catalog, past)
        shop.build()
        searches = [
            (query, visitor or f"of-{user}", shop.token_for(user) if user else SEARCH_KEY)
            for query, user, visitor in simulated.draw_searches(20_000).select("query", "user", "visitor").iter_rows()
        ]
        with running(shop.path, "--workers", "2") as server, ThreadPoolExecutor() as pool:
            load, memory = Load(server.port, minutes), defaultdict(list)
            shoppers = [pool.submit(load.shop_around, seed, searches) for seed in range(SHOPPERS_AT_ONCE)]
            keeper = pool.submit(load.keep_shop, simulated.catalog["id"].to_list())
            while load.minute < minutes:
                memory[int(load.minute)].append(workers_mb(psutil.Process(server.process.pid)))
                time.sleep(5)
            *_, builds = [job.result() for job in (*shoppers, keeper)]
            server.stop()
            print(server.log.read_text())
        while shop.build_status().state == "running":
            time.sleep(1)
        marks = Counter(mark for mark in stored(shop, "events")["order_id"].drop_nulls() if mark.startswith("soak-"))
        pages = Counter(stored(shop, "pages")["search_id"])

    print_table([
        {"minute": minute + 1, "requests": len(load.seconds[minute]), "workers' MB": round(np.median(sizes))}
        | {f"p{q} ms": round(1000 * np.percentile(load.seconds[minute], q), 1) for q in (50, 99, 100)}
        for minute, sizes in memory.items()
    ])  # fmt: skip
    print_table([{
        "requests": sum(map(len, load.seconds.values())), "failed": len(load.failures),
        "events": len(load.events), "lost": len(set(load.events) - set(marks)), "doubled": marks.total() - len(marks),
        "pages lost": (Counter(load.pages) - pages).total(), "builds": builds, "snapshots served": len(load.snapshots),
    }])  # fmt: skip
    print(*load.failures[:20], sep="\n")


if __name__ == "__main__":
    main()
