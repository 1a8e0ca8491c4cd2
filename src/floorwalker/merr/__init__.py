"""MERR_SVD++ (Li and Chen, 2016): personalized ranking from ratings and implicit feedback together."""

from floorwalker.merr.factors import Factors
from floorwalker.merr.feedback import Feedback
from floorwalker.merr.model import MerrSvdpp

__all__ = ["Factors", "Feedback", "MerrSvdpp"]
