"""The `floorwalker` command. Each subcommand reads its arguments, calls the shop and shows the answer."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from floorwalker.cli import (
    asking,
    building,
    demo,
    display,
    evaluating,
    importing,
    keeping,
    merchandising,
    serving,
    traffic,
)
from floorwalker.data.errors import InputError, ShopError

app = typer.Typer(
    help="Self-hosted, personalized product search and recommendation for online shops.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # drawing the help in boxes would double its time
)
for topic in (demo, importing, building, asking, evaluating, serving, merchandising, traffic, keeping):
    app.add_typer(topic.commands)
    for command in topic.commands.registered_commands:
        command.short_help = command.callback.__doc__  # or the list of commands would cut it short


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("floorwalker"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


def _leave_quickly() -> None:
    """Python would walk all the libraries' objects on its way out."""
    if "torch" not in sys.modules:  # its Triton prints a report of leaks if it is not collected
        gc.freeze()


def main() -> None:
    atexit.register(_leave_quickly)
    display.allow_any_text()
    try:
        app()
    except (InputError, ShopError) as error:
        display.say(f"Error: {error}", "red", stderr=True)
        sys.exit(1)
