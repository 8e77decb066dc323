"""One DuckDB connection, with transactions and a memory of what holds until the data changes."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb

from semdb.errors import Error
from semdb.tables.interrupts import fetching, interruptible
from semdb.tables.quoting import quote
from semdb.tables.settings import CURRENT, Settings

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

T = TypeVar("T")
Params = Sequence[Any] | Mapping[str, Any] | None

OWN_SCHEMA = "semdb"
_names = itertools.count()


class Connection:
    """All work happens inside `reading()` or `writing()`, one thread at a time.

    Any failed statement aborts a DuckDB transaction, so callers check first and never retry.
    """

    def __init__(self, duck: duckdb.DuckDBPyConnection) -> None:
        self.duck = duck
        self.refusal: str | None = None
        """Why the database may not be changed, if it may not."""
        self._lock = threading.RLock()
        self._remembered: dict[Hashable, Any] = {}
        self._lent: list[str] | None = None
        self._next_transaction = -1
        self._is_closed = False
        self._settings = Settings(duck)

    def execute(self, sql: str, params: Params = None) -> None:
        self.rows(sql, params)

    def rows(self, sql: str, params: Params = None) -> list[tuple[Any, ...]]:
        with self._settings.set_aside(), fetching(self.duck):
            return self.duck.execute(sql, params).fetchall()

    def arrays(self, sql: str) -> list[np.ndarray]:
        with self._settings.set_aside(), fetching(self.duck):
            return list(self.duck.execute(sql).fetchnumpy().values())

    def value(self, sql: str, params: Params = None) -> Any:
        return self.rows(sql, params)[0][0]

    def arrow(self, sql: str, params: Params = None) -> pa.Table:
        with self._settings.set_aside():
            return self.duck.sql(sql, params=params).to_arrow_table()

    def lend(self, table: pa.Table) -> str:
        """A name by which SQL can read an Arrow table until the current work ends."""
        assert self._lent is not None
        name = f"semdb_lent_{next(_names)}"
        self.duck.register(name, table)
        self._lent.append(name)
        return name

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, kept until anyone may have changed the database."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    @property
    def remembers_much(self) -> bool:
        return "schema" in self._remembered

    def changed(self) -> None:
        self._remembered.clear()

    @property
    def catalog(self) -> str:
        return self.remember("catalog", lambda: self.value("SELECT current_database()"))

    def own(self, name: str) -> str:
        """One of semdb's own tables. The catalog is named because a file may be `semdb.duckdb`."""
        return quote(self.catalog, OWN_SCHEMA, name)

    def has_own(self, name: str) -> bool:
        query = "SELECT table_name FROM duckdb_tables() WHERE database_name = ? AND schema_name = ?"
        own = self.remember("own tables", lambda: self.rows(query, [self.catalog, OWN_SCHEMA]))
        return (name,) in own

    def create_own(self, name: str, columns: str) -> None:
        if not self.has_own(name):
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {quote(self.catalog, OWN_SCHEMA)}")
            self.execute(f"CREATE TABLE {self.own(name)} ({columns})")
            del self._remembered["own tables"]

    @contextmanager
    def direct(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """The connection itself, outside any transaction of ours."""
        with self._lock:
            if self._is_closed:
                raise Error("The database is closed. Open it again with semdb.connect.")
            try:
                with interruptible():
                    yield self.duck
            except duckdb.Error as error:
                is_refused = self.refusal and "read-only mode" in str(error)
                raise Error(self.refusal if is_refused else str(error)) from error
            except UnicodeEncodeError as error:
                near = error.object[max(error.start - 30, 0) : error.end]
                raise Error(f"{near!r} ends in a broken character. Correct it there.") from None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One consistent view of the data: a transaction, or the one the user has open."""
        with self.direct():
            if self._lent is not None:
                yield
                return
            # A transaction's number stands still while it is open.
            ours = self._transaction() != self._transaction()
            try:
                # Begun in here, so that no Ctrl-C leaves it open to be taken for the user's.
                self._lent = []
                self._begin(ours)
                try:
                    yield
                finally:
                    # An aborted transaction takes them along when it is rolled back.
                    with suppress(duckdb.TransactionException):
                        for name in self._lent:
                            self.duck.unregister(name)
                if ours:
                    self.duck.commit()
            except BaseException:
                self.changed()
                if ours and self.in_transaction():
                    self.duck.rollback()
                raise
            finally:
                settings, self._settings, self._lent = self._settings, Settings(self.duck), None
                settings.restore()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Like `reading`, for work that changes the database wholly or not at all."""
        if self.refusal:
            raise Error(self.refusal)
        with self.reading():
            yield
            self.changed()

    def close(self) -> None:
        with self._lock:
            if not self._is_closed:
                with self.direct() as duck:
                    duck.close()
            self._is_closed = True

    def checkpoint(self) -> None:
        """Empties the write-ahead log, unless a transaction is in the way."""
        with self.direct(), suppress(duckdb.TransactionException):
            if not self.in_transaction():
                self.execute("CHECKPOINT")

    def in_transaction(self) -> bool:
        try:
            return self._transaction() == self._transaction()
        except duckdb.TransactionException:  # open, and aborted
            return True

    def _begin(self, ours: bool) -> None:
        if ours:
            self.execute("BEGIN READ ONLY" if self.refusal else "BEGIN")
        # DuckDB numbers transactions and commits from one counter, so an unexpected number means
        # that someone else was at work.
        current = self._transaction()
        if not ours or current != self._next_transaction:
            self.changed()
        settings = self.remember("settings", lambda: self.rows(f"SELECT {CURRENT}")[0])
        self._settings = Settings(self.duck, settings)
        self._next_transaction = current + 3 if ours else -1

    def _transaction(self) -> int:
        with fetching(self.duck):
            return self.duck.execute("SELECT txid_current()").fetchall()[0][0]
