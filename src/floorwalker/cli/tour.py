"""Build a simulated shop, and find things in it that show what Floorwalker does."""

import shlex
import shutil
import sys
from datetime import datetime, time, timedelta
from itertools import combinations
from pathlib import Path

import msgspec
import polars as pl

from floorwalker.cli import display, rehearsal
from floorwalker.cli.building import show_build
from floorwalker.data.builds import BuildReport
from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import InputError
from floorwalker.data.results import Results
from floorwalker.server.console.simulated import MARK, NOTICE, PICTURES, is_simulated
from floorwalker.shop import Shop
from floorwalker.simulation import SimulatedShop
from floorwalker.simulation.clock import END
from floorwalker.simulation.pictures import with_pictures

LOG_DAYS = 90
HITS = 4
TYPO = "wireles hedphones"
QUERY = "running shoes"


class Tour(msgspec.Struct):
    shop: str
    build: BuildReport
    typo: Results
    personal: dict[str, Results]  # by user
    recommended: Results  # for the first of them
    serve: str


def make_tour(folder: Path, seed: int, searches: int, with_traffic: bool = False) -> Tour:
    """`with_traffic` adds what fills the console: an untrained build, rules, served searches and experiments."""
    if is_simulated(folder):
        shutil.rmtree(folder)
    elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is there already and is not a demo. Name another folder")
    shop = Shop(folder)
    with display.progress_bars() as progress:
        progress("Simulating a shop", 0, 1)
        simulated = SimulatedShop(seed)
        # All ends at last midnight, so that the days are whole and what is recorded next carries on from them.
        log_end = datetime.combine(wall_clock(), time()) - timedelta(rehearsal.DAYS * with_traffic)
        events = simulated.events(searches, LOG_DAYS).with_columns(pl.col("time") + (log_end - END))
        shop.import_catalog(with_pictures(simulated.catalog, PICTURES))
        (folder / MARK).write_bytes(NOTICE)
        untrained = shop.build().snapshot if with_traffic else None
        shop.import_events(events)
        report = shop.build(progress)
        if untrained:
            rehearsal.rehearse(shop, simulated, untrained, log_end, searches // LOG_DAYS, progress)
        progress("Preparing the tour", 0, 1)
        personal = _most_unlike(shop, events)
        recommended = shop.recommend(user=next(iter(personal)), limit=HITS, explain=True)
        typo = shop.search(TYPO, limit=HITS)
    return Tour(str(folder), report, typo, personal, recommended, shlex.join([*_command(), "serve", str(folder)]))


def _command() -> list[str]:
    if shutil.which("floorwalker"):
        return ["floorwalker"]
    return [sys.executable, "-m", "floorwalker"] if sys.argv[0].endswith(".py") else [sys.argv[0]]


def _most_unlike(shop: Shop, events: pl.DataFrame) -> dict[str, Results]:
    """Of the busiest customers, the two whose results differ most, the one further from a stranger's first."""
    busiest = events["user"].drop_nulls().value_counts().sort("count", "user", descending=True)["user"][:100]
    found = {user: shop.search(QUERY, user=user, limit=HITS) for user in busiest}
    pair = max(combinations(found, 2), key=lambda users: len({hit.id for user in users for hit in found[user].hits}))
    usual = {hit.id for hit in shop.search(QUERY, limit=HITS).hits}
    return {user: found[user] for user in sorted(pair, key=lambda user: sum(h.id in usual for h in found[user].hits))}


def show_tour(tour: Tour) -> None:
    display.say("This shop, its brands and its shoppers are simulated.")
    show_build(tour.build)
    display.heading(f'A typo mended: "{TYPO}"')
    display.show_results(tour.typo)
    for user, found in tour.personal.items():
        display.heading(f'"{QUERY}" for the shopper {user}')
        display.show_results(found)
    display.heading(f"Recommended for {next(iter(tour.personal))}")
    display.show_results(tour.recommended)
    display.heading("Serve it, with its console:")
    display.say(f"  {tour.serve}")
