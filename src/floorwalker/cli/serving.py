"""Commands that run the server."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.display import say
from floorwalker.cli.options import AsJson, Folder
from floorwalker.data.requests import KeyName

commands = typer.Typer()


@commands.command()
def serve(
    folder: Folder,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 7800,
    workers: Annotated[int, Option(min=1, help="How many processes.")] = 1,
) -> None:
    """Serve the HTTP API."""
    from floorwalker import server

    server.serve(folder, host, port, workers, lambda: show_serving(folder, host, port))


def show_serving(folder: Path, host: str, port: int) -> None:
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    say(f"Serving {folder} at {address}")
    say(f"The console is at {address}/console. `floorwalker keys {folder}` prints its admin key, and the search key.")


@commands.command()
def keys(
    folder: Folder,
    rotate: Annotated[KeyName | None, Option(help="Replace this key. Running servers follow in a second.")] = None,
    overlap: Annotated[float, Option(min=0, help="Hours for which the old key still works.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Print the server's keys, or replace one."""
    shop = floorwalker.Shop(folder)
    found = shop.rotate_key(rotate, overlap_hours=overlap) if rotate else shop.keys()
    if as_json:
        display.show_json({"search": found.search, "admin": found.admin, "token": found.token})
        return
    say(f"search  {found.search}  (public: for the storefront's pages)")
    say(f"admin   {found.admin}  (secret: for your back end and the console)")
    say(f"token   {found.token}  (secret: signs customers' tokens)")
