"""The command that shows and loads merchandising rules."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.options import AsJson, Folder

commands = typer.Typer()


@commands.command()
def rules(
    folder: Folder,
    load: Annotated[Path | None, Option(help="A TOML file to replace all the rules with.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the pins, boosts, redirects, synonyms and other rules as TOML, or load them from it."""
    book = floorwalker.Shop(folder).rules
    if load:
        before, after = len(book.list()), len(book.load(load))
    if as_json:
        display.show_json({"rules": book.list()})
    elif load:
        display.say(f"{after:,} rules are in place of {before:,}.")
    else:
        sys.stdout.buffer.write(book.as_text().encode())
