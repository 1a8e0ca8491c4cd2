"""The command that tests the ranking offline."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.display import heading, say, show_table
from floorwalker.cli.options import AsJson, Folder
from floorwalker.data.evaluation import Evaluation, sections, summary

commands = typer.Typer()


@commands.command()
def evaluate(
    folder: Folder,
    encoder: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="To compare: nam, qem, hem, aem, zam, tem, dam, no-masks or no-gate. Repeatable."),
    ] = None,
    report: Annotated[Path | None, Option(help="Where to write the HTML report. By default, in the shop.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train on the earlier events, and test on the latest searches."""
    with display.progress_bars() as progress:
        found = floorwalker.Shop(folder).evaluate(
            encoders=encoder or (), report=report or folder / "evaluation.html", progress=progress
        )
    display.show(found, show_evaluation, as_json)


def show_evaluation(found: Evaluation) -> None:
    say(summary(found), wrap=True)
    for section in sections(found):
        # The segments are too wide for a terminal with all their metrics, which the report has.
        width = 5 if section.key == "segments" else None
        heading(section.title)
        say(section.note, wrap=True)
        show_table(section.header[:width], (row[:width] for row in section.rows), gap=1)
    say("")
    say(f"Report: {found.report}")
