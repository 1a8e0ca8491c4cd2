"""Commands that copy a shop's data out, or remove some of it."""

import typer

commands = typer.Typer()
