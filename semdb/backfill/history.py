"""The runs of a database: listing them, accepting one, taking one back, erasing them all."""

from __future__ import annotations

import logging
from dataclasses import replace

from semdb.backfill.change import Change
from semdb.backfill.constraints import Constraints
from semdb.backfill.report import Report, Undone
from semdb.errors import Error
from semdb.result import Result
from semdb.tables import log, tracing
from semdb.tables.connection import Connection
from semdb.tables.discovery import discover
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import numbered
from semdb.tables.schema import Column, Schema, Table

Which = int | Report | None
"""A run by its number or its report, or the latest."""


def history(connection: Connection, schema: Schema) -> Result:
    typed = (f"NULL::{kind} AS {name}" for name, kind in map(str.split, log.RUNS.split(",")))
    runs = connection.own("runs") if connection.has_own("runs") else f"(SELECT {', '.join(typed)})"
    counts = [_predicted(connection, schema, run) for run in log.runs(connection) if run.number > 0]
    query = f"""
        SELECT run, table_name AS "table", columns, filled,
            ({counts}::BIGINT[])[run] AS predicted, state, written_at
        FROM {runs} WHERE run > 0 ORDER BY run"""
    return Result(connection.arrow(query))


def confirm(connection: Connection, which: Which) -> None:
    run = _open_run(connection, which, "confirm")
    # A table that was copied and then put back in its own place has the run's cells twice.
    same_table = [each for each in log.runs(connection) if each.table.lower() == run.table.lower()]
    copies = [each for each in same_table if each.state == "copied" and each != run]
    if copies and (table := discover(connection).find(run.table)):
        for copy in copies:
            connection.execute(f"""
                DELETE FROM {connection.own("cells")} WHERE run = {copy.number} AND cell IN (
                    SELECT c.cell FROM {tracing.all_found(connection, table, copy)} c
                    SEMI JOIN {tracing.all_found(connection, table, run)} r
                        ON r.row = c.row AND r.column_name = c.column_name)""")
    log.set_state(connection, run, "confirmed")


def undo(connection: Connection, schema: Schema, which: Which) -> Undone:
    run = _open_run(connection, which, "undo")
    table, cells = _table_of(schema, run), f"{connection.own('cells')} WHERE run = {run.number}"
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
    if emptied := {column: rows for column, rows in emptied.items() if column not in dropped}:
        change = Change(connection, table, emptied)
        tracing.follow(connection, table, change.rows)
        change.apply()
    # Cells that may still hold what was written stay predictions.
    connection.execute(f"DELETE FROM {cells} AND NOT {doubtful}")
    in_doubt = connection.value(f"SELECT count(*) FROM {cells}")
    log.set_state(connection, run, "partly undone" if in_doubt else "undone")
    staying = [name for name in run.columns if name in made and table.find(name)]
    columns = staying, [column.name for column in dropped]
    return Undone(run.number, table.name, restored, len(kept), in_doubt, Result(kept), *columns)


def erase(connection: Connection, schema: Schema) -> None:
    """All but the places of the 'N/A' cells in rows that still exist."""
    if count := sum(_predicted(connection, schema, run) for run in log.runs(connection)):
        logging.getLogger("semdb").warning(
            "Without the log, %s predicted cells count as recorded from now on.", f"{count:,}"
        )
    for run in log.runs(connection):
        if run.state != "placeholders" or not schema.find(run.table):
            log.remove_run(connection, run)
    for table in {schema.table(run.table) for run in log.runs(connection)}:
        tracing.follow(connection, table, numbered(table))
        connection.execute(f"DELETE FROM {connection.own('cells')} WHERE standing = 'gone'")


def _drop(connection: Connection, table: Table, column: Column) -> bool:
    if can := Constraints(connection, table).allow_dropping(column):
        connection.execute(f"ALTER TABLE {table.sql} DROP {quote(column.name)}")
        log.disown(connection, table, column)
    return can


def _predicted(connection: Connection, schema: Schema, run: log.Run) -> int:
    table = schema.find(run.table)
    if not table or run.state not in log.PREDICTED:
        return 0
    columns = (column for column in table.columns if run.name_of(table, column))
    found = (tracing.predicted(connection, table, run, column) for column in columns)
    return sum(connection.value(f"SELECT count(DISTINCT cell) FROM {cells}") for cells in found)


def _table_of(schema: Schema, run: log.Run) -> Table:
    table = schema.find(run.table)
    gone = [f"{run.table}.{n}" for n in run.columns if table and run.is_renamed(table, n)]
    if not table or gone:
        raise Error(
            f"Run {run.number} wrote to {gone[0] if gone else run.table}, which is gone. If "
            "another program renamed it, give it that name again; if it was dropped, "
            f"db.confirm({run.number}) closes the run."
        )
    return table


def _open_run(connection: Connection, which: Which, verb: str) -> log.Run:
    runs = [run for run in log.runs(connection) if run.state != "placeholders"]
    if which is None:
        if written := [run for run in runs if run.state == "written"]:
            return written[-1]
        raise Error(f"There is no backfill to {verb}. db.history() lists the runs.")
    number = which.run if isinstance(which, Report) else which
    if number is None:
        raise Error(f"That backfill wrote nothing, so there is nothing to {verb}.")
    run = next((run for run in runs if run.number == number), None)
    if run is None:
        raise Error(f"There is no run {number!r}. db.history() lists the runs.")
    if run.state not in log.PREDICTED:
        why = ", so its values count as recorded" if run.state == "confirmed" else ""
        raise Error(f"Run {run.number} is {run.state} already{why}.")
    return run
