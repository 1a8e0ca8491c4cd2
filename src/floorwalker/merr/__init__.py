"""MERR_SVD++ (Li and Chen, 2016): personalized ranking from ratings and implicit feedback together."""

from floorwalker.merr.factors import Factors
from floorwalker.merr.feedback import Feedback
from floorwalker.merr.model import Climf, CofiRank, CoRating, MerrSvdpp, Svdpp, Xclimf
from floorwalker.merr.recommender import Action, Recommender, Scored

__all__ = [
    "Action",
    "Climf",
    "CoRating",
    "CofiRank",
    "Factors",
    "Feedback",
    "MerrSvdpp",
    "Recommender",
    "Scored",
    "Svdpp",
    "Xclimf",
]
