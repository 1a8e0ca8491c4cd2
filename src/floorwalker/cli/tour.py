"""Build a simulated shop, and find things in it that show what Floorwalker does."""

import shlex
import shutil
import sys
from itertools import combinations
from pathlib import Path

import msgspec
import polars as pl

from floorwalker.cli import display
from floorwalker.cli.building import show_build
from floorwalker.data.builds import BuildReport
from floorwalker.data.clock import wall_clock
from floorwalker.data.errors import InputError
from floorwalker.data.results import Results
from floorwalker.shop import Shop
from floorwalker.simulation import SimulatedShop

MARK = "simulated"  # a file that says that a folder may be replaced
NOTICE = b"Everything in this shop is simulated. `floorwalker demo` may replace it.\n"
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


def make_tour(folder: Path, seed: int, searches: int) -> Tour:
    if (folder / MARK).is_file() and (folder / MARK).read_bytes() == NOTICE:
        shutil.rmtree(folder)
    elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is there already and is not a demo. Name another folder")
    shop = Shop(folder)
    with display.progress_bars() as progress:
        progress("Simulating a shop", 0, 1)
        simulated = SimulatedShop(seed)
        # The log ends now, so that what is recorded next carries on from it.
        events = simulated.events(searches).with_columns(pl.col("time") + (wall_clock() - pl.max("time")))
        shop.import_data(simulated.catalog, events)
        (folder / MARK).write_bytes(NOTICE)
        report = shop.build(progress)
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
    """Of the busiest customers, the two whose results differ most."""
    busiest = events["user"].drop_nulls().value_counts().sort("count", "user", descending=True)["user"][:12]
    found = {user: shop.search(QUERY, user=user, limit=HITS) for user in busiest}
    pair = max(combinations(found, 2), key=lambda users: len({hit.id for user in users for hit in found[user].hits}))
    return {user: found[user] for user in pair}


def show_tour(tour: Tour) -> None:
    display.say("This shop, its brands and its shoppers are simulated.")
    show_build(tour.build)
    _heading(f'A typo mended: "{TYPO}"')
    display.show_results(tour.typo)
    for user, found in tour.personal.items():
        _heading(f'"{QUERY}" for the shopper {user}')
        display.show_results(found)
    _heading(f"Recommended for {next(iter(tour.personal))}")
    display.show_results(tour.recommended)
    _heading("Serve it:")
    display.say(f"  {tour.serve}")


def _heading(text: str) -> None:
    display.say("")
    display.say(text, "bold cyan")
