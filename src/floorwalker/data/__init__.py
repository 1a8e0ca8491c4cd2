"""The nouns that every other package shares: catalog, events, requests, id maps, settings and errors."""
