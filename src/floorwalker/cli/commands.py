"""The `floorwalker` command. Each subcommand reads its arguments, calls the shop and shows the answer."""

import sys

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
)
for topic in (demo, importing, building, asking, evaluating, serving, merchandising, traffic, keeping):
    app.add_typer(topic.commands)


def main() -> None:
    display.allow_any_text()
    try:
        app()
    except (InputError, ShopError) as error:
        display.err.print(display.plain(f"Error: {error}", "red"), soft_wrap=True)
        sys.exit(1)
