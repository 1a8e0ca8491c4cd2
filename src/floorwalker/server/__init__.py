"""The HTTP front end."""

from typing import TYPE_CHECKING, Any

from floorwalker.server.running import serve

if TYPE_CHECKING:
    from floorwalker.server.app import create_app

__all__ = ["create_app", "serve"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the process that only watches over the workers stays small.
    if name != "create_app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from floorwalker.server.app import create_app

    return create_app
