"""The database as a load sees it: which tables exist, and what went into them."""

import hashlib
import io
from contextlib import suppress
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from semdb.errors import Error, unknown
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote, quote_all
from semdb.tables.sources.arrays import integers
from semdb.tables.sources.incoming import Incoming
from semdb.tables.sources.loading import Action, Loaded

_OWN = {
    "loads": "table_name VARCHAR, digest VARCHAR",
    "declared": "table_name VARCHAR, columns VARCHAR[], parent VARCHAR, parent_columns VARCHAR[]",
}
_HERE = "database_name = current_database() AND schema_name = current_schema()"
_LARGE_BYTES = 1 << 26
_VIEW = "semdb_incoming"


class Target:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.home = connection.rows("SELECT current_database(), current_schema()")[0]
        tables = connection.rows(f"SELECT table_name FROM duckdb_tables() WHERE {_HERE}")
        self.names = {name.lower(): name for (name,) in tables}
        self.digests: dict[str, list[str]] = {}
        if connection.has_own("loads"):
            query = f"SELECT table_name, list(digest) FROM {connection.own('loads')} GROUP BY 1"
            self.digests = dict(connection.rows(query))
        # Written together at the end, as a statement for each would double the time of a folder.
        self.superseded: list[str] = []
        self.facts: dict[str, list[str]] = {own: [] for own in _OWN}

    def columns(self, name: str) -> dict[str, str]:
        if name.lower() not in self.names:
            return {}
        return {row[0]: row[1] for row in self.connection.rows(f"DESCRIBE {self._sql(name)}")}

    def put(self, table: Incoming, if_exists: str) -> Loaded:
        if not table.rows.num_columns:
            raise Error(f"{table.name!r} has no columns, so there is nothing to load.")
        exists = table.name.lower() in self.names
        name = self.names.setdefault(table.name.lower(), table.name)
        digest = _digest(table)
        if table.rows.nbytes > _LARGE_BYTES:  # what parsing used, before DuckDB makes its copy
            pa.default_memory_pool().release_unused()
        self.connection.duck.register(_VIEW, table.rows)
        try:
            action: Action
            if exists and self._holds(name, table, digest, if_exists):
                return Loaded(name, len(table.rows), "unchanged")
            if exists and if_exists == "error":
                raise Error(
                    f"There is already a table {name!r}, with other content. Pass another name, "
                    "or if_exists='replace' or 'append' (--if-exists replace)."
                )
            if exists and if_exists == "append":
                action = "appended"
                self._append(name, table)
            else:
                action = "replaced" if exists else "created"
                self._create(name, table, replace=exists)
        finally:
            self._release()
        self.digests.setdefault(name.lower(), []).append(digest)
        self.facts["loads"].append(_values(name.lower(), digest))
        placeholders, predictions = (
            self._with_rowids(name, table, cells)
            for cells in (table.placeholders, table.predictions)
        )
        return Loaded(name, len(table.rows), action, placeholders, table.notes, predictions)

    def finish(self) -> None:
        connection = self.connection
        for own, columns in _OWN.items():
            if self.superseded and connection.has_own(own):
                stale = f"lower(table_name) IN {_values(*self.superseded)}"
                connection.execute(f"DELETE FROM {connection.own(own)} WHERE {stale}")
            if rows := self.facts[own]:
                connection.create_own(own, columns)
                connection.execute(f"INSERT INTO {connection.own(own)} VALUES {', '.join(rows)}")
        connection.changed()

    def _sql(self, name: str) -> str:
        return quote(*self.home, name)

    def _release(self) -> None:
        with suppress(duckdb.TransactionException):  # aborted: the rollback drops the view
            self.connection.duck.unregister(_VIEW)

    def _create(self, name: str, table: Incoming, *, replace: bool) -> None:
        casts = ", ".join(f"{quote(c)}::{kind} AS {quote(c)}" for c, kind in table.types.items())
        select = f"SELECT * REPLACE ({casts})" if casts else "SELECT *"
        verb = "CREATE OR REPLACE" if replace else "CREATE"
        self.connection.execute(f"{verb} TABLE {self._sql(name)} AS {select} FROM {_VIEW}")
        self.digests[name.lower()] = []
        self.superseded.append(name.lower())
        for key in table.keys:
            self.facts["declared"].append(
                _values(name, key.columns, key.parent, key.parent_columns)
            )

    def _holds(self, name: str, table: Incoming, digest: str, if_exists: str) -> bool:
        """Whether this content was loaded before, and the table not emptied or remade since."""
        digests = self.digests.get(name.lower(), [])
        kinds = {column.lower(): kind for column, kind in self.columns(name).items()}
        names = table.rows.column_names
        if digest not in digests or any(column.lower() not in kinds for column in names):
            return False
        held, value = self._sql(name), self.connection.value
        same = {c: f"t.{quote(c)} = TRY_CAST(i.{quote(c)} AS {kinds[c.lower()]})" for c in names}
        if if_exists == "replace":  # then nothing but its gaps may have changed
            kept = " AND ".join(f"(i.{quote(c)} IS NULL OR {same[c]})" for c in names)
            found = value(f"SELECT count(*) FROM {held} t POSITIONAL JOIN {_VIEW} i WHERE {kept}")
            count = value(f"SELECT count(*) FROM {held}")
            return digests == [digest] and found == count == len(table.rows)
        # Backfilling only fills gaps, so the columns without any still identify the rows.
        complete = " AND ".join(same[c] for c in names if not table.rows[c].null_count) or "true"
        found = value(f"SELECT count(*) FROM {_VIEW} i SEMI JOIN {held} t ON {complete}")
        return found > 0 or not len(table.rows)

    def _with_rowids(self, name: str, table: Incoming, cells: pa.Table | None) -> pa.Table | None:
        if not cells:
            return None
        # Renamed, no column of the user's can hide DuckDB's own rowid.
        renamed = ", ".join(f"c{at}" for at in range(len(self.columns(name))))
        last = self.connection.value(f"SELECT max(rowid) FROM {self._sql(name)} t({renamed})")
        positions = np.from_dlpack(cells["rowid"].combine_chunks())
        rowids = integers(positions + (last + 1 - len(table.rows)))
        return cells.set_column(0, "rowid", rowids)

    def _append(self, name: str, table: Incoming) -> None:
        columns = self.columns(name)
        kinds = {column.lower(): kind for column, kind in columns.items()}
        for column, came, *_ in self.connection.rows(f"DESCRIBE {_VIEW}"):
            if column.lower() not in kinds:
                raise unknown(f"column of {name} to append to called", column, columns)
            if (kind := kinds[column.lower()]) == came:
                continue
            cell = quote(column)
            altered = f"TRY_CAST(TRY_CAST({cell} AS {kind}) AS {came}) IS DISTINCT FROM {cell}"
            if found := self.connection.rows(
                f"SELECT {cell}::VARCHAR FROM {_VIEW} WHERE {altered} LIMIT 1"
            ):
                raise Error(
                    f"{found[0][0]!r} cannot be appended to {name}.{column} unaltered, as that "
                    f"column is {kind}. Correct the value, or change the type first: "
                    f"ALTER TABLE {quote(name)} ALTER {cell} TYPE {came}."
                )
        listed = quote_all(table.rows.column_names)
        self.connection.execute(f"INSERT INTO {self._sql(name)} ({listed}) FROM {_VIEW}")


def _values(*items: str | tuple[str, ...] | None) -> str:
    def sql(item: str | tuple[str, ...] | None) -> str:
        if isinstance(item, tuple):
            return f"[{', '.join(map(literal, item))}]"
        return "NULL" if item is None else literal(item)

    return f"({', '.join(map(sql, items))})"


class _Hashing(io.RawIOBase):
    def __init__(self) -> None:
        self.hash = hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.hash.update(data)
        return len(data)


def _digest(table: Incoming) -> str:
    sink = _Hashing()
    for part in (table.rows, table.placeholders):
        if part is not None:
            with pa.ipc.new_stream(sink, part.schema) as stream:
                stream.write_table(part)
    return sink.hash.hexdigest()
