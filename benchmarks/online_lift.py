"""Does learning sell more than the text ranking? Simulated shoppers answer, in an experiment on a real server.

    python benchmarks/online_lift.py

The control is a build made before any event was imported, with personalization off. The treatment is the shop after
it has learned from a simulated log. The sample size is fixed below, and the report is read once, after the last search.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import httpx
import polars as pl
from reporting import print_table

from floorwalker import Shop
from floorwalker.cli.figures import show_report
from floorwalker.data.clock import wall_clock
from floorwalker.data.experiments import Experiment
from floorwalker.server.pages import INTERVAL
from floorwalker.simulation import SimulatedShop, clock

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from server.running import ADMIN_KEY, running

SHOPPERS, PAST_SEARCHES, SEARCHES = 10_000, 40_000, 20_000
ROUND = 200  # searches, after which their shoppers react and the server is told


def prepare(shop: Shop, simulated: SimulatedShop, past_searches: int) -> str:
    """Build twice, and return the name of the build that knows no events."""
    shop.import_catalog(simulated.catalog)
    shop.build()
    untaught = shop.search().snapshot
    shop.import_events(simulated.events(past_searches).with_columns(pl.col("time") + (wall_clock() - clock.END)))
    print(shop.build().reason, end="\n\n")
    return untaught


def visit(client: httpx.Client, simulated: SimulatedShop, searches: pl.DataFrame) -> pl.DataFrame:
    """Search, then click and buy as the simulator's shoppers would. Returns the true chances of what was shown."""
    served, rows = {}, []
    for search_id, query, user, visitor in searches.select("search_id", "query", "user", "visitor").iter_rows():
        found = client.post("search", json={"query": query, "user": user, "visitor": visitor}).raise_for_status().json()
        served[search_id] = found["search_id"]
        rows += [(search_id, hit["id"], position) for position, hit in enumerate(found["hits"], 1)]
    shown = pl.DataFrame(rows, ["search_id", "item", "position"], orient="row")
    events = simulated.react(searches, shown).drop("time", "query").with_columns(pl.col("search_id").replace(served))
    client.post("events", json={"events": events.to_dicts()}).raise_for_status()
    return simulated.probabilities(searches, shown)


def print_truth(experiment: Experiment, searches: pl.DataFrame, chances: pl.DataFrame) -> None:
    """The simulator knows what each page was worth, apart from the luck of its shopper."""
    arms = [experiment.arm_of(*ids)[0] for ids in searches.select("user", "visitor").iter_rows()]
    pages = searches.with_columns(arm=pl.Series(arms)).join(chances, on="search_id", how="left")
    shoppers = pages.group_by("arm", "shopper").agg(buys=1 - (1 - pl.col("p_purchase")).product())
    expected = dict(shoppers.group_by("arm").agg(pl.mean("buys")).rows())
    row = {arm: f"{expected[arm]:.2%}" for arm in ("control", "treatment")}
    print_table([{"": "expected conversion", **row, "lift": f"{expected['treatment'] / expected['control'] - 1:+.1%}"}])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trial", action="store_true", help="a tiny run on another seed, to check the plumbing")
    seed, scale = (1, 40) if parser.parse_args().trial else (0, 1)
    simulated = SimulatedShop(seed, shoppers=SHOPPERS // scale)
    searches = simulated.draw_searches(SEARCHES // scale)
    with tempfile.TemporaryDirectory() as folder:
        shop = Shop(Path(folder) / "shop")
        untaught = prepare(shop, simulated, PAST_SEARCHES // scale)
        with running(shop.path) as server:
            url, headers = f"http://127.0.0.1:{server.port}/v1/", {"Authorization": f"Bearer {ADMIN_KEY}"}
            experiment = shop.experiments.start("learning", control={"snapshot": untaught, "personalize": False})
            with httpx.Client(base_url=url, headers=headers, timeout=None, trust_env=False) as client:
                chances = pl.concat(visit(client, simulated, some) for some in searches.iter_slices(ROUND))
            time.sleep(10 * INTERVAL)  # for the last pages to be logged
        shop.experiments.stop()
        show_report(shop.experiments.report())
    print()
    print_truth(experiment, searches, chances)


if __name__ == "__main__":
    main()
