"""PostgreSQL, through which several machines share one shop."""

import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import sqlalchemy as sql

from floorwalker.data.changes import digest
from floorwalker.data.errors import InputError, ShopError
from floorwalker.store.database import PATIENCE, Busy, Database
from floorwalker.store.schema import PARTIAL_INDEXES, changes, state

POLL_EVERY = 0.1  # seconds
# Either side gives up on a silent one within about ten seconds, which frees its locks.
_CLIENT = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "keepalives_interval": 2}
_SERVER = {
    "tcp_keepalives_idle": "5",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "3",
    "idle_in_transaction_session_timeout": f"{PATIENCE}s",
    "lock_timeout": f"{PATIENCE}s",
    "synchronous_commit": "on",
}

for _index in PARTIAL_INDEXES:
    _index.dialect_kwargs["postgresql_where"] = _index.dialect_kwargs["sqlite_where"]


class Postgres(Database):
    def __init__(self, address: str) -> None:
        super().__init__()
        url = _parsed(address)
        self.name = str(sql.URL.create("postgresql", url.username, None, url.host, url.port, url.database))
        options = {name: value for name, value in _CLIENT.items() if name not in url.query}
        self._engine = sql.create_engine(url.set(drivername="postgresql+psycopg"), connect_args=options)
        sql.event.listen(self._engine, "connect", _configure)
        self.on_edition: Callable[[], None] = lambda: None  # called by the poller when the manifest has changed
        self._head, self._edition = 0, -1
        self._outage: str | None = None
        self._noting, self._starting = threading.Lock(), threading.Lock()
        self._is_polled, self._closed = False, threading.Event()
        self._thread = threading.local()

    @contextmanager
    def _begin(self, writes: bool, frozen: bool) -> Iterator[sql.Connection]:
        if outage := self._outage:  # so that requests do not each wait to find out
            raise ShopError(outage)
        level = "READ COMMITTED" if writes else "REPEATABLE READ" if frozen else "AUTOCOMMIT"
        with self._plain_errors(), self._session() as session, session.execution_options(isolation_level=level).begin():
            yield session

    @contextmanager
    def lock(self, name: str, blocking: bool = True) -> Iterator[None]:
        """A lock ends with its session. So that its holder can then do no harm, it works through that session alone."""
        key = sql.literal(int(digest(f"floorwalker {name}")[:15], 16), sql.BigInteger)
        with ExitStack() as held:
            if not hasattr(self._thread, "session"):
                with self._plain_errors():
                    self._thread.session = held.enter_context(self._engine.connect())
                held.callback(delattr, self._thread, "session")
            while not self._ask(sql.func.pg_try_advisory_lock(key)):
                if not blocking:
                    raise Busy(f"{self.name} is busy with its {name}")
                time.sleep(POLL_EVERY)
            try:
                yield
            finally:
                try:
                    self._ask(sql.func.pg_advisory_unlock(key))
                except ShopError:
                    self._thread.session.invalidate()  # it must not go back to the pool with the lock

    def head(self) -> int:
        """As the poller last saw it, so that a request pays no round trip, and goes on while the database is down."""
        if not self._is_polled:
            with self._starting:
                if not self._is_polled:
                    self._poll()
                    threading.Thread(target=_keep_polling, args=[weakref.ref(self), self._closed], daemon=True).start()
                    self._is_polled = True
        return self._head

    def saw(self, head: int) -> None:
        with self._noting:
            self._head = max(self._head, head)

    def scrub(self) -> None:
        with self.transaction() as connection:
            connection.exec_driver_sql(f"VACUUM {changes.name}")  # FULL would stop every replica's reading

    def close(self) -> None:
        self._closed.set()
        self._engine.dispose()

    def _poll(self) -> None:
        with self._plain_errors(), self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            head, edition = connection.execute(sql.select(state.c.head, state.c.edition)).one()
        self._outage = None
        self.saw(head)
        if edition != self._edition:
            self._edition = edition
            self.on_edition()

    def _ask(self, question: sql.Function) -> bool:
        with self.transaction() as connection:
            return connection.execute(sql.select(question)).scalar_one()

    @contextmanager
    def _session(self) -> Iterator[sql.Connection]:
        session = getattr(self._thread, "session", None)
        if session is not None and session.invalidated:
            raise ShopError(f"{self.name}: the connection was lost, and a lock with it. Try again")
        if session is not None and not session.in_transaction():
            yield session
        else:
            with self._engine.connect() as connection:
                yield connection

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.DBAPIError, sql.exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]  # later lines may quote a row
            raise ShopError(f"{self.name}: {cause}") from None


def _keep_polling(reference: weakref.ref[Postgres], closed: threading.Event) -> None:
    """Until the database is closed or forgotten."""
    while not closed.wait(POLL_EVERY) and (database := reference()):
        try:
            database._poll()
        except ShopError as error:
            database._outage = str(error)
        del database


def _parsed(address: str) -> sql.URL:
    """An address that cannot be read is never quoted, since its password could not be found and left out."""
    with suppress(sql.exc.ArgumentError, ValueError):
        url = sql.make_url(address)
        if url.get_backend_name() in ("postgresql", "postgres") and "@" not in f"{url.host}{url.database}":
            return url
    raise InputError("The database must be given as postgresql://user:password@host/name, with %40 for a password's @")


def _configure(connection: Any, _: object) -> None:
    connection.execute("; ".join(f"SET {name} = '{value}'" for name, value in _SERVER.items()))
    connection.commit()
