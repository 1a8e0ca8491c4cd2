"""ROSE (Luo et al., WWW 2022): map a misspelt or rare query to a known one, in constant time and memory."""

from floorwalker.rose.cache import Match, RobustCache
from floorwalker.rose.product_types import ProductTypes, TypeGuess
from floorwalker.rose.speller import Speller

__all__ = ["Match", "ProductTypes", "RobustCache", "Speller", "TypeGuess"]
