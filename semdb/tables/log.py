"""The log of backfilled cells, kept in the database."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, described, generated, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.values import text_sql

if TYPE_CHECKING:
    import pyarrow as pa

# Predictions that CREATE TABLE AS or a load copied, and gaps loaded from placeholders ("N/A"),
# are traced like backfilled ones. Their runs count down from -1 and stay out of the history.
State = Literal["written", "confirmed", "undone", "partly undone", "copied", "placeholders"]
PREDICTED = ("written", "partly undone", "copied")
CORRECTED = "corrected in review"
"""The evidence of a cell that a person gave. It is logged for undo, and is no prediction."""

# A stored format, which docs/backfill.md describes.
RUNS = """run INTEGER, table_name VARCHAR, columns VARCHAR[], state VARCHAR,
    key_columns VARCHAR[], content_columns VARCHAR[], added_columns VARCHAR[],
    written_at TIMESTAMP, filled BIGINT"""
CELLS = """run INTEGER, cell BIGINT, column_name VARCHAR, row_name VARCHAR,
    value VARCHAR, confidence DOUBLE, evidence VARCHAR,
    standing VARCHAR, content UBIGINT[], twins BIGINT, place BIGINT"""


@dataclass(frozen=True)
class Run:
    number: int
    table: str
    columns: list[str]
    state: State
    key: list[str]
    content: list[str | None]
    """The table's columns at the time, with None for a generated one."""
    added: list[str]
    """The columns that the run itself made."""

    def name_of(self, table: Table, column: Column) -> str | None:
        """What the run calls a column, if it wrote to it."""
        return next((name for name in self.columns if self._now(table, name) == column), None)

    def is_renamed(self, table: Table, name: str) -> bool:
        return self._now(table, name) != table.find(name)

    def key_in(self, table: Table) -> list[Column]:
        """Empty if any part of the key is gone."""
        key = [column for name in self.key if (column := self._now(table, name))]
        return key if len(key) == len(self.key) else []

    def content_in(self, table: Table) -> list[Column | None]:
        """None stands for a column that is generated, part of the key, or gone."""
        return [self._now(table, n) if n and n not in self.key else None for n in self.content]

    def describe(self, table: Table, rows: str, only: str) -> str:
        return described(self.key_in(table), self.content_in(table), rows, only)

    def _now(self, table: Table, name: str) -> Column | None:
        """The column of that name or, as after renaming it, a new one in its place."""
        if column := table.find(name):
            return column
        known = {name.lower() for name in self.content if name}
        pairs = zip(self.content, table.columns, strict=False)
        return next((c for was, c in pairs if was == name and c.name.lower() not in known), None)


def runs(connection: Connection, table: Table | None = None) -> list[Run]:
    def read() -> list[Run]:
        if not connection.has_own("runs"):
            return []
        query = f"SELECT * EXCLUDE (written_at, filled) FROM {connection.own('runs')} ORDER BY run"
        return [Run(int(number), *rest) for number, *rest in connection.rows(query)]

    every = connection.remember("runs", read)
    return [run for run in every if table is None or run.table.lower() == table.name.lower()]


def add_run(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    state: State,
    cells: str,
    rows: str = "",
    added: Sequence[str] = (),
) -> Run:
    """Log `cells`, a query of row, column_name, value, confidence and evidence.

    `rows` is the table as it is about to be, if not as it is.
    """
    connection.create_own("runs", RUNS)
    connection.create_own("cells", CELLS)
    taken = [0, *(run.number for run in runs(connection))]
    number = max(taken) + 1 if state == "written" else min(taken) - 1
    computed = generated(connection, table)
    content = [None if column.name in computed else column.name for column in table.columns]
    run = Run(number, table.name, list(columns), state, list(table.key), content, list(added))
    described_rows = run.describe(table, rows or numbered(table), f"SELECT row FROM ({cells})")
    count = connection.value(f"""
        INSERT INTO {connection.own("cells")}
        SELECT {number}, row_number() OVER (ORDER BY c.row, column_name), column_name, name,
            value, confidence, evidence, 'certain', content, twins, place
        FROM ({cells}) c JOIN {described_rows} n ON n.{ROW} = c.row""")
    connection.execute(
        f"INSERT INTO {connection.own('runs')} VALUES (?, ?, ?, ?, ?, ?, ?, localtimestamp, ?)",
        [number, run.table, run.columns, state, run.key, content, run.added, count],
    )
    connection.changed()
    return run


def add_copies(connection: Connection, table: Table, cells: pa.Table) -> None:
    """Logs predictions that were copied into the table: row, column, confidence and evidence."""
    names, lent = cells["column"].unique().to_pylist(), connection.lend(cells)
    queries = (
        f"""SELECT c.row, c.column AS column_name, c.confidence, c.evidence,
            {text_sql(table.column(name), f"t.{quote(name)}")} AS value
        FROM {lent} c JOIN {numbered(table)} t ON t.{ROW} = c.row
        WHERE c.column = {literal(name)} AND t.{quote(name)} IS NOT NULL"""
        for name in names
    )
    add_run(connection, table, names, "copied", " UNION ALL ".join(queries))


def remove_run(connection: Connection, run: Run) -> None:
    for name in ("cells", "runs"):
        connection.execute(f"DELETE FROM {connection.own(name)} WHERE run = {run.number}")
    connection.changed()


def disown(connection: Connection, table: Table, column: Column) -> None:
    """A column of this name that is made from now on is the user's."""
    query = f"""
        UPDATE {connection.own("runs")} SET added_columns = [c FOR c IN added_columns IF c <> ?]
        WHERE lower(table_name) = lower(?)"""
    connection.execute(query, [column.name, table.name])


def set_state(connection: Connection, run: Run, state: State) -> None:
    query = f"UPDATE {connection.own('runs')} SET state = ? WHERE run = ?"
    connection.execute(query, [state, run.number])
    connection.changed()
