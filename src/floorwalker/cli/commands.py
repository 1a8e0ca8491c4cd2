"""The commands. Each reads its arguments, calls the shop and shows the answer."""

import atexit
import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import floorwalker
from floorwalker.cli import display
from floorwalker.data.errors import InputError, ShopError, WouldRemoveMost
from floorwalker.data.requests import Kind

app = typer.Typer(
    help="Self-hosted, personalized product search and recommendation for online shops.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Folder = Annotated[Path, Argument(metavar="SHOP", help="The shop's folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
User = Annotated[str | None, Option(help="A known customer's id.")]
Visitor = Annotated[str | None, Option(help="An anonymous browser's id.")]
Filters = Annotated[str | None, Option(help='As JSON, such as \'{"brand": "Acme", "price": {"max": 80}}\'.')]
Limit = Annotated[int, Option(help="How many hits.")]
Explain = Annotated[bool, Option("--explain", help="Say why each hit is there. A search does so with --json.")]


def main() -> None:
    display.allow_any_text()
    try:
        app()
    except (InputError, ShopError) as error:
        display.err.print(display.plain(f"Error: {error}", "red"), soft_wrap=True)
        sys.exit(1)


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="[SHOP]", help="Where to put it.")] = Path("demo-shop"),
    seed: Annotated[int, Option(help="Another seed gives another shop.")] = 0,
    searches: Annotated[int, Option(min=100, help="How many searches to simulate.")] = 20_000,
    as_json: AsJson = False,
) -> None:
    """Build a simulated shop and take a short tour of it."""
    from floorwalker.cli.demo import make_tour, show_tour

    _show(make_tour(folder, seed, searches), show_tour, as_json)


@app.command("import")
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
        display.show_catalog(of_catalog)
    if of_events:
        display.show_events(of_events)


@app.command()
def build(folder: Folder, as_json: AsJson = False) -> None:
    """Index, train, validate and publish a snapshot. Running servers switch to it."""
    with display.progress_bars() as progress:
        report = floorwalker.Shop(folder).build(progress)
    _show(report, display.show_build, as_json)


@app.command()
def search(
    folder: Folder,
    query: Annotated[str, Argument(help="What the shopper typed.")] = "",
    user: User = None,
    visitor: Visitor = None,
    filters: Filters = None,
    facet: Annotated[list[str] | None, Option(help="A column to count by. May be repeated.")] = None,
    sort: Annotated[str | None, Option(help="Such as price or price:desc.")] = None,
    limit: Limit = 10,
    offset: Annotated[int, Option(help="How many hits to skip.")] = 0,
    rewrite: Annotated[bool, Option(help="Mend typos.")] = True,
    explain: Explain = False,
    as_json: AsJson = False,
) -> None:
    """Search as a shopper would. Nothing is logged."""
    found = _for_one_answer(folder).search(
        query, user=user, visitor=visitor, filters=_parse(filters), facets=facet, sort=sort,
        limit=limit, offset=offset, rewrite=rewrite, explain=explain,
    )  # fmt: skip
    _show(found, lambda found: display.show_results(found, offset + 1), as_json)


@app.command()
def recommend(
    folder: Folder,
    user: User = None,
    visitor: Visitor = None,
    item: Annotated[str | None, Option(help="The product to start from.")] = None,
    kind: Annotated[Kind | None, Option(help="By default for-you or, with an item, similar.")] = None,
    filters: Filters = None,
    limit: Limit = 10,
    explain: Explain = False,
    as_json: AsJson = False,
) -> None:
    """Recommend products for a shopper or a product."""
    found = _for_one_answer(folder).recommend(
        user=user, visitor=visitor, item=item, kind=kind, filters=_parse(filters), limit=limit, explain=explain
    )
    _show(found, display.show_results, as_json)


@app.command()
def evaluate(
    folder: Folder,
    encoder: Annotated[
        list[str] | None,
        Option(help="One to compare: nam, qem, hem, aem, zam, tem, dam, no-masks or no-gate. May be repeated."),
    ] = None,
    report: Annotated[Path | None, Option(help="Where to write the HTML report. By default, in the shop.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train on the earlier events, and test on the latest searches."""
    with display.progress_bars() as progress:
        found = floorwalker.Shop(folder).evaluate(
            encoders=encoder or (), report=report or folder / "evaluation.html", progress=progress
        )
    _show(found, display.show_evaluation, as_json)


@app.command()
def serve(
    folder: Folder,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 7800,
    workers: Annotated[int, Option(min=1, help="How many processes.")] = 1,
) -> None:
    """Serve the HTTP API."""
    from floorwalker import server

    shop = floorwalker.Shop(folder)
    shop.search(limit=0)  # an unbuilt shop fails here, in plain words, and not in each worker
    shop.keys()
    server.serve(shop, host, port, workers, lambda: display.show_serving(folder, host, port))


def _for_one_answer(folder: Path) -> "floorwalker.Shop":
    """Collecting garbage, during the imports and again on exit, would take a third of the command's time."""
    gc.disable()
    atexit.register(gc.freeze)
    return floorwalker.Shop(folder)


def _parse(filters: str | None) -> dict[str, Any] | None:
    try:
        return None if filters is None else json.loads(filters)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--filters is not JSON: {error}") from None


def _show(report: Any, show: Callable[[Any], None], as_json: bool) -> None:
    (display.show_json if as_json else show)(report)
