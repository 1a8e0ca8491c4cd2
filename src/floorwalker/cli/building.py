"""Commands that make and switch snapshots."""

import typer

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.display import say
from floorwalker.cli.options import AsJson, Folder
from floorwalker.data.builds import BuildReport

commands = typer.Typer()


@commands.command()
def build(folder: Folder, as_json: AsJson = False) -> None:
    """Index, train, validate and publish a snapshot. Running servers switch to it."""
    with display.progress_bars() as progress:
        report = floorwalker.Shop(folder).build(progress)
    display.show(report, show_build, as_json)


def show_build(report: BuildReport) -> None:
    say(f"Built {report.products:,} products and {report.events:,} events in {report.seconds} s.")
    say(f"Ranker: {report.ranker}. {report.reason}")
