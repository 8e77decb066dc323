"""New values for some cells of a table: how it would look with them, and the update itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semdb.backfill.constraints import Constraints
from semdb.errors import Error
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Table

if TYPE_CHECKING:
    import pyarrow as pa

Cells = dict[Column, "pa.Table"]
"""For each column, a table of `row` and `value`."""


def changed_rows(connection: Connection, table: Table, cells: Cells) -> str:
    """Like `numbered`, with the new values in place."""
    lent = {column: connection.lend(values) for column, values in cells.items()}
    replaced = ", ".join(
        f"CASE WHEN {name}.row IS NULL THEN t.{quote(column.name)} "
        f"ELSE CAST({name}.value AS {column.type}) END AS {quote(column.name)}"
        for column, name in lent.items()
    )
    joins = "".join(f" LEFT JOIN {name} ON {name}.row = t.{ROW}" for name in lent.values())
    return f"(SELECT t.* REPLACE ({replaced}) FROM {numbered(table)} t{joins})"


class Change:
    def __init__(self, connection: Connection, table: Table, cells: Cells) -> None:
        self._connection, self._table, self._cells = connection, table, cells
        self._same_row = _same_row(connection, table)
        # An update may renumber rows, so all that needs their numbers reads this beforehand.
        self.rows = changed_rows(connection, table, cells)

    def apply(self) -> None:
        # The columns that move their rows come last, and apart, so that they move no others.
        moves = Constraints(self._connection, self._table).moves_rows
        for moving in (False, True):
            if cells := {c: values for c, values in self._cells.items() if moves(c) == moving}:
                self._update(cells)

    def _update(self, cells: Cells) -> None:
        connection, table = self._connection, self._table
        names = [quote(column.name) for column in cells]
        touched = " UNION ".join(f"SELECT row FROM {connection.lend(v)}" for v in cells.values())
        connection.execute(f"""
            UPDATE {table.sql} t SET {", ".join(f"{name} = n.{name}" for name in names)}
            FROM {changed_rows(connection, table, cells)} n
            WHERE {self._same_row} AND n.{ROW} IN ({touched})""")


def _same_row(connection: Connection, table: Table) -> str:
    if not table.find("rowid"):
        return f"t.rowid = n.{ROW}"
    # The user's column hides DuckDB's row number from UPDATE, so a key must serve instead.
    repeats = f"SELECT count(DISTINCT rowid) < count(*) FROM {table.sql}"
    if not table.key and connection.value(repeats):
        raise Error(
            f"{table.name} has no key, and a column called rowid that does not tell its rows "
            "apart. Rename that column, since it hides the row numbers that DuckDB keeps."
        )
    return " AND ".join(f"t.{name} = n.{name}" for name in map(quote, table.key or ["rowid"]))
