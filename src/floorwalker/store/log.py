"""The numbered change log, and the manifest that says which files make up the shop. Both are in SQL."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sql
from sqlalchemy.dialects.sqlite import insert

from floorwalker.data.changes import Change, Erasure, Event, Page, Publication, Revision
from floorwalker.data.errors import ShopError

T = TypeVar("T")

FORMAT = 1

_schema = sql.MetaData()
_changes = sql.Table(
    "changes",
    _schema,
    sql.Column("position", sql.Integer, primary_key=True),
    sql.Column("kind", sql.Text, nullable=False),
    sql.Column("user", sql.Text),
    sql.Column("visitor", sql.Text),
    sql.Column("body", sql.LargeBinary, nullable=False),
    sqlite_autoincrement=True,  # a position is never used twice
)
# These outlive the log's entries, so that a retry is recognised even after a build.
_recorded = sql.Table("recorded", _schema, sql.Column("digest", sql.Text, primary_key=True), sqlite_with_rowid=False)
_erased = sql.Table(
    "erased",
    _schema,
    sql.Column("digest", sql.Text, primary_key=True),
    sql.Column("time", sql.DateTime, nullable=False),
)
_manifest = sql.Table(
    "manifest", _schema, sql.Column("id", sql.Integer, primary_key=True), sql.Column("body", sql.LargeBinary)
)
_documents = sql.Table(
    "documents", _schema, sql.Column("name", sql.Text, primary_key=True), sql.Column("body", sql.LargeBinary)
)

_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(Change).decode


class Manifest(msgspec.Struct, frozen=True):
    format: int = FORMAT
    catalog: str | None = None
    events: tuple[str, ...] = ()
    pages: tuple[str, ...] = ()
    folded: int = 0  # the files hold every change up to this position
    snapshots: tuple[str, ...] = ()  # the last one is served


class ChangeLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = sql.create_engine(sql.URL.create("sqlite", database=str(path)), connect_args={"timeout": 30})
        sql.event.listen(self._engine, "connect", _configure)
        self._polling = Lock()
        with self._transaction() as connection:
            for table in _schema.sorted_tables:
                connection.execute(sql.schema.CreateTable(table, if_not_exists=True))
        self._poller = self._engine.raw_connection()
        self._cursor = self._poller.cursor()
        self.manifest()

    def head(self) -> int:
        """The newest position. Every request asks, so this goes straight to the driver."""
        with self._polling:
            try:
                self._cursor.execute("SELECT max(position) FROM changes")
                return self._cursor.fetchall()[0][0] or 0
            except sqlite3.DatabaseError as error:
                raise ShopError(f"{self.path}: {error}") from None

    def read(self, after: int, until: int, kinds: Sequence[type]) -> list[tuple[int, Any]]:
        column = _changes.c
        wanted = column.kind.in_([_kind(kind) for kind in kinds]) & column.position.between(after + 1, until)
        with self._transaction() as connection:
            rows = connection.execute(sql.select(column.position, column.body).where(wanted).order_by(column.position))
            return [(position, _decode(body)) for position, body in rows]

    def append(self, changes: Sequence[Change]) -> None:
        """All or none, and on the disk when this returns."""
        with self._transaction() as connection:
            _append(connection, changes)

    def append_new(self, events: dict[str, Event]) -> list[Event]:
        """Append the events whose digest has not been recorded before, and return them."""
        if not events:
            return []
        with self._transaction() as connection:
            claim = insert(_recorded).on_conflict_do_nothing().returning(_recorded.c.digest)
            new = set(connection.scalars(claim, [{"digest": digest} for digest in events]))
            added = [event for digest, event in events.items() if digest in new]
            _append(connection, added)
        return added

    def latest_pages(self, user: str | None, visitor: str | None, most: int) -> list[Page]:
        """Those shown to one shopper since the last build, newest first."""
        column = _changes.c
        theirs = (column.kind == _kind(Page)) & (column.user == user) & (column.visitor == visitor)
        with self._transaction() as connection:
            bodies = connection.scalars(
                sql.select(column.body).where(theirs).order_by(column.position.desc()).limit(most)
            )
            return [msgspec.json.decode(body, type=Page) for body in bodies]

    def document(self, name: str, kind: type[T]) -> T:
        """Small state that outlives builds, such as the rules. One that was never written is `kind()`."""
        with self._transaction() as connection:
            return _document(connection, name, kind)

    def revise(self, name: str, kind: type[T], change: Callable[[T], T]) -> T:
        """Replace a document with a function of it, and tell every worker. Two revisions never overlap."""
        with self._transaction() as connection:
            _append(connection, [Revision(name)])  # first, since writing takes the lock
            revised = change(_document(connection, name, kind))
            connection.execute(_documents.delete().where(_documents.c.name == name))
            connection.execute(_documents.insert(), {"name": name, "body": _encode(revised)})
        return revised

    def manifest(self) -> Manifest:
        with self._transaction() as connection:
            body = connection.scalar(sql.select(_manifest.c.body))
        if body and msgspec.json.decode(body)["format"] > FORMAT:
            raise ShopError(f"{self.path.parent} was written by a newer Floorwalker. Upgrade to open it")
        return msgspec.json.decode(body, type=Manifest) if body else Manifest()

    def commit(self, manifest: Manifest) -> None:
        with self._transaction() as connection:
            _put_manifest(connection, manifest)

    def publish(self, manifest: Manifest, covered: int) -> None:
        """Tell every worker of the manifest's last snapshot, and drop the entries that it has `covered`."""
        with self._transaction() as connection:
            _put_manifest(connection, manifest)
            _append(connection, [Publication(manifest.snapshots[-1])])
            connection.execute(_changes.delete().where(_changes.c.position <= covered))

    def erase(self, manifest: Manifest, user: str, visitors: list[str], erasure: Erasure, time: datetime) -> None:
        column = _changes.c
        with self._transaction() as connection:
            _put_manifest(connection, manifest)
            connection.execute(
                _changes.delete().where((column.user == user) | column.user.is_(None) & column.visitor.in_(visitors))
            )
            connection.execute(_erased.delete().where(_erased.c.digest.in_(erasure.digests)))
            connection.execute(_erased.insert(), [{"digest": digest, "time": time} for digest in erasure.digests])
            _append(connection, [erasure])
        with self._transaction() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")  # the write-ahead file has copies

    def erased(self) -> dict[str, datetime]:
        with self._transaction() as connection:
            return {digest: time for digest, time in connection.execute(sql.select(_erased))}  # noqa: C416

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except sql.exc.DatabaseError as error:
            raise ShopError(f"{self.path}: {error.orig}") from None


def _configure(connection: Any, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _kind(kind: Any) -> str:
    return kind.__struct_config__.tag


def _append(connection: sql.Connection, changes: Sequence[Change]) -> None:
    rows = [
        {"kind": _kind(change), "body": _encode(change)}
        | {who: getattr(change, who, None) for who in ("user", "visitor")}
        for change in changes
    ]
    if rows:
        connection.execute(_changes.insert(), rows)


def _document(connection: sql.Connection, name: str, kind: type[T]) -> T:
    body = connection.scalar(sql.select(_documents.c.body).where(_documents.c.name == name))
    return msgspec.json.decode(body, type=kind) if body else kind()


def _put_manifest(connection: sql.Connection, manifest: Manifest) -> None:
    connection.execute(_manifest.delete())
    connection.execute(_manifest.insert(), {"id": 1, "body": _encode(manifest)})
