"""The time of the traffic and experiment reports on a million simulated events. Run it on an idle machine.

    python benchmarks/analytics_speed.py

One shop has an imported log, which is mostly impressions. In the other, a million rows are served pages and actions.
"""

import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import polars as pl
from reporting import print_table

from floorwalker import Shop
from floorwalker.data.changes import Page, Placement
from floorwalker.simulation import SimulatedShop, clock

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from server.running import ADMIN_KEY, running

ROWS, DAYS, RUNS = 1_000_000, 30, 3
COPIES = 10  # of the log, by other shoppers, which is quicker than simulating their impressions


def fill(shop: Shop, log: pl.DataFrame) -> None:
    """With the log's searches as the pages of an experiment, and its other actions as events."""
    experiment = shop.experiments.start("speed", days=DAYS, started=clock.END - timedelta(days=DAYS))
    shown = [Placement(f"p{position}", position, 10.0) for position in range(1, 11)]
    same = {"total": 10, "ranker": "text", "snapshot": "", "experiment": "speed", "ms": 1.0, "shown": shown}
    actions = log.filter(pl.col("event") != "impression").head(ROWS // COPIES)
    for copy in range(COPIES):
        rows = actions.with_columns(pl.col("event_id", "search_id", "order_id", "user", "visitor") + f"-{copy}")
        searches = rows.filter(event="search").select("search_id", "time", "user", "visitor", "query").to_dicts()
        shop.log_pages([Page(**row, **same, arm=experiment.arm_of(row["user"], row["visitor"])[0]) for row in searches])
        shop.import_events(rows.filter(pl.col("event") != "search"))


def median_time(ask: Callable[[], object]) -> str:
    ask()  # the first folds the log, and loads the code
    return f"{statistics.median(timeit.repeat(ask, number=1, repeat=RUNS)):.2f} s"


def timings(title: str, shop: Shop, ask: Callable[[], object], route: str, *command: str) -> dict[str, str]:
    with running(shop.path) as server:
        headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
        over_http = median_time(lambda: server.client.get(f"/v1/admin/{route}", headers=headers).raise_for_status())
    line = [sys.executable, "-m", "floorwalker", *command, shop.path]
    by_command = median_time(lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL))
    return {"report": title, "Python": median_time(ask), "HTTP": over_http, "command": by_command}


def main() -> None:
    simulated = SimulatedShop(shoppers=20_000)
    log = simulated.events(70_000, DAYS)
    with tempfile.TemporaryDirectory() as folder:
        imported, served = Shop(Path(folder) / "imported"), Shop(Path(folder) / "served")
        for shop in imported, served:
            shop.import_catalog(simulated.catalog)
            shop.build()
        imported.import_events(log.head(ROWS))
        fill(served, log)
        print_table(
            [
                timings("imported, 30 days", imported, imported.analytics, "analytics", "analytics"),
                timings("served, 30 days", served, served.analytics, "analytics", "analytics"),
                timings(
                    "served, 1 day",
                    served,
                    lambda: served.analytics(days=1),
                    "analytics?days=1",
                    "analytics",
                    "--days=1",
                ),
                timings("experiment", served, served.experiments.report, "experiments/speed", "experiment", "report"),
            ]
        )


if __name__ == "__main__":
    main()
