"""A shop's settings, read from `settings.toml` in its folder."""

from pathlib import Path

import msgspec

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
"""


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    language: str = "english"
    public: tuple[str, ...] = ()
    searchable: tuple[str, ...] = ()
    synonyms: tuple[tuple[str, ...], ...] = ()
    blocklist: tuple[str, ...] = ()
    encoder: str = "nam"

    def __post_init__(self) -> None:
        if private := sorted(set(self.searchable) - set(self.public)):
            raise ValueError(f"{private[0]!r} is searchable, which would reveal it, so it must be public too")


def read_settings(path: Path) -> Settings:
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Settings) if path.exists() else Settings()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {error}") from None
