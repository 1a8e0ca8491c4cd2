"""NAM, a ranker that lets a product's popularity decide how and when to personalize (Liu et al., 2025).

Loading a model and scoring need only ONNX Runtime. PyTorch is imported to train, and Polars to read frames.
"""

from floorwalker.nam.model import Nam
from floorwalker.nam.options import ENCODERS, PAPER
from floorwalker.nam.ranker import Ranker, Scores
from floorwalker.nam.rows import HISTORY_LENGTH, QUERY_LENGTH, Items, Rows, word_numbers
from floorwalker.nam.team import Team

__all__ = [
    "ENCODERS",
    "HISTORY_LENGTH",
    "PAPER",
    "QUERY_LENGTH",
    "Items",
    "Nam",
    "Ranker",
    "Rows",
    "Scores",
    "Team",
    "word_numbers",
]
