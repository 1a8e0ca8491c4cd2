"""Splitting and normalising text. Catalogs and queries go through the same functions."""

from floorwalker.text.folding import fold, normalise
from floorwalker.text.language import LANGUAGES, Language, language_named
from floorwalker.text.syntax import Role, Word

__all__ = ["LANGUAGES", "Language", "Role", "Word", "fold", "language_named", "normalise"]
