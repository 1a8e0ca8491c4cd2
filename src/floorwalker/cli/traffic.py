"""Commands that report on what shoppers did."""

import typer

commands = typer.Typer()
