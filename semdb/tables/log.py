"""The log of backfilled cells, kept in the database, and how its cells are found again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, named, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.values import text_sql

# Predictions that CREATE TABLE AS copied, and cells loaded from placeholders such as "N/A",
# are traced like backfilled ones. Their runs count down from -1 and stay out of the history.
State = Literal["written", "confirmed", "undone", "partly undone", "copied", "placeholders"]
PREDICTED = ("written", "partly undone", "copied")

RUNS = """run INTEGER, table_name VARCHAR, columns VARCHAR[], state VARCHAR,
    key_columns VARCHAR[], key_is_stable BOOLEAN, content_columns VARCHAR[],
    written_at TIMESTAMP, filled BIGINT"""
CELLS = """run INTEGER, column_name VARCHAR, row_name VARCHAR, content UBIGINT, twins BIGINT,
    value VARCHAR, confidence DOUBLE, evidence VARCHAR"""


@dataclass(frozen=True)
class Run:
    number: int
    table: str
    columns: list[str]
    state: State
    key: list[str]
    key_is_stable: bool
    """False for undeclared whole numbers, which sorting and exporting may deal out anew."""
    content: list[str]

    def covers(self, column: Column) -> bool:
        return column.name.lower() in map(str.lower, self.columns)

    def names(self, table: Table, rows: str = "") -> str | None:
        """The rows' names as this run gives them, unless its key columns are gone."""
        if all(map(table.find, self.key)):
            return named(table, self.key, self.content, rows)
        return None


def runs(connection: Connection, table: Table | None = None) -> list[Run]:
    def read() -> list[Run]:
        if not connection.has_own("runs"):
            return []
        query = f"SELECT * EXCLUDE (written_at, filled) FROM {connection.own('runs')} ORDER BY run"
        return [Run(*row) for row in connection.rows(query)]

    every = connection.remember("runs", read)
    return [run for run in every if table is None or run.table.lower() == table.name.lower()]


def add_run(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    state: State,
    cells: str,
    rows: str = "",
) -> Run:
    """Log `cells`, a query of row, column_name, value, confidence and evidence.

    `rows` is the table as it is about to be, if not as it is.
    """
    connection.create_own("runs", RUNS)
    connection.create_own("cells", CELLS)
    taken = [0, *(run.number for run in runs(connection))]
    number = max(taken) + 1 if state == "written" else min(taken) - 1
    stable = table.key_declared or all(table.column(k).type == "VARCHAR" for k in table.key)
    content = [column.name for column in table.columns]
    run = Run(number, table.name, list(columns), state, list(table.key), stable, content)
    count = connection.value(f"""
        INSERT INTO {connection.own("cells")}
        SELECT {number}, column_name, name, content, twins, value, confidence, evidence
        FROM ({cells}) c JOIN {run.names(table, rows)} n ON n.{ROW} = c.row""")
    connection.execute(
        f"INSERT INTO {connection.own('runs')} VALUES (?, ?, ?, ?, ?, ?, ?, localtimestamp, ?)",
        [number, run.table, run.columns, state, run.key, stable, content, count],
    )
    connection.changed()
    return run


def found(connection: Connection, table: Table, run: Run, column: Column) -> str:
    """A subquery of the run's cells in one column that still hold what it wrote.

    Each has its `row` and `row_name`, its `value`, `confidence` and `evidence`, its number in
    the log as `cell`, and whether it is `certain` to be the same row.
    """
    names = run.names(table) or f"(FROM {named(table, [], [column.name])} LIMIT 0)"
    if not run.key:
        # With a twin more or less, nobody can say which of the identical rows was filled.
        certain = "n.twins = c.twins"
    elif run.key_is_stable:
        certain = "count(*) OVER (PARTITION BY c.rowid) = 1"
    else:
        certain = """count(*) OVER (PARTITION BY c.rowid) = 1 AND (n.content = c.content
            OR count(*) FILTER (n.content = c.content) OVER () > count(*) OVER () / 2)"""
    return f"""(
        SELECT n.{ROW} AS row, c.row_name, c.value, c.confidence, c.evidence, c.rowid AS cell,
            {certain} AS certain
        FROM {connection.own("cells")} c
        JOIN {names} n ON n.name = c.row_name
        JOIN {numbered(table)} t ON t.{ROW} = n.{ROW}
        WHERE c.run = {run.number} AND lower(c.column_name) = lower({literal(column.name)})
            AND {text_sql(column, f"t.{quote(column.name)}")} IS NOT DISTINCT FROM c.value)"""


def follow(connection: Connection, table: Table, rows: str = "") -> None:
    """Drops the logged cells that are gone, and renames the others' rows as they are about to be."""
    log = connection.own("cells")
    for run in runs(connection, table):
        if run.state not in (*PREDICTED, "placeholders"):
            continue
        there = [
            f"SELECT cell, row, certain FROM {found(connection, table, run, column)}"
            for column in filter(None, map(table.find, run.columns))
        ]
        if there and run.names(table):
            cells = connection.lend(connection.arrow(" UNION ALL ".join(there)))
            connection.execute(
                f"DELETE FROM {log} WHERE run = {run.number} AND rowid NOT IN (SELECT cell FROM {cells})"
            )
            # A doubt about which row it is must not be renamed away.
            connection.execute(f"""
                UPDATE {log} c SET row_name = n.name, content = n.content, twins = n.twins
                FROM {cells} b JOIN {run.names(table, rows)} n ON n.{ROW} = b.row
                WHERE c.rowid = b.cell AND b.certain""")


def set_state(connection: Connection, run: Run, state: State) -> None:
    query = f"UPDATE {connection.own('runs')} SET state = ? WHERE run = ?"
    connection.execute(query, [state, run.number])
    connection.changed()
