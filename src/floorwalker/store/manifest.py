"""The manifest says which files make up the shop. A file counts only once it is named here."""

from collections.abc import Sequence
from datetime import datetime

import msgspec

SMALL_PARTS = 8  # of one kind, before some are merged


class Part(msgspec.Struct, frozen=True):
    """One file of a table. It never changes."""

    name: str
    rows: int
    checksum: int
    oldest: datetime | None = None
    newest: datetime | None = None


class Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    catalog: Part | None = None
    aliases: Part | None = None  # other names that logs have for products
    events: tuple[Part, ...] = ()
    pages: tuple[Part, ...] = ()
    identities: tuple[Part, ...] = ()  # of the events and pages, to know a repeat by
    folded: int = 0  # the files hold every change up to this position
    horizon: datetime = datetime.min  # what is older has expired
    snapshots: tuple[str, ...] = ()  # the last one is served

    def tables(self) -> list[Part]:
        return [*filter(None, [self.catalog, self.aliases]), *self.events, *self.pages, *self.identities]

    def table_names(self) -> set[str]:
        return {part.name for part in self.tables()}


def crowded(parts: Sequence[Part], full: float) -> list[Part]:
    """Parts to merge into one, in their order, if too many are not `full`.

    A part joins only others of about its size, so a row is rewritten a logarithmic number of times.
    """
    small = sorted((part for part in parts if part.rows < full), key=lambda part: part.rows)
    if len(small) <= SMALL_PARTS:
        return []
    chosen: set[Part] = set()
    rows = 0
    for part in small:
        if len(chosen) >= 2 and (rows >= full or part.rows > 2 * rows):
            break
        chosen.add(part)
        rows += part.rows
    return [part for part in parts if part in chosen]
