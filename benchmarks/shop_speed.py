"""The time of one request through Python, HTTP and the command line. Run it on an idle machine.

    python benchmarks/shop_speed.py SHOP_FOLDER...

Queries are the ends of titles, drawn at random and never repeated, and a fifth have a simulated typo. Each is from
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

REQUESTS, WARM_UP, COMMANDS = 1000, 50, 3
Ask = Callable[[str, dict], object]


def workloads(shop: Shop) -> dict[str, tuple[str, list[dict]]]:
    rng, snapshot = random.Random(0), shop._follower.view().snapshot
    users = [key[2:] for key in snapshot.histories.owners if key.startswith("u:")] or [None]
    titles = (snapshot.products.record(variant)["title"].lower().split() for variant in range(len(snapshot.products)))
    ends = sorted({" ".join(words[start : start + 3]) for words in titles for start in (-4, len(words) - 2)} - {""})
    count = min(REQUESTS + WARM_UP, len(ends))
    queries = [misspell(query, rng) if rng.random() < 0.2 else query for query in rng.sample(ends, count)]
    searches = [{"query": query, "user": rng.choice(users), "facets": ["brand", "category"]} for query in queries]
    ids = list(snapshot.products.ids)
    return {
        "search": ("search", searches),
        "search, repeated": ("search", searches),
        "for-you": ("recommend", [{"user": rng.choice(users)} for _ in queries]),
        "similar": ("recommend", [{"item": rng.choice(ids)} for _ in queries]),
        "rerank 100": (
            "rerank",
            [{"items": rng.sample(ids, 100), "query": s["query"], "user": s["user"]} for s in searches],
        ),
        "suggest": ("suggest", [{"query": query[: rng.randint(1, 8)]} for query in queries]),
    }


def latency(ask: Ask, route: str, requests: list[dict]) -> str:
    seconds = []
    for request in requests:
        start = time.perf_counter()
        ask(route, request)
        seconds.append(time.perf_counter() - start)
    return "{:.2f} / {:.2f}".format(*1000 * np.quantile(seconds[WARM_UP:], [0.5, 0.99]))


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


def command_seconds(shop: Shop, query: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "floorwalker", "search", shop.path, "--", query], check=True, capture_output=True
    )
    return time.perf_counter() - start


def measure(folder: Path, scratch: Path) -> list[dict[str, str]]:
    shop = Shop(shutil.copytree(folder, scratch / folder.name))
    shop.warm_up()
    loads, name = workloads(shop), f"{folder.name}, {shop.search().total:,} products"
    in_python = {
        label: latency(lambda route, asked: getattr(shop, route)(**asked), *load) for label, load in loads.items()
    }
    with served(shop) as ask:
        over_http = {label: latency(ask, *load) for label, load in loads.items()}
    seconds = np.median([command_seconds(shop, request["query"]) for request in loads["search"][1][:COMMANDS]])
    print(f"{name}: a search on the command line takes {seconds:.2f} s")
    return [{"Shop": name, "Through": "Python"} | in_python, {"Shop": "", "Through": "HTTP"} | over_http]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for folder in parser.parse_args().folders for row in measure(folder, Path(scratch))]
    print("\nMilliseconds: median / 99th percentile\n")
    print_table(rows)


if __name__ == "__main__":
    main()
