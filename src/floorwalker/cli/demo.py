"""The command that shows Floorwalker on a simulated shop."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from floorwalker.cli import display
from floorwalker.cli.options import AsJson

commands = typer.Typer()


@commands.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[SHOP]", help="Where to put it.")] = Path("demo-shop"),
    seed: Annotated[int, Option(help="Another seed gives another shop.")] = 0,
    searches: Annotated[int, Option(min=100, help="How many searches to simulate.")] = 20_000,
    as_json: AsJson = False,
) -> None:
    """Build a simulated shop and take a short tour of it."""
    from floorwalker.cli.tour import make_tour, show_tour

    display.show(make_tour(folder, seed, searches), show_tour, as_json)
