"""The time and memory of the store's jobs, through Python, the command line and HTTP, on a simulated shop.

    python benchmarks/store_speed.py [--events 200000 2000000] [--database URL --files FOLDER_OR_S3]

A tenth as many events again are recorded live. Three heavy shoppers each have 2% of all, and each way erases one.
Each job in Python runs in a new process. With an empty database, and one size, the shop is shared first.
`import_speed.py` times whole imports.
"""

import argparse
import json
import os
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

import httpx

from floorwalker import Shop

WAYS = PYTHON, COMMAND, HTTP = "Python", "Command", "HTTP"
ONE, BATCH = "Record 1 event, median", "Record 1,000 events, median"
CHECK, ERASE = "Check", "Erase a heavy shopper"
FLOORWALKER = sys.executable, "-m", "floorwalker"


def make(path: Path, size: int, database: str | None, files: str | None) -> None:
    import polars as pl

    from floorwalker.data.events import COLUMNS
    from floorwalker.simulation import SimulatedShop
    from floorwalker.store.folder import Folder
    from floorwalker.store.tables import open_tables

    simulated, shop = SimulatedShop(products=5000, shoppers=3000), Shop(path)
    shop.import_catalog(simulated.catalog)
    shop.build()
    if database:
        shop.share(database, files)
    once = pl.concat([pl.DataFrame(schema=COLUMNS), simulated.events(5000)], how="diagonal_relaxed")
    heavy = (pl.col("visitor").rank("dense") % 50).replace_strict(dict(enumerate(WAYS)), default=None)
    ids = pl.col("event_id", "user", "visitor", "search_id", "order_id")
    with open_tables(Folder(path)) as tables:
        tables.add_events(
            once.head(size - start)
            .with_columns(ids + f"-{number}", pl.col("time") - timedelta(number))
            .with_columns(user=pl.coalesce(heavy, "user"))
            for number, start in enumerate(range(0, size, once.height))
        )
    (path.parent / "item").write_text(shop.search(limit=1).hits[0].id)


def clicks(path: Path, size: int) -> list[dict]:
    item, now = (path.parent / "item").read_text(), time.time_ns()
    who = [{"user": WAYS[n % 50]} if n % 50 < len(WAYS) else {"visitor": str(n)} for n in range(size)]
    return [{"event_id": f"{now}-{n}", "event": "click", "item": item, **each} for n, each in enumerate(who)]


def median(record: Callable[[list[dict]], int], path: Path, size: int, times: int) -> str:
    seconds = []
    for _ in range(times):
        events, started = clicks(path, size), time.perf_counter()
        assert record(events) == size
        seconds.append(time.perf_counter() - started)
    return f"{statistics.median(seconds) * 1000:,.1f} ms"


def timed(job: Callable[[], object]) -> str:
    started = time.perf_counter()
    job()
    return f"{time.perf_counter() - started:.1f} s"


def lag(shop: Shop) -> str:
    """From an event's acknowledgement until a worker with connections of its own has it in the shopper's history."""
    other, seconds = Shop(shop.path), []
    for number in range(30):
        user = f"newcomer {number}"
        assert other.recommend(user=user, kind="buy-again").fallback
        shop.record([clicks(shop.path, 1)[0] | {"user": user, "event": "purchase"}])
        started = time.perf_counter()
        while other.recommend(user=user, kind="buy-again").fallback:
            time.sleep(0.001)
        seconds.append(time.perf_counter() - started)
    return f"{max(seconds) * 1000:.1f} ms"


def fold(shop: Shop) -> None:
    from floorwalker.shop.upkeep import upkeep
    from floorwalker.store.folder import Folder

    upkeep(Folder(shop.path))


JOBS = {
    "Another worker uses an event, worst of 30": lambda shop, _: lag(shop),
    ONE: lambda shop, _: median(lambda events: shop.record(events).added, shop.path, 1, 300),
    BATCH: lambda shop, size: median(lambda events: shop.record(events).added, shop.path, 1000, size // 10_000 or 1),
    "Fold the live events": lambda shop, _: fold(shop),
    CHECK: lambda shop, _: shop.check(),
    "Back up": lambda shop, _: shop.backup(shop.path.parent / "backup"),
    ERASE: lambda shop, _: shop.erase_user(PYTHON),
    "Restore, with that erasure": lambda shop, _: shop.restore(shop.path.parent / "backup", shop.path.parent / "new"),
    "Export as Parquet": lambda shop, _: shop.export(shop.path.parent / "parquet"),
    "Export as CSV": lambda shop, _: shop.export(shop.path.parent / "csv", "csv"),
}


def in_python(job: str, path: Path, size: int) -> str:
    shop, started, cpu = Shop(path), time.perf_counter(), time.process_time()
    if isinstance(result := JOBS[job](shop, size), str):
        return result
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{seconds:.1f} s ({cpu:.1f} of CPU), {megabytes:,.0f} MB"


def by_command(path: Path) -> dict[str, str]:
    """Start-up included. The command line records events by importing them."""

    def run(command: str, *options: object) -> dict:
        return json.loads(subprocess.check_output([*FLOORWALKER, command, path, *options, "--json"]))

    def record(events: list[dict]) -> int:
        (file := path.parent / "events.json").write_text(json.dumps([each | {"time": time.time()} for each in events]))
        return run("import", "--events", file)["events"]["added"]

    return {
        ONE: median(record, path, 1, 1),
        BATCH: median(record, path, 1000, 1),
        CHECK: timed(lambda: run("check")),
        ERASE: timed(lambda: run("erase", "--user", COMMAND)),
    }


def over_http(path: Path) -> dict[str, str]:
    with serving(path) as client:

        def record(events: list[dict]) -> int:
            return client.post("/v1/events", json={"events": events}).raise_for_status().json()["added"]

        return {
            ONE: median(record, path, 1, 300),
            BATCH: median(record, path, 1000, 10),
            CHECK: timed(lambda: client.get("/v1/admin/check").raise_for_status()),
            ERASE: timed(lambda: client.post("/v1/admin/erase", json={"user": HTTP}).raise_for_status()),
        }


@contextmanager
def serving(path: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    headers = {"Authorization": f"Bearer {Shop(path).keys().admin}"}
    with (
        subprocess.Popen([*FLOORWALKER, "serve", path, "--port", str(port)], stdout=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=None, trust_env=False) as client,
    ):
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    if client.get("/ready").is_success:
                        break
                time.sleep(0.1)
            yield client
        finally:
            server.terminate()


def measure(size: int, database: str | None, files: str | None) -> list[dict[str, str]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        pool.submit(make, path := Path(folder, "shop"), size, database, files).result()
        on_disk = sum(map(os.path.getsize, (path / "tables").iterdir()))
        found = {PYTHON: {job: pool.submit(in_python, job, path, size).result() for job in JOBS}}
        found |= {COMMAND: by_command(path), HTTP: over_http(path)}
    title = f"{size:,} events, {on_disk / 2**20:,.0f} MB of tables"
    return [{title: job} | {way: found[way].get(job, "") for way in WAYS} for job in JOBS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[200_000, 2_000_000])
    parser.add_argument("--database")
    parser.add_argument("--files")
    options = parser.parse_args()
    tables = [measure(size, options.database, options.files) for size in options.events]
    from reporting import print_table  # last, since a child's peak memory starts at its parent's

    for rows in tables:
        print_table(rows)


if __name__ == "__main__":
    main()
