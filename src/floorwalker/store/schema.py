"""The SQL tables, which are the same in SQLite and PostgreSQL."""

import sqlalchemy as sql

from floorwalker.data.errors import ShopError
from floorwalker.store.database import Database

FORMAT = 2
MOVED = 0  # in place of the format, once the shop is in another database

TABLES = sql.MetaData()
_Number = sql.BigInteger().with_variant(sql.Integer, "sqlite")  # only INTEGER is SQLite's own row number


class _Bytes(sql.LargeBinary):
    def bind_processor(self, dialect: sql.Dialect) -> None:
        """Both drivers take bytes as they are, and wrapping each value cost a fifth of a large write."""


# One row. Every writer begins by updating it, so positions are committed in order, which a sequence's are not.
state = sql.Table(
    "state",
    TABLES,
    sql.Column("format", sql.Integer, nullable=False),
    sql.Column("last", _Number, nullable=False),  # the last position given out
    sql.Column("head", _Number, nullable=False),  # the last that followers care about
    sql.Column("edition", _Number, nullable=False),  # of the manifest
)
changes = sql.Table(
    "changes",
    TABLES,
    sql.Column("position", _Number, primary_key=True, autoincrement=False),
    sql.Column("kind", sql.Text, nullable=False),
    sql.Column("time", _Number),
    sql.Column("identity", _Bytes),  # of an event, or of what another entry is about
    # The digests of `erasures`, so that no index or statistic keeps an id.
    sql.Column("owner", sql.Text),
    sql.Column("browser", sql.Text),
    sql.Column("body", _Bytes, nullable=False),
    sql.Index("changes_by_kind", "kind", "position"),
)
# These leave out the rows that lack their first column. `store.postgres` says so in its dialect, which is slow to load.
PARTIAL_INDEXES = [
    sql.Index(f"changes_by_{names[0]}", *changes.c[names], sqlite_where=changes.c[names[0]].is_not(None))
    for names in (("identity",), ("owner", "kind", "position"), ("browser",))
]

erased = sql.Table(
    "erased",
    TABLES,
    sql.Column("digest", sql.Text, primary_key=True),
    sql.Column("time", sql.DateTime, nullable=False),
)
documents = sql.Table("documents", TABLES, sql.Column("name", sql.Text, primary_key=True), sql.Column("body", _Bytes))


def exists(database: Database) -> bool:
    with database.transaction() as connection:
        return sql.inspect(connection).has_table(state.name)


def create(database: Database) -> None:
    with database.transaction(writes=True) as connection:
        TABLES.create_all(connection)
        if not connection.execute(state.select()).first():  # another process may have been quicker
            connection.execute(state.insert().values(format=FORMAT, last=0, head=0, edition=0))


def copy(source: sql.Connection, target: sql.Connection) -> None:
    """Make the tables in an empty database, and fill them."""
    for table in TABLES.sorted_tables:
        target.execute(sql.schema.CreateTable(table))
        names = table.columns.keys()
        for rows in source.execute(table.select().execution_options(yield_per=10_000)).partitions():
            target.execute(table.insert(), [dict(zip(names, row, strict=True)) for row in rows])
        for index in table.indexes:  # last, since sorting once is quicker than inserting at random
            index.create(target)


def check_format(version: int, name: str) -> None:
    if version == MOVED:
        raise ShopError(f"The shop has moved from {name} to a shared database. Start this program again")
    if version != FORMAT:
        raise ShopError(f"{name} was written by a newer Floorwalker. Upgrade to open it")
