"""The numbered change log, with the manifest and other small documents. All of it is in SQL."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby
from typing import Any

import msgspec
import sqlalchemy as sql

from floorwalker.data.changes import Change, Erasure, Event, Page, Publication, Revision
from floorwalker.data.clock import micros
from floorwalker.data.errors import ShopError
from floorwalker.store import queries
from floorwalker.store.database import Database
from floorwalker.store.manifest import Manifest
from floorwalker.store.schema import changes as log
from floorwalker.store.schema import check_format, documents, erased, state
from floorwalker.store.writer import AT_ONCE, IMPRESSION, MANIFEST, Row, Writer, chunks, row_of

# How many entries stay once they are folded. A worker that starts replays the events that its snapshot lacks.
KEPT = {"event": 1_000_000, IMPRESSION: 50_000, "page": 50_000}

_decode = msgspec.json.Decoder(Change).decode


class Outdated(Exception):
    """The manifest changed while a caller relied on it."""


class ChangeLog:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._known = 0, Manifest()
        self.edition()

    def head(self) -> int:
        """The newest position that is not a shown page's."""
        return self.database.head()

    def last(self) -> int:
        """The newest position of all."""
        with self._reading() as connection:
            return connection.execute(sql.select(state.c.last)).scalar_one()

    def read(self, after: int, until: int, kinds: Sequence[type]) -> list[tuple[int, Any]]:
        with self._reading() as connection:
            return [(at, _decode(body)) for at, body in connection.execute(*queries.between(after, until, kinds))]

    def read_lines(self, after: int, until: int, kind: type) -> bytes:
        """As JSON Lines."""
        with self._reading() as connection:
            return b"\n".join(connection.execute(*queries.between(after, until, [kind])).scalars(1).all())

    def latest_pages(self, user: str | None, visitor: str | None, most: int) -> list[Page]:
        """Those lately shown to one shopper, newest first."""
        with self._reading() as connection:
            bodies = connection.scalars(queries.pages_of(user, visitor).limit(most))
            return [msgspec.json.decode(body, type=Page) for body in bodies]

    def append(self, changes: Sequence[Change | Row]) -> None:
        """All or none, and on the disk when this returns. Erased shoppers' are left out."""
        if rows := [change if isinstance(change, dict) else row_of(change) for change in changes]:
            with self._writing(len(rows), is_news=any(row["kind"] != "page" for row in rows)) as writer:
                writer.put(writer.not_erased(rows))

    def append_new(
        self, events: Sequence[Event], identities: Sequence[bytes], folded: set[bytes], edition: int
    ) -> tuple[list[Event], int]:
        """Append those that are neither in the log nor `folded`, as of an `edition` of the manifest.

        Returns them, and how many were left out as erased shoppers'.
        """
        rows = [row_of(event, identity) | {"event": event} for event, identity in zip(events, identities, strict=True)]
        with self._writing(len(rows)) as writer:
            if writer.edition != edition:
                raise Outdated
            kept = writer.not_erased(rows)
            new = writer.not_repeated(kept, folded)
            added = [row.pop("event") for row in new]
            writer.put(new)
        return added, len(rows) - len(kept)

    def document[T](self, name: str, kind: type[T]) -> T:
        """Small state that outlives builds, such as the rules. One that was never written is `kind()`."""
        with self._reading() as connection:
            return self._document(connection, name, kind)

    def revise[T](self, name: str, kind: type[T], change: Callable[[T], T]) -> T:
        """Replace a document with a function of it, and tell every worker. Two revisions never overlap."""
        with self._writing(1) as writer:
            revised = change(self._document(writer.connection, name, kind))
            writer.put_document(name, revised)
            writer.put([row_of(Revision(name))])
        return revised

    def manifest(self) -> Manifest:
        return self.edition()[1]

    def edition(self, *, fresh: bool = True) -> tuple[int, Manifest]:
        """The manifest's number and itself, as they are now or else as this process last saw them."""
        known = self._known
        if fresh:
            with self._reading(frozen=True) as connection:
                check_format(connection.execute(sql.select(state.c.format)).scalar_one(), self.database.name)
                number, head = connection.execute(sql.select(state.c.edition, state.c.head)).one()
                self.database.saw(head)  # so that it is never behind a snapshot that the manifest names
                if number != known[0]:
                    known = self._known = number, self._document(connection, MANIFEST, Manifest)
        return known

    def commit(self, manifest: Manifest) -> None:
        with self._writing(0, is_news=False) as writer:
            writer.put_manifest(manifest)

    def publish(self, manifest: Manifest, covered: int) -> None:
        """Tell every worker of the manifest's last snapshot, and drop the entries that it has `covered`."""
        with self._writing(1) as writer:
            writer.put_manifest(manifest)
            writer.put([row_of(Publication(manifest.snapshots[-1]))])
        self._delete(log.c.position <= min(covered, manifest.folded))

    def trim(self, before: int, folded: int) -> None:
        """After a fold, drop what is old or overwritten, so that the log stays small with no build."""
        for kind, kept in KEPT.items():
            with self._reading() as connection:
                cut = connection.scalar(queries.newest_first(kind, folded).offset(kept).limit(1))
            if cut is not None:
                self._delete((log.c.kind == kind) & (log.c.position <= cut))
        with self._reading() as connection:
            overwritten = connection.scalars(queries.overwritten(before, folded)).all()
        for positions in chunks(overwritten):
            self._delete(log.c.position.in_(positions))

    def expire(self, horizon: datetime) -> None:
        self._delete(log.c.time < micros(horizon))

    def erase(self, manifest: Manifest, until: Mapping[str, datetime], erasure: Erasure) -> None:
        """Switch to tables that lack some shoppers, drop their entries, and refuse what they did `until` then."""
        with self._writing(1) as writer:
            writer.put_manifest(manifest)
            for time, digests in groupby(until, until.__getitem__):
                writer.erase(list(digests), time)
            writer.put([row_of(erasure)])

    def erased(self) -> dict[str, datetime]:
        with self._reading() as connection:
            return {digest: time for digest, time in connection.execute(erased.select())}  # noqa: C416

    def _delete(self, unwanted: sql.ColumnElement[bool]) -> None:
        """A little at a time, so that clicks do not wait. It is found first, since that may take a long scan."""
        positions = sql.select(log.c.position).where(unwanted).order_by(log.c.position).limit(AT_ONCE)
        while True:
            with self._reading() as connection:
                if not (found := connection.scalars(positions).all()):
                    return
            with self._writing(0, is_news=False) as writer:
                writer.connection.execute(log.delete().where(log.c.position.between(found[0], found[-1]), unwanted))

    def _document[T](self, connection: sql.Connection, name: str, kind: type[T]) -> T:
        body = connection.scalar(sql.select(documents.c.body).where(documents.c.name == name))
        with self._decoding():
            return msgspec.json.decode(body, type=kind) if body else kind()

    @contextmanager
    def _reading(self, frozen: bool = False) -> Iterator[sql.Connection]:
        with self._decoding(), self.database.transaction(frozen=frozen) as connection:
            yield connection

    @contextmanager
    def _writing(self, count: int, is_news: bool = True) -> Iterator[Writer]:
        with self.database.transaction(writes=True) as connection:
            writer = Writer(connection, count, is_news)
            check_format(writer.format, self.database.name)
            yield writer
        if is_news:
            self.database.saw(writer.last)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise ShopError(f"{self.database.name} is damaged ({error}). Restore a backup") from None
