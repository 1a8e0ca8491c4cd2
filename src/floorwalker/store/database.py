"""What the change log needs of a database, and SQLite, which is the default."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import sqlalchemy as sql
from filelock import FileLock, Timeout

from floorwalker.data.errors import ShopError

PATIENCE = 30  # seconds that a write waits for the others


class Busy(ShopError):
    """Someone else holds a lock."""


class Database(ABC):
    name: str  # for messages

    def __init__(self) -> None:
        self._writing = Lock()  # writes take turns anyway, and here threads need no connection to wait on

    @contextmanager
    def transaction(self, *, writes: bool = False, frozen: bool = False) -> Iterator[sql.Connection]:
        """One that `writes` does all or nothing, and is on the disk at its end. A `frozen` one reads one moment."""
        if writes and not self._writing.acquire(timeout=PATIENCE):
            raise ShopError(f"{self.name} is too busy to write to")
        try:
            with self._begin(writes, frozen) as connection:
                yield connection
        finally:
            if writes:
                self._writing.release()

    @abstractmethod
    def _begin(self, writes: bool, frozen: bool) -> AbstractContextManager[sql.Connection]: ...

    @abstractmethod
    def lock(self, name: str, blocking: bool = True) -> AbstractContextManager[None]:
        """Held against every other thread and process, and freed if its holder dies."""

    @abstractmethod
    def head(self) -> int:
        """The newest position that followers care about. Every request asks, so this must be quick."""

    def saw(self, head: int) -> None:  # noqa: B027
        """This process knows the head to be here or later."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove what is left of deleted rows from the files."""

    @abstractmethod
    def close(self) -> None: ...


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.name, self._path = str(path), path
        url = sql.URL.create("sqlite", database=str(path))
        self._engine = sql.create_engine(url, connect_args={"timeout": PATIENCE}, max_overflow=-1)
        sql.event.listen(self._engine, "connect", _configure)
        self._polling = Lock()
        with self._plain_errors():
            self._poller = self._engine.raw_connection()
        self._cursor = self._poller.cursor()

    @contextmanager
    def _begin(self, writes: bool, frozen: bool) -> Iterator[sql.Connection]:
        with self._plain_errors(), self._engine.begin() as connection:
            if writes or frozen:  # the driver would begin only at the first change
                connection.connection.cursor().execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield connection

    @contextmanager
    def lock(self, name: str, blocking: bool = True) -> Iterator[None]:
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self._path.with_name(f"{name}.lock"), blocking=blocking))
            except Timeout:
                raise Busy(f"{self._path.parent} is busy with its {name}") from None
            yield

    def head(self) -> int:
        with self._polling:
            try:
                self._cursor.execute("SELECT head FROM state")  # straight to the driver, for speed
                return self._cursor.fetchall()[0][0]
            except sqlite3.DatabaseError as error:
                raise ShopError(f"{self.name}: {error}") from None

    def scrub(self) -> None:
        with self._plain_errors(), self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")  # even secure_delete leaves copies of rows that once moved
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise ShopError(f"{self.name} is being read, so old copies of its rows remain. Try again")

    def copy_to(self, path: Path) -> None:
        """As it stands at one moment, with no trace of deleted rows."""
        with self._plain_errors(), self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def close(self) -> None:
        self._poller.close()
        self._engine.dispose()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.DatabaseError, sqlite3.DatabaseError) as error:
            cause = getattr(error, "orig", error)
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            raise ShopError(f"{self.name}: {cause}{_ADVICE.get(code, '')}") from None


_ADVICE = {
    sqlite3.SQLITE_IOERR: ". Is the disk full?",
    **dict.fromkeys([sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB], ". It is damaged. Restore a backup"),
}


_PRAGMAS = {
    "journal_mode": "WAL",
    "synchronous": "FULL",
    "secure_delete": "ON",
    "cache_size": -8192,  # kilobytes
    "wal_autocheckpoint": 4000,  # pages: an index page that changes many times is then copied once
    "journal_size_limit": 2**25,
}


def _configure(connection: Any, _: object) -> None:
    for name, value in _PRAGMAS.items():
        connection.execute(f"PRAGMA {name} = {value}")
