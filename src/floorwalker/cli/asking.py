"""Commands that ask what a shopper would see."""

import gc
import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.options import AsJson, Folder, User, Visitor
from floorwalker.data.compiling import start_numba
from floorwalker.data.errors import InputError
from floorwalker.data.requests import Kind

commands = typer.Typer()


Filters = Annotated[str | None, Option(metavar="JSON", help='Such as \'{"brand": "Acme", "price": {"max": 80}}\'.')]
Limit = Annotated[int, Option(help="How many hits.")]
Explain = Annotated[bool, Option("--explain", help="Say why each hit is there. A search does so with --json.")]


@commands.command()
def search(
    folder: Folder,
    query: Annotated[str, Argument(help="What the shopper typed.")] = "",
    user: User = None,
    visitor: Visitor = None,
    filters: Filters = None,
    facet: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column to count by. May be repeated.")] = None,
    sort: Annotated[str | None, Option(help="Such as price or price:desc.")] = None,
    limit: Limit = 10,
    offset: Annotated[int, Option(help="How many hits to skip.")] = 0,
    rewrite: Annotated[bool, Option(help="Mend typos.")] = True,
    explain: Explain = False,
    as_json: AsJson = False,
) -> None:
    """Search as a shopper would. Nothing is logged."""
    found = for_one_answer(folder).search(
        query, user=user, visitor=visitor, filters=_parse(filters), facets=facet, sort=sort,
        limit=limit, offset=offset, rewrite=rewrite, explain=explain,
    )  # fmt: skip
    display.show(found, lambda found: display.show_results(found, offset + 1), as_json)


@commands.command()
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
    found = for_one_answer(folder).recommend(
        user=user, visitor=visitor, item=item, kind=kind, filters=_parse(filters), limit=limit, explain=explain
    )
    display.show(found, display.show_results, as_json)


def for_one_answer(folder: Path) -> floorwalker.Shop:
    """Collecting garbage during the imports would take a good part of the command's time."""
    gc.disable()
    start_numba()
    return floorwalker.Shop(folder)


def _parse(filters: str | None) -> dict[str, Any] | None:
    try:
        return None if filters is None else json.loads(filters)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--filters is not JSON: {error}") from None
