"""The facade that every front end uses."""

from floorwalker.shop.facade import Shop
from floorwalker.store.keys import Keys

__all__ = ["Keys", "Shop"]
