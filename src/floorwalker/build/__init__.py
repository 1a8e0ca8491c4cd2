"""From a shop's stored data to a validated snapshot."""

from floorwalker.build.pipeline import build

__all__ = ["build"]
