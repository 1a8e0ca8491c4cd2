"""The time and memory of the store's jobs, on a simulated shop.

    python benchmarks/store_speed.py [--events 1000000 10000000] [--database URL --files FOLDER_OR_S3]

Each job runs in a new process. With an empty database, and one size, the shop is shared first.
`import_speed.py` times whole imports.
"""

import argparse
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from itertools import count
from multiprocessing import get_context
from pathlib import Path

from floorwalker import Shop

LOGGED = 200_000  # live events that wait in the log when it is folded
_numbers = count()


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
    ids = pl.col("event_id", "visitor", "search_id", "order_id")  # the customers stay, so each is in every file
    with open_tables(Folder(path)) as tables:
        tables.add_events(
            once.head(size - start).with_columns(ids + f"-{number}", pl.col("time") - timedelta(number))
            for number, start in enumerate(range(0, size, once.height))
        )
    (path.parent / "customer").write_text(once["user"].drop_nulls()[0])


def clicks(shop: Shop, size: int) -> list[dict]:
    item = shop.search(limit=1).hits[0].id
    names = [f"{time.time_ns()}-{next(_numbers)}" for _ in range(size)]
    return [{"event_id": name, "visitor": name[-3:], "event": "click", "item": item} for name in names]


def record(shop: Shop, size: int, times: int) -> float:
    seconds = []
    for _ in range(times):
        events, started = clicks(shop, size), time.perf_counter()
        assert shop.record(events).added == size
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def lag(shop: Shop) -> float:
    """From an event's acknowledgement until a worker with connections of its own has it in the shopper's history."""
    other, seconds = Shop(shop.path), []
    for number in range(30):
        (click,) = clicks(shop, 1)
        user = f"newcomer {number}"
        assert other.recommend(user=user, kind="buy-again").fallback
        shop.record([{"user": user, "event": "purchase", "item": click["item"]}])
        started = time.perf_counter()
        while other.recommend(user=user, kind="buy-again").fallback:
            time.sleep(0.001)
        seconds.append(time.perf_counter() - started)
    return max(seconds)


def fold(shop: Shop) -> None:
    from floorwalker.shop.upkeep import upkeep
    from floorwalker.store.folder import Folder

    upkeep(Folder(shop.path))


JOBS = {
    "Another worker uses an event, worst of 30": lag,
    "Record 1 event, median": lambda shop: record(shop, 1, 1000),
    "Record 1,000 events, median": lambda shop: record(shop, 1000, LOGGED // 1000),
    f"Fold {LOGGED:,} events": fold,
    "Erase a customer who is in every file": lambda shop: shop.erase_user((shop.path.parent / "customer").read_text()),
    "Back up": lambda shop: shop.backup(shop.path.parent / "backup"),
    "Export as Parquet": lambda shop: shop.export(shop.path.parent / "parquet"),
    "Export as CSV": lambda shop: shop.export(shop.path.parent / "csv", "csv"),
}


def measure(job: str, path: Path) -> str:
    started, cpu = time.perf_counter(), time.process_time()
    result = JOBS[job](Shop(path))
    if isinstance(result, float):
        return f"{result * 1000:.2f} ms"
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{seconds:.1f} s ({cpu:.1f} of CPU), {megabytes:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--database")
    parser.add_argument("--files")
    options = parser.parse_args()
    rows = {name: {"Job": name} for name in (*JOBS, "Tables on disk")}
    for size in options.events:
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
        ):
            pool.submit(make, path := Path(folder, "shop"), size, options.database, options.files).result()
            on_disk = sum(file.stat().st_size for file in (path / "tables").iterdir())
            rows["Tables on disk"][f"{size:,} events"] = f"{on_disk / 2**20:,.0f} MB"
            for job in JOBS:
                rows[job][f"{size:,} events"] = pool.submit(measure, job, path).result()
    from reporting import print_table

    print_table(list(rows.values()))


if __name__ == "__main__":
    main()
