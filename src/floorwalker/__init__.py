"""Self-hosted, personalized product search and recommendation for online shops."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from floorwalker.data.compiling import ensure_cache

if TYPE_CHECKING:
    from floorwalker.data.errors import InputError, ShopError
    from floorwalker.merr import MerrSvdpp
    from floorwalker.nam import Nam
    from floorwalker.rose import RobustCache
    from floorwalker.shop import Shop

__all__ = ["InputError", "MerrSvdpp", "Nam", "RobustCache", "Shop", "ShopError"]

_HOMES = {
    "InputError": "data.errors",
    "MerrSvdpp": "merr",
    "Nam": "nam",
    "RobustCache": "rose",
    "Shop": "shop",
    "ShopError": "data.errors",
}

ensure_cache()


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` does not wait for Numba and Polars.
    if name not in _HOMES:
        raise AttributeError(f"module 'floorwalker' has no attribute {name!r}")
    return getattr(import_module(f"floorwalker.{_HOMES[name]}"), name)
