"""The runs of a database: listing them, accepting one, erasing them all."""

from __future__ import annotations

import logging

from semdb.backfill.report import Report
from semdb.errors import Error
from semdb.result import Result
from semdb.tables import log, tracing
from semdb.tables.connection import Connection
from semdb.tables.discovery import discover
from semdb.tables.rows import numbered
from semdb.tables.schema import Schema

Which = int | Report | None
"""A run by its number or its report, or the latest."""


def logged_tables(connection: Connection) -> Schema:
    """The log needs no links, so there is no waiting for those of a large database."""
    return discover(connection, {run.table.lower() for run in log.runs(connection)})


def history(connection: Connection) -> Result:
    schema = logged_tables(connection)
    typed = (f"NULL::{kind} AS {name}" for name, kind in map(str.split, log.RUNS.split(",")))
    runs = connection.own("runs") if connection.has_own("runs") else f"(SELECT {', '.join(typed)})"
    counts = [_predicted(connection, schema, run) for run in log.runs(connection) if run.number > 0]
    query = f"""
        SELECT run, table_name AS "table", columns, filled,
            ({counts}::BIGINT[])[run] AS predicted, state, written_at
        FROM {runs} WHERE run > 0 ORDER BY run"""
    return Result(connection.arrow(query))


def confirm(connection: Connection, which: Which) -> None:
    run = open_run(connection, which, "confirm")
    # A table that was copied and then put back in its own place has the run's cells twice.
    same_table = [each for each in log.runs(connection) if each.table.lower() == run.table.lower()]
    copies = [each for each in same_table if each.state == "copied" and each != run]
    if copies and (table := logged_tables(connection).find(run.table)):
        for copy in copies:
            connection.execute(f"""
                DELETE FROM {connection.own("cells")} WHERE run = {copy.number} AND cell IN (
                    SELECT c.cell FROM {tracing.all_found(connection, table, copy)} c
                    SEMI JOIN {tracing.all_found(connection, table, run)} r
                        ON r.row = c.row AND r.column_name = c.column_name)""")
    log.set_state(connection, run, "confirmed")


def erase(connection: Connection) -> None:
    """All but the places of the 'N/A' cells in rows that still exist."""
    schema = logged_tables(connection)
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


def _predicted(connection: Connection, schema: Schema, run: log.Run) -> int:
    table = schema.find(run.table)
    if not table or run.state not in log.PREDICTED:
        return 0
    columns = (column for column in table.columns if run.name_of(table, column))
    found = (tracing.predicted(connection, table, run, column) for column in columns)
    return sum(connection.value(f"SELECT count(DISTINCT cell) FROM {cells}") for cells in found)


def open_run(connection: Connection, which: Which, verb: str) -> log.Run:
    runs = [run for run in log.runs(connection) if run.state != "placeholders"]
    if which is None:
        if written := [run for run in runs if run.state == "written"]:
            return written[-1]
        raise Error(f"There is no backfill to {verb}. The history lists the runs.")
    number = which.run if isinstance(which, Report) else which
    if number is None:
        raise Error(f"That backfill wrote nothing, so there is nothing to {verb}.")
    run = next((run for run in runs if run.number == number), None)
    if run is None:
        raise Error(f"There is no run {number!r}. The history lists the runs.")
    if run.state not in log.PREDICTED:
        why = ", so its values count as recorded" if run.state == "confirmed" else ""
        raise Error(f"Run {run.number} is {run.state} already{why}.")
    return run
