"""Commands that bring a shop's files in."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.display import say
from floorwalker.cli.options import AsJson, Folder
from floorwalker.data.errors import InputError, WouldRemoveMost
from floorwalker.data.imports import CatalogReport, EventsReport

commands = typer.Typer()


@commands.command("import")
def import_(
    folder: Folder,
    catalog: Annotated[Path | None, Option(help="Products, as CSV, JSON Lines or Parquet.")] = None,
    events: Annotated[Path | None, Option(help="What shoppers did, in the same formats.")] = None,
    merge: Annotated[bool, Option("--merge", help="Add to the catalog instead of replacing it.")] = False,
    force: Annotated[bool, Option("--force", help="Do not ask before removing most products.")] = False,
    as_json: AsJson = False,
) -> None:
    """Import a catalog, events or both. The first import makes the shop."""
    if catalog is None and events is None:
        raise InputError("Give --catalog, --events or both")
    shop = floorwalker.Shop(folder)
    try:
        of_catalog, of_events = shop.import_data(catalog, events, merge=merge, force=force)
    except WouldRemoveMost as doubt:
        if not (sys.stdin.isatty() and typer.confirm(f"{doubt}. Remove them?", err=True)):
            raise InputError(f"{doubt}: use --merge or --force") from None
        of_catalog, of_events = shop.import_data(catalog, events, force=True)
    if as_json:
        display.show_json({"catalog": of_catalog, "events": of_events})
        return
    if of_catalog:
        show_catalog(of_catalog)
    if of_events:
        show_events(of_events)


def show_catalog(report: CatalogReport) -> None:
    changes = f"{report.added:,} new, {report.removed:,} removed"
    say(f"Catalog: {report.products:,} products in {report.variants:,} rows ({changes}).")
    if report.private_columns:
        say(f"Private until settings.toml makes them public: {', '.join(report.private_columns)}.")


def show_events(report: EventsReport) -> None:
    say(f"Events: {report.added:,} added, {report.repeated:,} repeated.")
    if report.erased:
        say(f"{report.erased:,} belong to erased shoppers, and were left out.")
    if report.unmatched:
        say(f"{report.unmatched:,} name an item that is not in the catalog. They are kept in case it comes.", "yellow")
    if report.ignored_columns:
        say(f"Columns that are not ours were left out: {', '.join(report.ignored_columns)}.", "yellow")
