"""Commands that report on what shoppers did, and run experiments on them."""

import sys
from typing import Annotated

import msgspec
import typer
from typer import Argument, Option

import floorwalker
from floorwalker.cli import display, figures
from floorwalker.cli.asking import for_one_answer
from floorwalker.cli.options import AsJson, Folder
from floorwalker.data.errors import InputError
from floorwalker.data.experiments import DAYS, Arm
from floorwalker.data.traffic import MAX_ROWS, TableName

ROWS_SHOWN = 10

commands = typer.Typer()
experiment = typer.Typer(help="Compare two configurations on live shoppers.", no_args_is_help=True)
commands.add_typer(experiment, name="experiment")

Changes = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE",
        help="rewrite=false, product_type=false, personalize=false or snapshot=NAME. May be repeated.",
    ),
]
Which = Annotated[str | None, Argument(help="By default, the latest experiment.")]


@commands.command()
def analytics(
    folder: Folder,
    days: Annotated[int, Option(help="How many days to cover.")] = 30,
    until: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="The last day. By default, the newest.")] = None,
    timezone: Annotated[str, Option(help="Where the days begin, such as Europe/Paris.")] = "UTC",
    limit: Annotated[int | None, Option(help=f"Rows in each list. By default {ROWS_SHOWN}, or all as CSV.")] = None,
    csv: Annotated[TableName | None, Option(help="Print one list as CSV.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what shoppers searched for, and what came of it."""
    if csv and as_json:
        raise InputError("Choose either --csv or --json")
    if limit is None:
        limit = MAX_ROWS if csv else ROWS_SHOWN
    traffic = for_one_answer(folder).analytics(days=days, until=until, timezone=timezone, limit=limit)
    if csv:
        sys.stdout.buffer.write(traffic.csv(csv))
    else:
        display.show(traffic, figures.show_traffic, as_json)


@experiment.command()
def start(
    folder: Folder,
    name: Annotated[str, Argument(help="Letters, digits, dots, dashes and underscores.")],
    treatment: Changes = None,
    control: Changes = None,
    share: Annotated[float, Option(help="The share of shoppers who get the treatment.")] = 0.5,
    days: Annotated[float, Option(help="It ends by itself after so many days.")] = DAYS,
    as_json: AsJson = False,
) -> None:
    """Split shoppers between two arms. An arm with no changes is the shop as it is."""
    started = floorwalker.Shop(folder).experiments.start(
        name, control=_arm("--control", control), treatment=_arm("--treatment", treatment), share=share, days=days
    )
    display.show(started, figures.show_experiment, as_json)


@experiment.command()
def stop(folder: Folder, name: Which = None, as_json: AsJson = False) -> None:
    """End the running experiment before its time. Everyone gets the shop as it is."""
    display.show(floorwalker.Shop(folder).experiments.stop(name), figures.show_experiment, as_json)


@experiment.command("list")
def list_experiments(folder: Folder, as_json: AsJson = False) -> None:
    """List the experiments, newest first."""
    display.show(floorwalker.Shop(folder).experiments.list(), figures.show_listing, as_json)


@experiment.command()
def report(folder: Folder, name: Which = None, as_json: AsJson = False) -> None:
    """Compare the arms. Look as often as you like: the intervals allow for it."""
    display.show(floorwalker.Shop(folder).experiments.report(name), figures.show_report, as_json)


def _arm(option: str, changes: list[str] | None) -> Arm:
    values = {key: value for key, _, value in (change.partition("=") for change in changes or [])}
    try:
        return msgspec.convert(values, Arm, strict=False)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise InputError(f"{option}: {str(error).replace('$.', '')}") from None
