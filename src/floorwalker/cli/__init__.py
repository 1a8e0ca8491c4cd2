"""The `floorwalker` command."""

from floorwalker.cli.commands import main

__all__ = ["main"]
