"""The facade that every front end uses."""

from floorwalker.shop.facade import Shop

__all__ = ["Shop"]
