"""One transaction that writes to the change log. It holds off all others, so what it reads stays true."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec
import sqlalchemy as sql

from floorwalker.data.changes import Change, Event, Page, ProductChange, Publication, Revision
from floorwalker.data.clock import micros
from floorwalker.store import identities
from floorwalker.store.erasures import owner_and_browser
from floorwalker.store.manifest import Manifest
from floorwalker.store.schema import changes, documents, erased, state

Row = dict[str, Any]

AT_ONCE = 10_000  # rows in one statement
IMPRESSION = "impression"  # events that are a kind of their own in the log, since no view needs them
MANIFEST = ".manifest"  # its name among the documents

_encode = msgspec.json.Encoder().encode
# Statements on the path of a click are made once.
_last = state.c.last + sql.bindparam("count")
_many: sql.BindParameter = sql.bindparam("many", expanding=True)
_ADVANCE = state.update().values(last=_last).returning(state.c.format, state.c.last, state.c.edition)
_ADVANCE_HEAD = _ADVANCE.values(head=_last)
_ERASED = erased.select().where(erased.c.digest.in_(_many))
_LOGGED = sql.select(changes.c.identity).where(changes.c.identity.in_(_many))
_INSERT = changes.insert()


def row_of(change: Change, identity: bytes | None = None) -> Row:
    row = {"kind": change.__struct_config__.tag, "identity": identity, "body": _encode(change)}
    if not isinstance(change, Event | Page):
        return row | {"identity": _subject(change), "time": None, "owner": None, "browser": None}
    if isinstance(change, Event) and change.event == IMPRESSION:
        row["kind"] = IMPRESSION
    row["owner"], row["browser"] = owner_and_browser(change.user, change.visitor)
    return row | {"time": micros(change.time)}


def _subject(change: Change) -> bytes | None:
    """Of two entries with one subject, a follower needs only the later."""
    match change:
        case ProductChange(name, values):
            subject = ["product", name, *sorted(values)]
        case Revision(document):
            subject = ["revision", document]
        case Publication():
            subject = ["publication"]
        case _:
            return None
    return identities.identity(subject)


class Writer:
    def __init__(self, connection: sql.Connection, count: int, is_news: bool) -> None:
        """Takes `count` positions. Those that go unused are gaps, which do no harm."""
        self.connection = connection
        advanced = connection.execute(_ADVANCE_HEAD if is_news else _ADVANCE, {"count": count})
        self.format, self.last, self.edition = advanced.one()

    def put(self, rows: Sequence[Row]) -> None:
        for position, row in enumerate(rows, self.last - len(rows) + 1):
            row["position"] = position
        if rows:
            self.connection.execute(_INSERT, rows)

    def not_erased(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Without what erased shoppers did before their erasure, so that a late write cannot bring them back."""
        named = {row[who] for row in rows for who in ("owner", "browser")} - {None}
        until = {digest: micros(time) for digest, time in self._among(_ERASED, list(named))}

        def is_erased(row: Row) -> bool:
            return any(row[who] in until and row["time"] <= until[row[who]] for who in ("owner", "browser"))

        return [row for row in rows if not is_erased(row)] if until else rows

    def not_repeated(self, rows: Sequence[Row], folded: set[bytes]) -> list[Row]:
        """The first row with each identity that is neither in the log nor `folded`."""
        seen = folded | {identity for (identity,) in self._among(_LOGGED, [row["identity"] for row in rows])}
        first: dict[bytes, Row] = {}
        for row in rows:
            if row["identity"] not in seen:
                first.setdefault(row["identity"], row)
        return list(first.values())

    def erase(self, digests: Sequence[str], time: datetime) -> None:
        for some in chunks(digests):
            self.connection.execute(changes.delete().where(changes.c.owner.in_(some) | changes.c.browser.in_(some)))
            self.connection.execute(erased.delete().where(erased.c.digest.in_(some)))
            self.connection.execute(erased.insert(), [{"digest": digest, "time": time} for digest in some])

    def put_document(self, name: str, document: object) -> None:
        self.connection.execute(documents.delete().where(documents.c.name == name))
        self.connection.execute(documents.insert(), {"name": name, "body": _encode(document)})

    def put_manifest(self, manifest: Manifest) -> None:
        self.put_document(MANIFEST, manifest)
        self.connection.execute(state.update().values(edition=self.edition + 1))

    def _among(self, select: sql.Select, values: Sequence) -> Iterator[sql.Row]:
        for some in chunks(values):
            yield from self.connection.execute(select, {"many": some}).all()


def chunks[T](values: Sequence[T]) -> Iterator[Sequence[T]]:
    return (values[start : start + AT_ONCE] for start in range(0, len(values), AT_ONCE))
