"""Show reports and results in a terminal. Shops' text is never read as markup or as escape codes.

Rich is imported only once there is something to show, since `--help` and `--json` do without it.
"""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from floorwalker.data.results import Results

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def allow_any_text() -> None:
    """A title that the terminal cannot encode is shown with question marks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


@cache
def _console(stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str, style: str = "", *, wrap: bool = False, stderr: bool = False) -> None:
    _console(stderr).print(_CONTROLS.sub(" ", text), style=style, soft_wrap=not wrap)


def heading(text: str) -> None:
    say("")
    say(text, "bold cyan")


def show_table(names: Sequence[str], rows: Iterable[Sequence[object]], numbers: int = 0, gap: int = 2) -> None:
    """The last so many columns are `numbers`. Nothing is cut short, and a table with no rows is not shown."""
    from rich.table import Table

    table = Table(box=None, header_style="dim", pad_edge=False, padding=(0, gap, 0, 0))
    for place, name in enumerate(names, -len(names)):
        table.add_column(name, justify="right" if place >= -numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*(_CONTROLS.sub(" ", str(cell)) for cell in row))
    if table.rows:
        _console().print(table)


def show_json(value: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def show(report: Any, in_words: Callable[[Any], None], as_json: bool) -> None:
    (show_json if as_json else in_words)(report)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage, on standard error."""
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    with Progress("{task.description}", BarColumn(), TimeElapsedColumn(), console=_console(stderr=True)) as bars:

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
        cause = "Too little is known for that" if found.ranker == "popular" else "The ranker failed"
        say(f"{cause}, so this is the {found.ranker} ranking.", "yellow")
    rows = []
    for rank, hit in enumerate(found.hits, first):
        fields, why = hit.fields, hit.explanation or {}
        notes = ["partial"] * hit.partial + ["sold out"] * (not fields["in_stock"])
        notes += [f"{why['reason']} {why.get('item', '')}"] if "reason" in why else []
        price = f"{fields['price']:.2f}" if "price" in fields else ""
        rows.append((rank, hit.id, fields["title"], fields.get("brand", ""), price, ", ".join(notes)))
    show_table(["#", "id", "title", "brand", "price", ""], rows)
    for name, counts in found.facets.items():
        values = ", ".join(f"{value} ({count:,})" for value, count in list(counts.items())[:10])
        say(f"{name}: {values or 'no values'}")
    wanted = f"; product type: {found.product_type}" if found.product_type else ""
    say(f"{found.total:,} in all; ranker: {found.ranker}{wanted}", "dim")
