"""The command that shows Floorwalker on a simulated shop."""

import socket
import sys
import time
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer
from typer import Argument, Option

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.options import AsJson
from floorwalker.cli.serving import show_serving

HOST = "127.0.0.1"

commands = typer.Typer()


@commands.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[SHOP]", help="Where to put it.")] = Path("demo-shop"),
    seed: Annotated[int, Option(help="Another seed gives another shop.")] = 0,
    searches: Annotated[int, Option(min=100, help="How many searches to simulate.")] = 20_000,
    serve: Annotated[bool, Option("--serve", help="Add three weeks of traffic, and open the console.")] = False,
    port: Annotated[int, Option(min=1, max=65535, help="Where to serve it.")] = 7800,
    as_json: AsJson = False,
) -> None:
    """Build a simulated shop, and take a short tour of it or open its console."""
    from floorwalker.cli.tour import QUERY, make_tour, show_tour
    from floorwalker.server.running import free_address

    if not serve:
        display.show(make_tour(folder, seed, searches), show_tour, as_json)
        return
    if as_json:
        raise floorwalker.InputError("--serve opens the console and prints no report, so it takes no --json")
    free_address(HOST, port)  # before a minute is spent, and before a demo that is being served is replaced
    tour = make_tour(folder, seed, searches, with_traffic=True)
    open_console(folder, port, q=QUERY, user=next(iter(tour.personal)))


def open_console(folder: Path, port: int, **playground: str) -> None:
    from floorwalker import server
    from floorwalker.server.console.tickets import sign_in_path

    shop = floorwalker.Shop(folder)
    shop.keys()

    def link() -> str:
        return f"http://{HOST}:{port}{sign_in_path(shop.path, **playground)}"

    def announce() -> None:
        display.say("This shop, its brands and its shoppers are simulated.")
        show_serving(folder, HOST, port)
        display.say(f"This link signs you in, once: {link()}", "bold")
        if sys.stdout.isatty():
            Thread(target=_launch_when_up, args=(port, link()), daemon=True).start()
        shop.start_evaluation()

    server.serve(folder, HOST, port, 1, announce)


def _launch_when_up(port: int, address: str) -> None:
    while True:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                break
        time.sleep(0.1)
    typer.launch(address)
