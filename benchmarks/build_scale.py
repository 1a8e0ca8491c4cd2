"""Time and peak memory of each stage of a build, on simulated logs.

    python benchmarks/build_scale.py FOLDER 1 10 50 [--ray local]

The numbers are millions of impressions. Each shop is made in FOLDER once, and kept for later runs.
"""

import argparse
import multiprocessing
import threading
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from msgspec import structs
from reporting import print_table

from floorwalker import Shop
from floorwalker.data.events import COLUMNS
from floorwalker.simulation.shop import SimulatedShop, Stream
from floorwalker.store import parts
from floorwalker.store.folder import Folder
from floorwalker.store.intake import EVENTS
from floorwalker.store.tables import open_tables

# Impressions to a product are as in NAM's paper, so that its scale is a multiple of each shop here.
PER_PRODUCT, PER_SHOPPER = 383, 100
SEARCHES_AT_ONCE = 50_000
SAMPLE_EVERY = 0.1  # seconds


class EndlessShop(SimulatedShop):
    """Each of its logs has other searches, by the same shoppers and over the same days."""

    turn = 0

    def _rng(self, *stream: int) -> np.random.Generator:
        return super()._rng(*stream, self.turn) if stream == (Stream.LOG,) else super()._rng(*stream)


def make(path: Path, impressions: int) -> None:
    simulated = EndlessShop(products=impressions // PER_PRODUCT, shoppers=impressions // PER_SHOPPER)
    shop, left, per_search = Shop(path.with_suffix(".unfinished")), impressions, 24.0
    shop.import_catalog(simulated.catalog)
    (shop.path / "settings.toml").write_text("builds_kept = 1\n")  # so that a second run does what the first did
    with open_tables(folder := Folder(shop.path)) as tables:
        while left > impressions // 1000:
            simulated.turn += 1
            events = simulated.events(searches := min(SEARCHES_AT_ONCE, int(left / per_search)))
            shown = events["event"].eq("impression").sum()
            left, per_search = left - shown, shown / searches
            events = events.with_columns(pl.col("event_id", "search_id", "order_id") + f"-{simulated.turn}")
            # Written as an import would, but with no search for repeats, of which there are none.
            rows = pl.concat([pl.DataFrame(schema=COLUMNS), events], how="diagonal_relaxed").cast(COLUMNS)
            files = [parts.write_rows(folder, some) for some in rows.iter_slices(EVENTS.full)]
            tables.manifest = structs.replace(tables.manifest, events=(*tables.manifest.events, *files))
    shop.path.rename(path)


class Meter(threading.Thread):
    """Charges this process and its children to the current stage. Mapped files are left out: they can be paged out."""

    def __init__(self, has_children: bool) -> None:
        super().__init__(daemon=True)
        self.stage, self._cpu, self._time = "Reading the shop's data", {}, time.perf_counter()
        self.stages: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3))  # wall, CPU, bytes
        self.has_children, self._lock = has_children, threading.Lock()

    def run(self) -> None:
        while True:
            self.sample()
            time.sleep(SAMPLE_EVERY)

    def progress(self, stage: str, done: int, total: int) -> None:
        if stage != self.stage:
            self.sample()
            self.stage = stage

    def sample(self) -> None:
        with self._lock:
            me, figures, before = psutil.Process(), self.stages[self.stage], self._time
            self._time = time.perf_counter()
            figures[0] += self._time - before
            for process in me, *(me.children(recursive=True) if self.has_children else ()):
                with suppress(psutil.NoSuchProcess):
                    cpu, memory = sum(process.cpu_times()[:2]), process.memory_info()
                    figures[1] += cpu - self._cpu.get(process, 0)
                    figures[2], self._cpu[process] = max(figures[2], memory.rss - memory.shared), cpu


def measure(path: Path, ray: str | None) -> None:
    meter = Meter(has_children=ray is not None)
    meter.start()
    report = Shop(path).build(meter.progress, ray)
    meter.sample()
    stages = np.array(list(meter.stages.values()))
    rows = [*meter.stages.items(), ("In all", [*stages[:, :2].sum(0), stages[:, 2].max()])]
    sizes = {
        name: sum(file.stat().st_size for file in files.rglob("*")) / 1e9
        for name, files in (("tables", path / "tables"), ("snapshot", max((path / "snapshots").iterdir())))
    }
    print(f"{path.name}: {report.products:,} products, {report.events:,} events, {report.searches:,} searches.")
    print(f"Tables {sizes['tables']:.2f} GB, snapshot {sizes['snapshot']:.2f} GB. {report.reason}\n")
    print_table([
        {"Stage": stage, "Wall s": f"{wall:.0f}", "CPU s": f"{cpu:.0f}", "Largest process, GB": f"{peak / 1e9:.2f}"}
        for stage, (wall, cpu, peak) in rows
    ])  # fmt: skip


def alone(function, *arguments) -> None:
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(process.exitcode)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("millions", type=int, nargs="+")
    parser.add_argument("--ray", choices=["local"])
    parser.add_argument("--make-only", action="store_true")
    args = parser.parse_args()
    for millions in args.millions:
        if not (path := args.folder / f"{millions}M").exists():
            alone(make, path, millions * 10**6)
        if not args.make_only:
            alone(measure, path, args.ray)
