"""The HTTP front end."""

from floorwalker.server.app import create_app
from floorwalker.server.running import serve

__all__ = ["create_app", "serve"]
