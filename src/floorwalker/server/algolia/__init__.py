"""Algolia's HTTP protocol, so that InstantSearch, Autocomplete and search-insights work unchanged."""

from floorwalker.server.algolia.routes import router

__all__ = ["router"]
