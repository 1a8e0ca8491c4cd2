"""Commands that bring a shop's files in, and check them."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.display import say
from floorwalker.cli.options import AsJson, Folder
from floorwalker.data.errors import InputError, WouldRemoveMost
from floorwalker.data.health import Health
from floorwalker.data.imports import CatalogReport, Dates, Decimal, EventsReport, Unusable

commands = typer.Typer()


def _reading(name: str, metavar: str, help_: str) -> Any:
    return Option(name, metavar=metavar, help=help_)


@commands.command("import")
def import_(
    folder: Folder,
    catalogs: Annotated[
        list[Path] | None,
        Option("--catalog", metavar="FILE", help="A Shopify or WooCommerce export, a Google feed, or our own columns."),
    ] = None,
    events: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A file or folder of GA4, UBI, Metarank, Insights or our own events. Repeatable."),
    ] = None,
    pages: Annotated[Path | None, Option(help="Shown pages, as the export command wrote them.")] = None,
    merge: Annotated[bool, Option("--merge", help="Add to the catalog instead of replacing it.")] = False,
    force: Annotated[bool, Option("--force", help="Remove most products, or keep events that match none.")] = False,
    items: Annotated[Path | None, _reading("--items", "FILE", "Columns item and id: events' ids, and ours.")] = None,
    column: Annotated[list[str] | None, _reading("--column", "OURS=THEIRS", "Rename a column. Repeatable.")] = None,
    event: Annotated[str | None, _reading("--event", "KIND", "What every row is, such as purchase.")] = None,
    event_name: Annotated[
        list[str] | None, _reading("--event-name", "THEIRS=OURS", "Rename a kind of event. Repeatable.")
    ] = None,
    search_list: Annotated[
        list[str] | None, _reading("--search-list", "NAME", "A GA4 item list of search results. Repeatable.")
    ] = None,
    dates: Annotated[Dates | None, _reading("--dates", "ORDER", "day-first or month-first, for 01/02/2025.")] = None,
    decimal: Annotated[Decimal | None, _reading("--decimal", "MARK", "A point or a comma, for 1.299.")] = None,
    time_zone: Annotated[str | None, _reading("--time-zone", "ZONE", "Of times that name none, if not UTC.")] = None,
    encoding: Annotated[str | None, _reading("--encoding", "NAME", "Such as cp1252, if not UTF-8.")] = None,
    sheet: Annotated[str | None, _reading("--sheet", "NAME", "Which sheet of a workbook.")] = None,
    as_json: AsJson = False,
) -> None:
    """Import a catalog, events or both, as CSV, Excel, XML, JSON or Parquet. The first import makes the shop."""
    catalog = catalogs[0] if catalogs else None
    if len(catalogs or ()) > 1:  # the parser would keep the last, and say nothing
        raise InputError("Give one --catalog at a time. Import the first, and then each of the others with --merge")
    if not (catalog or events or items or pages):
        raise InputError("Give --catalog, --events or both")
    given = {
        "items": items, "columns": _pairs(column), "event": event, "event_names": _pairs(event_name),
        "search_lists": search_list, "dates": dates, "decimal": decimal, "time_zone": time_zone,
        "encoding": encoding, "sheet": sheet,
    }  # fmt: skip
    options: Any = {name: value for name, value in given.items() if value}
    shop = floorwalker.Shop(folder)
    try:
        of_catalog, of_events = shop.import_data(catalog, events or None, merge=merge, force=force, **options)
    except WouldRemoveMost as doubt:
        if not (sys.stdin.isatty() and typer.confirm(f"{doubt}. Remove them?", err=True)):
            raise InputError(f"{doubt}: use --merge or --force") from None
        of_catalog, of_events = shop.import_data(catalog, events or None, force=True, **options)
    of_pages = pages and shop.import_pages(pages)
    if as_json:
        display.show_json({"catalog": of_catalog, "events": of_events} | ({"pages": of_pages} if of_pages else {}))
        return
    if of_catalog:
        show_catalog(of_catalog)
    if of_events:
        show_events(of_events)
    if of_pages:
        show_events(of_pages, "Pages")
    if items or (of_events and of_events.format):
        say(f"To see how many events match the catalog and join to a search, run: floorwalker check {folder}")
    if of_catalog and not shop.snapshots():
        say(f"To make it searchable, run: floorwalker build {folder}")


def _pairs(given: list[str] | None) -> dict[str, str]:
    if lone := [pair for pair in given or () if "=" not in pair]:
        raise InputError(f"{lone[0]!r} should be two names with = between them")
    return dict(map(str.strip, pair.split("=", 1)) for pair in given or ())  # type: ignore[misc]


def show_catalog(report: CatalogReport) -> None:
    changes = f"{report.added:,} new, {report.removed:,} removed"
    say(f"Catalog{_of(report.format)}: {report.products:,} products in {report.variants:,} rows ({changes}).")
    if report.private_columns:
        say(f"Private until settings.toml makes them public: {', '.join(report.private_columns)}.")
    if report.dropped_columns:
        say(f"Not stored, since they may hold your costs: {', '.join(report.dropped_columns)}.")
    _show_unusable(report.unusable, "--merge")
    if report.kept:
        say(f"Until then, {report.kept:,} of them stay in the catalog as they were.", "yellow")
    if report.warning:
        say(f"{report.warning}.", "yellow")


def show_events(report: EventsReport, name: str = "Events") -> None:
    say(f"{name}{_of(report.format)}: {report.added:,} added, {report.repeated:,} repeated.")
    if report.skipped:
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in list(report.skipped.items())[:8])
        say(f"Rows of other kinds were passed over: {kinds}{', and more' * (len(report.skipped) > 8)}.")
    if report.erased:
        say(f"{report.erased:,} belong to erased shoppers, and were left out.")
    if report.expired:
        say(f"{report.expired:,} are older than retention_days, and were left out.")
    if report.unmatched:
        unknown = "name no product of the catalog, or several. They are kept in case that changes"
        say(f"Of all that were read, {report.unmatched:,} {unknown}.", "yellow")
    if report.ignored_columns:
        names = ", ".join(report.ignored_columns)
        say(f"Columns that are not ours were left out: {names}. To use one, rename it with --column.", "yellow")
    _show_unusable(report.unusable, "--events")


def _show_unusable(unusable: Unusable | None, flag: str) -> None:
    if unusable:
        say(f"Rows that could not be used: {unusable.rows:,}.", "yellow")
        for cause in unusable.causes:
            say(f"  {cause.example}" + f" ({cause.rows - 1:,} more like it)" * (cause.rows > 1))
        say(
            f"Mend them and import the file again, or mend the copies in {unusable.saved} and import those with {flag}."
        )


def _of(format_: str) -> str:
    return f" ({format_})" if format_ else ""


@commands.command()
def check(folder: Folder, as_json: AsJson = False) -> None:
    """Say how well the events fit the catalog, which models they can train, and what to send next."""
    display.show(floorwalker.Shop(folder).check(), show_health, as_json)


def show_health(health: Health) -> None:
    for finding in health.findings:
        say(finding.text, "" if finding.ok else "yellow")
    display.heading("Models")
    for model in health.models:
        say(f"  {'yes' if model.ready else 'no '}  {model.name}: {model.reason}")
    if health.advice:
        display.heading("What to send next")
    for number, advice in enumerate(health.advice, 1):
        say(f"  {number}. {advice}")
