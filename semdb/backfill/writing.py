"""Changing cells, with the log kept true in the same transaction."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semdb.backfill.proposals import Proposal
from semdb.backfill.report import Outcome, Report
from semdb.errors import Error
from semdb.result import Result
from semdb.tables import log
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, named, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.values import text_sql

if TYPE_CHECKING:
    import pyarrow as pa


class Change:
    """New values for some cells: for each column, a table of row and value."""

    def __init__(self, connection: Connection, table: Table, cells: dict[Column, pa.Table]) -> None:
        self._connection, self._table = connection, table
        self._lent = {column: connection.lend(values) for column, values in cells.items()}
        replaced = ", ".join(
            f"CASE WHEN {name}.row IS NULL THEN t.{quote(column.name)} "
            f"ELSE CAST({name}.value AS {column.type}) END AS {quote(column.name)}"
            for column, name in self._lent.items()
        )
        joins = "".join(
            f" LEFT JOIN {name} ON {name}.row = t.{ROW}" for name in self._lent.values()
        )
        # An update may renumber rows, so all that needs their numbers reads this beforehand.
        self.rows = f"(SELECT t.* REPLACE ({replaced}) FROM {numbered(table)} t{joins})"

    def apply(self) -> None:
        table, connection, same_row = self._table, self._connection, ROW
        if table.find("rowid"):
            # The user's column hides DuckDB's row number from UPDATE, so it must serve instead.
            same_row = "rowid"
            if connection.value(f"SELECT count(DISTINCT rowid) < count(*) FROM {table.sql}"):
                raise Error(
                    f"{table.name} has a column called rowid that does not tell its rows apart. "
                    "Rename that column, since it hides the row numbers that DuckDB keeps."
                )
        names = [quote(column.name) for column in self._lent]
        touched = " UNION ".join(f"SELECT row FROM {name}" for name in self._lent.values())
        connection.execute(f"""
            UPDATE {table.sql} t SET {", ".join(f"{name} = n.{name}" for name in names)}
            FROM {self.rows} n WHERE t.rowid = n.{same_row} AND n.{ROW} IN ({touched})""")


def write(connection: Connection, table: Table, proposals: list[Proposal]) -> int | None:
    """Fills the proposed cells, and gives the run's number if there were any."""
    cells = {proposal.column: proposal.cells for proposal in proposals if proposal.cells}
    if not cells:
        return None
    change = Change(connection, table, cells)
    log.follow(connection, table, change.rows)
    names = [column.name for column in cells]
    run = log.add_run(
        connection, table, names, "written", _listed(connection, proposals), change.rows
    )
    change.apply()
    return run.number


def report(
    connection: Connection, table: Table, proposals: list[Proposal], dry_run: bool
) -> Report:
    """Each row goes by its key, or without one by its place in the table, counted from 1."""
    rows = f"(SELECT {ROW}, (row_number() OVER (ORDER BY {ROW}))::VARCHAR AS name FROM {numbered(table)})"
    rows = named(table, table.key, table.key) if table.key else rows
    cells = connection.arrow(f"""
        SELECT name AS row_name, column_name, value, confidence, evidence
        FROM ({_listed(connection, proposals)}) c JOIN {rows} n ON n.{ROW} = c.row
        ORDER BY c.row, column_name""")
    outcomes = [Outcome(p.column.name, p.filled, p.left) for p in proposals]
    marked = Result(cells, _marks={2: cells["confidence"]})
    return Report(table.name, None, outcomes, marked, dry_run)


def _listed(connection: Connection, proposals: list[Proposal]) -> str:
    none = "SELECT 0 AS row, '' AS column_name, '' AS value, 0::DOUBLE AS confidence, '' AS evidence WHERE false"
    return " UNION ALL ".join(
        [
            none,
            *(
                f"""SELECT row, {literal(p.column.name)}, {text_sql(p.column, f"CAST(value AS {p.column.type})")},
                    confidence, evidence FROM {connection.lend(p.cells)}"""
                for p in proposals
                if p.cells
            ),
        ]
    )
