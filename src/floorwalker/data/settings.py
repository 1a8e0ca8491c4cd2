"""A shop's settings, read from `settings.toml` in its folder."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from floorwalker.data.errors import InputError

TEMPLATE = """\
# Settings take effect at the next build.

# The language of the catalog, for plurals and word order.
# language = "english"

# Your own catalog columns are private. Those listed here are shown in hits, and can be filtered and counted.
# public = ["rating", "gender"]

# Those of the public columns whose words are searched.
# searchable = ["gender"]

# Words and phrases that mean the same.
# synonyms = [["couch", "sofa"], ["tv", "television"]]

# Words and phrases that are never suggested.
# blocklist = []

# How the ranker reads a shopper's history. `floorwalker evaluate --encoder` compares the choices.
# encoder = "nam"

# Events and shown pages older than this are removed for good. By default none are.
# retention_days = 730

# How many builds are kept to roll back to.
# builds_kept = 3

# The settings below take effect when the server starts.

# A running server builds again so often. By default it never does.
# rebuild_hours = 24

# The sites whose pages may call the server.
# origins = ["*"]

# The addresses or networks of your reverse proxies, whose X-Forwarded-For header is believed.
# proxies = ["127.0.0.1", "::1"]

# How many requests one address may send to a worker in a minute, without the admin key.
# requests_per_minute = 1200
"""


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    language: str = "english"
    public: tuple[str, ...] = ()
    searchable: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    blocklist: tuple[str, ...] = ()
    encoder: str = "nam"
    retention_days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    builds_kept: Annotated[int, Meta(ge=1)] = 3
    rebuild_hours: Annotated[float, Meta(gt=0)] | None = None
    origins: tuple[str, ...] = ("*",)
    proxies: tuple[str, ...] = ("127.0.0.1", "::1")
    requests_per_minute: Annotated[int, Meta(ge=1)] = 1200

    def __post_init__(self) -> None:
        if private := sorted(set(self.searchable) - set(self.public)):
            raise ValueError(f"{private[0]!r} is searchable, which would reveal it, so it must be public too")


def read_settings(path: Path) -> Settings:
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Settings) if path.exists() else Settings()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None
