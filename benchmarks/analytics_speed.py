"""The time of the traffic and experiment reports, on simulated logs of two sizes. Run it on an idle machine.

    python benchmarks/analytics_speed.py [ROWS...]

One shop has an imported log, which is mostly impressions. In the other, the rows are served pages and actions.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

import polars as pl
from reporting import print_table

from floorwalker import Shop
from floorwalker.data.changes import Page, Placement
from floorwalker.simulation import SimulatedShop, clock

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from server.running import ADMIN_KEY, running

DAYS, RUNS = 30, 3
COPIED = 100_000  # rows. A longer log is these again by other shoppers, which is quicker than simulating it.
Report = tuple[Callable[[], object], str, list[str]]  # in Python, its route, and its command


def copies(log: pl.DataFrame, rows: int) -> list[pl.DataFrame]:
    ids = pl.col("event_id", "search_id", "order_id", "user", "visitor")
    return [log.tail(COPIED).with_columns(ids + f"-{copy}") for copy in range(rows // COPIED)]


def serve(shop: Shop, logs: list[pl.DataFrame]) -> None:
    """The searches become the pages of an experiment, and the other actions events."""
    experiment = shop.experiments.start("speed", days=DAYS, started=clock.END - timedelta(days=DAYS))
    shown = [Placement(f"p{position}", position, 10.0) for position in range(1, 11)]
    same = {"total": 10, "ranker": "text", "snapshot": "", "experiment": "speed", "ms": 1.0, "shown": shown}
    for rows in logs:
        searches = rows.filter(event="search").select("search_id", "time", "user", "visitor", "query").to_dicts()
        shop.log_pages([Page(**row, **same, arm=experiment.arm_of(row["user"], row["visitor"])[0]) for row in searches])
        shop.import_events(rows.filter(pl.col("event") != "search"))


def median_time(ask: Callable[[], object], runs: int = RUNS) -> str:
    ask()  # the first folds the log, and loads the code
    return f"{statistics.median(timeit.repeat(ask, number=1, repeat=runs)):.2f} s"


def timings(shop: Shop, rows: int, reports: dict[str, Report]) -> list[dict[str, str]]:
    with running(shop.path) as server:

        def get(route: str) -> None:
            server.client.get(f"/v1/admin/{route}", headers={"Authorization": f"Bearer {ADMIN_KEY}"}).raise_for_status()

        def run(command: list[str]) -> None:
            subprocess.check_output([sys.executable, "-m", "floorwalker", *command, shop.path])

        return [
            {"Report": title, "Rows": f"{rows:,}", "Python": median_time(ask), "HTTP": median_time(partial(get, route))}
            | {"Command": median_time(partial(run, command), runs=1)}
            for title, (ask, route, command) in reports.items()
        ]


def measure(simulated: SimulatedShop, log: pl.DataFrame, rows: int, folder: Path) -> list[dict[str, str]]:
    imported, served = Shop(folder / "imported"), Shop(folder / "served")
    for shop in imported, served:
        shop.import_catalog(simulated.catalog)
        shop.build()
    imported.import_events(pl.concat(copies(simulated.events(COPIED // 14, DAYS), rows)))
    serve(served, copies(log.filter(pl.col("event") != "impression"), rows))
    of_served: dict[str, Report] = {
        "Served pages and actions, 30 days": (served.analytics, "analytics", ["analytics"]),
        "The same, the last day": (partial(served.analytics, days=1), "analytics?days=1", ["analytics", "--days=1"]),
        "The same, as an experiment": (served.experiments.report, "experiments/speed", ["experiment", "report"]),
    }
    of_imported: dict[str, Report] = {"Imported events, 30 days": (imported.analytics, "analytics", ["analytics"])}
    return timings(imported, rows, of_imported) + timings(served, rows, of_served)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", type=int, nargs="*", default=[COPIED, 10 * COPIED])
    sizes, simulated = parser.parse_args().rows, SimulatedShop(shoppers=10_000)
    log, table = simulated.events(36_000, DAYS), []
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            table += measure(simulated, log, rows, Path(folder))
    print_table(table)


if __name__ == "__main__":
    main()
