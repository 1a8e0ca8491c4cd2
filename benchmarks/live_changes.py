"""How soon changes to products are served, and what they cost the requests that are answered meanwhile.

    python benchmarks/live_changes.py --catalog catalog.csv
    python benchmarks/live_changes.py --simulated 1000000

A simulated shop also gets 20,000 simulated searches, so that it has a ranker to load. The server has one worker, and
one client sends it searches without a pause.
"""

import argparse
import http.client
import json
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from reporting import print_table

from floorwalker import Shop
from floorwalker.simulation import SimulatedShop
from floorwalker.store.folder import Folder
from floorwalker.store.tables import current_catalog

NEW_WORDS = (f"novelty{int(time.time())}x{number}" for number in count())


def new_product(shop: Shop) -> str:
    word = next(NEW_WORDS)
    shop.update_products([{"id": word, "title": f"Cordless {word} drill", "brand": "Acme", "price": 5}])
    return word


def in_python(shop: Shop, catalog: pl.DataFrame) -> Iterator[dict]:
    def price() -> None:
        shop.update_products([{"id": catalog["id"][0], "price": 1.25}])
        assert shop.search(filters={"id": catalog["id"][0]}).hits[0].fields["price"] == 1.25

    def one_new() -> None:
        assert shop.search(new_product(shop), rewrite=False).total == 1

    def edits(number: int, batch: int) -> None:
        word = next(NEW_WORDS)
        rows = catalog.sample(number, seed=number).select("id", pl.col("title") + f" {word}")
        for part in rows.iter_slices(batch):
            shop.update_products(part.to_dicts())
        assert shop.search(word, rewrite=False).total > 0.9 * number

    def prices() -> None:
        shop.import_catalog(catalog.select("id", price=pl.lit(7.5)), merge=True)
        assert shop.search(filters={"id": catalog["id"][0]}).hits[0].fields["price"] == 7.5

    one_new()  # so that imports and kernels are loaded
    for name, change in {
        "One price": price,
        "One new product": one_new,
        "100 titles, one call each": lambda: edits(100, 1),
        "10,000 titles in one call": lambda: edits(10_000, 10_000),
        "An import of every price": prices,
    }.items():
        started, cpu = time.perf_counter(), time.process_time()
        change()
        seconds = {"s": time.perf_counter() - started, "CPU s": time.process_time() - cpu}
        yield {"From Python, until it is found": name} | {key: f"{value:.3f}" for key, value in seconds.items()}


def under_a_server(shop: Shop, catalog: pl.DataFrame) -> Iterator[dict]:
    queries = [" ".join(title.split()[-2:]) for title in catalog["title"].sample(2000, seed=0)]
    with served(shop) as search, ThreadPoolExecutor(1) as pool:

        def wait_for(condition: Callable[[], object]) -> None:
            while not condition():
                time.sleep(0.02)

        def one_new() -> None:
            word = new_product(shop)
            wait_for(lambda: search(query=word, rewrite=False)["total"] == 1)

        def command(*words: str) -> None:
            before = search(limit=0, query="x")["snapshot"]
            subprocess.run(
                ["nice", sys.executable, "-m", "floorwalker", *words, shop.path], check=True, capture_output=True
            )
            wait_for(lambda: search(limit=0, query="x")["snapshot"] != before)

        for name, change in {
            "Nothing": lambda: time.sleep(5),
            "The first new product": one_new,
            "Another new product": one_new,
            "A build": lambda: command("build"),
            "A rollback": lambda: command("rollback"),
        }.items():
            started, job, times = time.perf_counter(), pool.submit(change), []
            while not job.done():
                sent = time.perf_counter()
                search(query=random.choice(queries))
                times.append(1000 * (time.perf_counter() - sent))
            job.result()
            row = {"Under a server": name, "s until served": f"{time.perf_counter() - started:.1f}"}
            yield row | {"requests": len(times)} | {
                f"{label} ms": f"{np.percentile(times, share):.1f}"
                for label, share in {"p50": 50, "p99": 99, "slowest": 100}.items()
            }  # fmt: skip


@contextmanager
def served(shop: Shop) -> Iterator[Callable[..., dict]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    headers = {"Authorization": f"Bearer {shop.keys().admin}", "Content-Type": "application/json"}

    def search(**body: object) -> dict:
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request("POST", "/v1/search", json.dumps(body | {"log": False}), headers)
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return json.load(response)

    command = [sys.executable, "-m", "floorwalker", "serve", shop.path, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError):
                    search(query="x")
                    break
                time.sleep(0.2)
            yield search
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--catalog", type=Path)
    source.add_argument("--simulated", type=int, metavar="PRODUCTS")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        shop = Shop(Path(scratch) / "shop")
        if arguments.catalog:
            shop.import_catalog(arguments.catalog)
        else:
            simulated = SimulatedShop(products=arguments.simulated)
            shop.import_data(simulated.catalog, simulated.events())
        report, (catalog, _) = shop.build(), current_catalog(Folder(shop.path))
        print(f"{report.products:,} products in {catalog.height:,} rows, built in {report.seconds} s\n")
        print_table(list(in_python(shop, catalog)))
        print_table(list(under_a_server(shop, catalog)))


if __name__ == "__main__":
    main()
