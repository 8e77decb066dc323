"""Taking a run back."""

from __future__ import annotations

from dataclasses import replace

from semdb.backfill.change import Change
from semdb.backfill.constraints import Constraints
from semdb.backfill.history import Which, open_run
from semdb.backfill.report import Undone
from semdb.errors import Error
from semdb.result import Result
from semdb.tables import log, tracing
from semdb.tables.connection import Connection
from semdb.tables.discovery import discover
from semdb.tables.quoting import literal, quote
from semdb.tables.schema import Column, Table


def undo(connection: Connection, which: Which) -> Undone:
    run = open_run(connection, which, "undo")
    table, cells = _table_of(connection, run), f"{connection.own('cells')} WHERE run = {run.number}"
    found = connection.lend(connection.arrow(f"FROM {tracing.all_found(connection, table, run)}"))
    emptied = {}
    for column in filter(None, map(table.find, run.columns)):
        if rows := connection.arrow(f"""
            SELECT DISTINCT row, NULL AS value FROM {found}
            WHERE certain AND column_name = {literal(column.name)}"""):
            emptied[column] = rows
    doubtful = f"cell IN (SELECT cell FROM {found} WHERE NOT certain)"
    kept = connection.arrow(f"""
        SELECT row_name, column_name, value AS written,
            if({doubtful}, 'it may be another row', 'edited, or its row is not found') AS reason
        FROM {cells} AND cell NOT IN (SELECT cell FROM {found} WHERE certain) ORDER BY cell""")
    restored = sum(map(len, emptied.values()))
    made = {name for each in log.runs(connection, table) for name in each.added}
    added = [column for column in emptied if column.name in made]
    dropped = [c for c in added if len(emptied[c]) == c.filled and _drop(connection, table, c)]
    table = replace(table, columns=tuple(c for c in table.columns if c not in dropped))
    # Cells that may still hold what was written stay predictions.
    in_doubt = connection.value(f"SELECT count(*) FROM {cells} AND {doubtful}")
    log.set_state(connection, run, "partly undone" if in_doubt else "undone")
    if emptied := {column: rows for column, rows in emptied.items() if column not in dropped}:
        change = Change(connection, table, emptied)
        tracing.follow(connection, table, change.rows)
        change.apply()
    connection.execute(f"DELETE FROM {cells} AND NOT {doubtful}")
    staying = [name for name in run.columns if name in made and table.find(name)]
    columns = staying, [column.name for column in dropped]
    return Undone(run.number, table.name, restored, len(kept), in_doubt, Result(kept), *columns)


def _drop(connection: Connection, table: Table, column: Column) -> bool:
    if can := Constraints(connection, table).allow_dropping(column):
        connection.execute(f"ALTER TABLE {table.sql} DROP {quote(column.name)}")
        log.disown(connection, table, column)
    return can


def _table_of(connection: Connection, run: log.Run) -> Table:
    table = discover(connection, [run.table.lower()]).find(run.table)
    if table and table.find("rowid"):  # then a key must serve, and links may be what shows it
        table = discover(connection).find(run.table)
    gone = [f"{run.table}.{n}" for n in run.columns if table and run.is_renamed(table, n)]
    if not table or gone:
        raise Error(
            f"Run {run.number} wrote to {gone[0] if gone else run.table}, which is gone. If "
            "another program renamed it, give it that name again; if it was dropped, "
            f"db.confirm({run.number}) closes the run."
        )
    return table
