"""The facade that every front end uses."""

from floorwalker.shop.facade import Shop
from floorwalker.store.database import Busy
from floorwalker.store.keys import Keys

__all__ = ["Busy", "Keys", "Shop"]
