"""Commands that make and switch snapshots."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

import floorwalker
from floorwalker.cli import display
from floorwalker.cli.display import say
from floorwalker.cli.options import AsJson, Folder
from floorwalker.data.builds import BuildReport, SnapshotInfo

commands = typer.Typer()


@commands.command()
def build(
    folder: Folder,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Spread the work over the Ray cluster at HOST:PORT, or with `local` over this machine's cores.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Index, train, validate and publish a snapshot. Running servers switch to it."""
    with redirect_stdout(sys.stderr), display.progress_bars() as progress:  # Ray prints when a worker dies
        report = floorwalker.Shop(folder).build(progress, ray)
    display.show(report, show_build, as_json)


@commands.command()
def snapshots(folder: Folder, as_json: AsJson = False) -> None:
    """List the kept builds, newest first."""
    display.show(floorwalker.Shop(folder).snapshots(), _show_snapshots, as_json)


@commands.command()
def rollback(
    folder: Folder,
    snapshot: Annotated[
        str | None, typer.Argument(help="A kept build. By default, the one before the served one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Serve an earlier build's models, with today's catalog, prices, histories and erasures."""
    display.show(floorwalker.Shop(folder).rollback(snapshot), _show_served, as_json)


def show_build(report: BuildReport) -> None:
    say(f"Built {report.products:,} products and {report.events:,} events in {report.seconds} s.")
    say(f"Ranker: {report.ranker}. {report.reason}")


def _show_snapshots(kept: list[SnapshotInfo]) -> None:
    if not kept:
        say("Nothing has been built yet.")
    for info in kept:
        say(info.name + " (served)" * info.served, "bold")
        if info.built:
            say(f"  Built {info.built:%Y-%m-%d %H:%M} UTC, from {info.products:,} products and {info.events:,} events.")
            say(f"  Ranker: {info.ranker}. {info.reason}")
        if info.validation:
            say("  NDCG@10: " + ", ".join(f"{name} {score:.3f}" for name, score in info.validation.items()))
        if info.problem:
            say(f"  {info.problem}", "red")


def _show_served(info: SnapshotInfo) -> None:
    say(f"Now serving {info.name}, built {info.built:%Y-%m-%d %H:%M} UTC, until the next build. Ranker: {info.ranker}.")
