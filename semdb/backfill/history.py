"""The runs of a database: listing them, accepting one, taking one back, erasing them all."""

from __future__ import annotations

from semdb.backfill.report import Undone
from semdb.errors import Error
from semdb.result import Result
from semdb.tables import log
from semdb.tables.connection import Connection
from semdb.tables.schema import Schema

_COLUMNS = 'run, table_name AS "table", columns, filled, state, written_at'


def history(connection: Connection) -> Result:
    if not connection.has_own("runs"):
        typed = ", ".join(
            f"NULL::{kind} AS {name}" for name, kind in map(str.split, log.RUNS.split(","))
        )
        return Result(connection.arrow(f"SELECT {_COLUMNS} FROM (SELECT {typed}) WHERE false"))
    query = f"SELECT {_COLUMNS} FROM {connection.own('runs')} WHERE run > 0 ORDER BY run"
    return Result(connection.arrow(query))


def confirm(connection: Connection, number: int | None) -> None:
    log.set_state(connection, _open_run(connection, number, "confirm"), "confirmed")


def undo(connection: Connection, schema: Schema, number: int | None) -> Undone:
    from semdb.backfill.writing import Change

    run, cells = _open_run(connection, number, "undo"), connection.own("cells")
    table = schema.find(run.table)
    if table is None:
        raise Error(
            f"Run {run.number} wrote to {run.table}, which is gone. If it was renamed, give it "
            f"that name again; if it was dropped, db.confirm({run.number}) closes the run."
        )
    found = {
        column: connection.arrow(
            f"SELECT row, NULL AS value, cell, certain FROM {log.found(connection, table, run, column)}"
        )
        for column in filter(None, map(table.find, run.columns))
    }
    certain = {column: rows.filter(rows["certain"]) for column, rows in found.items()}
    certain = {column: rows for column, rows in certain.items() if len(rows)}
    for rows in certain.values():
        connection.execute(
            f"DELETE FROM {cells} WHERE rowid IN (SELECT cell FROM {connection.lend(rows)})"
        )
    kept = connection.arrow(
        f"SELECT row_name, column_name, value AS written FROM {cells} WHERE run = {run.number} ORDER BY ALL"
    )
    if certain:
        change = Change(connection, table, certain)
        log.follow(connection, table, change.rows)
        change.apply()
    restored = sum(map(len, certain.values()))
    # Cells that may still hold what was written stay predictions.
    in_doubt = sum(map(len, found.values())) > restored
    log.set_state(connection, run, "partly undone" if in_doubt else "undone")
    if not in_doubt:
        connection.execute(f"DELETE FROM {cells} WHERE run = {run.number}")
    filled = connection.value(
        f"SELECT filled FROM {connection.own('runs')} WHERE run = {run.number}"
    )
    count = filled - restored if run.state == "written" else len(kept)
    return Undone(run.number, table.name, restored, count, Result(kept))


def erase(connection: Connection, schema: Schema) -> None:
    """All but the places of the 'N/A' cells in rows that still exist."""
    if not connection.has_own("runs"):
        return
    kept = [
        run
        for run in log.runs(connection)
        if run.state == "placeholders" and schema.find(run.table)
    ]
    numbers = ", ".join(map(str, [0, *(run.number for run in kept)]))
    for name in ("cells", "runs"):
        connection.execute(f"DELETE FROM {connection.own(name)} WHERE run NOT IN ({numbers})")
    connection.changed()
    for name in {run.table for run in kept}:
        log.follow(connection, schema.table(name))


def _open_run(connection: Connection, number: int | None, verb: str) -> log.Run:
    runs = [run for run in log.runs(connection) if run.state != "placeholders"]
    if number is None:
        if written := [run for run in runs if run.state == "written"]:
            return written[-1]
        raise Error(f"There is no backfill to {verb}. db.history() lists the runs.")
    run = next((run for run in runs if run.number == getattr(number, "run", number)), None)
    if run is None:
        raise Error(f"There is no run {number!r}. db.history() lists the runs.")
    if run.state not in log.PREDICTED:
        why = ", so its values count as recorded" if run.state == "confirmed" else ""
        raise Error(f"Run {run.number} is {run.state} already{why}.")
    return run
