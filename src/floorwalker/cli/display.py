"""Show reports and results in a terminal. Shops' text is never read as markup or as escape codes."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from floorwalker.data.results import Results

out = Console(highlight=False)
err = Console(stderr=True, highlight=False)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def allow_any_text() -> None:
    """A title that the terminal cannot encode is shown with question marks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def plain(value: object, style: str = "") -> Text:
    return Text(_CONTROLS.sub(" ", str(value)), style)


def say(text: str, style: str = "") -> None:
    out.print(plain(text, style), soft_wrap=True)


def show_json(value: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def show(report: Any, in_words: Callable[[Any], None], as_json: bool) -> None:
    (show_json if as_json else in_words)(report)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage, on standard error."""
    with Progress(TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn(), console=err) as bars:

        def finish_last() -> None:
            for task in bars.tasks[-1:]:
                bars.update(task.id, completed=task.total)

        def advance(stage: str, done: int, total: int) -> None:
            if not bars.tasks or bars.tasks[-1].description != stage:
                finish_last()
                bars.add_task(stage)
            bars.update(bars.tasks[-1].id, completed=done, total=total + 1)

        yield advance
        finish_last()


def show_results(found: Results, first: int = 1) -> None:
    if found.rewritten:
        say(f"Showing results for: {found.rewritten}", "bold")
    if found.fallback:
        say("Too little is known for that, so these are popular products.", "yellow")
    table = Table("#", Column("id", overflow="fold"), "title", "brand", "price", "", box=None, header_style="dim")
    for rank, hit in enumerate(found.hits, first):
        fields, why = hit.fields, hit.explanation or {}
        notes = ["partial"] * hit.partial + ["sold out"] * (not fields["in_stock"])
        notes += [f"{why['reason']} {why.get('item', '')}"] if "reason" in why else []
        price = f"{fields['price']:.2f}" if "price" in fields else ""
        table.add_row(*map(plain, (rank, hit.id, fields["title"], fields.get("brand", ""), price, ", ".join(notes))))
    if found.hits:
        out.print(table)
    for name, counts in found.facets.items():
        say(f"{name}: " + ", ".join(f"{value} ({count:,})" for value, count in list(counts.items())[:10]))
    wanted = f"; product type: {found.product_type}" if found.product_type else ""
    say(f"{found.total:,} in all; ranker: {found.ranker}{wanted}", "dim")
