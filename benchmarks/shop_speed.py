"""The time of one request through Python, HTTP and the command line. Run it on an idle machine.

    python benchmarks/shop_speed.py SHOP_FOLDER...

Queries are the ends of titles, drawn at random, and a fifth have a simulated typo. Each is from
a known shopper where the shop has any. HTTP is one worker on loopback, with one connection and page logging on.
The shops are copied first, since the server logs what it shows.
"""

import argparse
import http.client
import json
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from reporting import print_table
from rose_workloads import misspell

from floorwalker import Shop

REQUESTS, WARM_UP, COMMANDS = 400, 50, 3
HEAVY, HEAVY_ACTIONS = "a heavy shopper", 5000
FACETS = ["brand", "category"]
Ask = Callable[[str, dict], object]


def workloads(shop: Shop, count: int = REQUESTS + WARM_UP) -> dict[str, tuple[str, list[dict]]]:
    """It also records the heavy shopper's actions, which no build has seen."""
    rng, snapshot = random.Random(0), shop._follower.view().snapshot
    products = snapshot.products
    users = [key[2:] for key in snapshot.histories.owners if key.startswith("u:")] or [None]
    drawn = [rng.randrange(len(products)) for _ in range(HEAVY_ACTIONS)]
    ids, records = [products.ids[n] for n in drawn], [products.record(products.variant_starts[n]) for n in drawn]
    shop.record([{"event_id": f"heavy-{n}", "user": HEAVY, "event": "view", "item": id_} for n, id_ in enumerate(ids)])
    titles = [record["title"].lower() for record in records]
    ends = list(dict.fromkeys(" ".join(title.split()[-rng.randint(2, 4) :]) for title in titles))
    queries = [misspell(query, rng) if rng.random() < 0.2 else query for query in ends]

    def each(route: str, make: Callable[[int], dict], **fixed: object) -> tuple[str, list[dict]]:
        shopper = route in ("search", "rerank")
        return route, [({"user": rng.choice(users)} if shopper else {}) | make(n) | fixed for n in range(count)]

    def in_category(n: int) -> dict:
        return {"filters": {"category": records[n].get("category") or ""}}

    searches = each("search", lambda n: {"query": queries[n % len(queries)]}, facets=FACETS)
    return {
        "search": searches,
        "search, repeated": ("search", searches[1][:WARM_UP] * (count // WARM_UP)),
        "search, heavy shopper": each("search", lambda n: {"query": queries[-n % len(queries)]}, user=HEAVY),
        "search, 512 characters": each("search", lambda _: {"query": " ".join(rng.sample(queries, 60))[:512]}),
        "as you type, highlighted": each(
            "search", lambda n: {"query": titles[n][: 1 + n % 15]}, prefix=True, highlight=True
        ),
        "empty query with facets": each("search", lambda _: {}, facets=FACETS),
        "a category by price": each("search", in_category, facets=FACETS, sort="price"),
        "rerank 100": each("rerank", lambda n: {"items": rng.sample(ids, 100), "query": titles[n][-20:]}),
        "rerank 1,000": each("rerank", lambda n: {"items": rng.sample(ids, 1000), "query": titles[n][-20:]}),
        "for-you": each("recommend", lambda _: {"user": rng.choice(users)}),
        "for-you, heavy shopper": each("recommend", lambda _: {}, user=HEAVY),
        "for-you in a category": each("recommend", lambda n: {"user": rng.choice(users)} | in_category(n)),
        "similar": each("recommend", lambda n: {"item": ids[n]}),
        "trending": each("recommend", lambda _: {}, kind="trending"),
        "suggest": each("suggest", lambda n: {"query": titles[n][: rng.randint(1, 8)]}),
    }


def latency(ask: Ask, route: str, requests: list[dict]) -> str:
    seconds = []
    for request in requests:
        start = time.perf_counter()
        ask(route, request)
        seconds.append(time.perf_counter() - start)
    return "{:.2f} / {:.1f}".format(*1000 * np.quantile(seconds[WARM_UP:], [0.5, 0.99]))


@contextmanager
def served(shop: Shop) -> Iterator[Ask]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    headers = {"Authorization": f"Bearer {shop.keys().admin}", "Content-Type": "application/json"}
    command = [sys.executable, "-m", "floorwalker", "serve", str(shop.path), "--port", str(port)]
    server, connection = (
        subprocess.Popen(command, stdout=subprocess.DEVNULL),
        http.client.HTTPConnection("127.0.0.1", port),
    )

    def ask(route: str, request: dict) -> None:
        connection.request(
            "POST", route if route.startswith("/") else f"/v1/{route}", json.dumps(request).encode(), headers
        )
        response = connection.getresponse()
        assert response.read() and response.status == 200

    try:
        while connection.sock is None and server.poll() is None:
            try:
                connection.connect()
            except ConnectionError:
                time.sleep(0.1)
        yield ask
    finally:
        connection.close()
        server.terminate()
        server.wait()


def command_seconds(shop: Shop, command: str, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "floorwalker", command, shop.path, *arguments], check=True, capture_output=True
    )
    return time.perf_counter() - start


def measure(folder: Path, scratch: Path) -> dict[str, dict[str, str]]:
    """By column, then by operation."""
    shop = Shop(shutil.copytree(folder, scratch / folder.name))
    shop.warm_up()
    for command in ("search", "lamp"), ("recommend",):
        seconds = np.median([command_seconds(shop, *command) for _ in range(COMMANDS)])
        print(f"{folder.name}: `{command[0]}` on the command line takes {seconds:.2f} s")
    loads = workloads(shop)
    in_python = {
        label: latency(lambda route, asked: getattr(shop, route)(**asked), *load) for label, load in loads.items()
    }
    with served(shop) as ask:
        over_http = {label: latency(ask, *load) for label, load in loads.items()}
    return {f"{folder.name}, Python": in_python, f"{folder.name}, HTTP": over_http}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    columns = {}
    for folder in parser.parse_args().folders:
        with tempfile.TemporaryDirectory() as scratch:
            columns |= measure(folder, Path(scratch))
    print("\nMilliseconds: median / 99th percentile\n")
    operations = next(iter(columns.values()))
    print_table([{"": label} | {name: column[label] for name, column in columns.items()} for label in operations])


if __name__ == "__main__":
    main()
