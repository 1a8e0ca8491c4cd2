"""Commands that copy a shop's data out, or remove some of it."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.display import say
from floorwalker.cli.options import AsJson, Folder, User, Visitor
from floorwalker.data.copies import Backup, Export, ExportFormat, Restored, Sharing
from floorwalker.data.errors import InputError

commands = typer.Typer()

NewFolder = Annotated[Path, Argument(metavar="TO", help="A folder that does not exist yet.")]


@commands.command()
def backup(folder: Folder, to: NewFolder, as_json: AsJson = False) -> None:
    """Copy a shop as it stands, while it serves."""
    display.show(floorwalker.Shop(folder).backup(to), show_backup, as_json)


@commands.command()
def restore(
    folder: Annotated[Path, Argument(metavar="SHOP", help="The shop to replace or, if it is lost, its newest backup.")],
    backup: Annotated[Path, Argument(metavar="BACKUP", help="A folder that the backup command made.")],
    to: NewFolder,
    as_json: AsJson = False,
) -> None:
    """Make a new shop from a backup, without the shoppers that SHOP has erased since."""
    display.show(floorwalker.Shop(folder).restore(backup, to), show_restored, as_json)


@commands.command()
def export(
    folder: Folder,
    to: NewFolder,
    format: Annotated[ExportFormat, Option(help="Of the three tables.")] = "parquet",
    as_json: AsJson = False,
) -> None:
    """Write the catalog, events, shown pages, rules and settings as files that can be imported."""
    display.show(floorwalker.Shop(folder).export(to, format), show_export, as_json)


@commands.command()
def erase(folder: Folder, user: User = None, visitor: Visitor = None, as_json: AsJson = False) -> None:
    """Remove a shopper's events and shown pages for good."""
    if user is None and visitor is None:
        raise InputError("Give --user, --visitor or both")
    shop = floorwalker.Shop(folder)
    removed = 0 if user is None else shop.erase_user(user)
    removed += 0 if visitor is None else shop.erase_visitor(visitor)
    if as_json:
        display.show_json({"removed": removed})
    elif removed:
        say(f"Removed {removed:,} rows. No request uses them now, and the next build takes them out of the models.")
    else:
        say("Nothing was stored under that id. Whatever it did until now will be left out of imports.", "yellow")


@commands.command()
def share(
    folder: Folder,
    database: Annotated[str, Option(envvar="FLOORWALKER_DATABASE", help="An empty one: postgresql://user@host/name.")],
    files: Annotated[str, Option(help="s3://bucket/prefix, or a folder that every machine has.")],
    as_json: AsJson = False,
) -> None:
    """Move a shop to PostgreSQL and shared files, so that several machines can serve it."""
    display.show(floorwalker.Shop(folder).share(database, files), show_sharing, as_json)


def show_sharing(report: Sharing) -> None:
    say(f"The shop is now in {report.database} and {report.files}.")
    say("For each other machine, put shared.toml, settings.toml and keys.json in a folder, and serve that.")


def show_backup(report: Backup) -> None:
    say(f"Backed up to {report.path} ({report.bytes / 1e6:,.1f} MB). To use it, run: floorwalker restore")


def show_restored(report: Restored) -> None:
    say(f"Restored to {report.path}, less {report.removed:,} rows of shoppers erased since. Serve that folder.")


def show_export(report: Export) -> None:
    tables = f"{report.variants:,} catalog rows, {report.events:,} events, {report.pages:,} shown pages"
    say(f"Exported {tables} and {report.rules:,} rules to {report.path}: {', '.join(report.files)}.")
