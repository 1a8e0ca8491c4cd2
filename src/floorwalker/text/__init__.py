"""Splitting and normalising text. Catalogs and queries go through the same functions."""

from floorwalker.text.folding import fold, normalise

__all__ = ["fold", "normalise"]
