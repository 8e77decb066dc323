"""The tables as people recorded them: without the cells that hold predictions."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from semdb.tables import log, tracing
from semdb.tables.connection import Connection
from semdb.tables.discovery.catalog import definitions
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, named, numbered
from semdb.tables.schema import Column, Schema, Table
from semdb.tables.values import text_sql

if TYPE_CHECKING:
    import pyarrow as pa

# Marked with a confidence of 1, a prediction would pass for a recorded value.
MOST_MARKED = 0.999


def confidence_column(table: Table, column: Column) -> Column | None:
    """The column in which `fill` marks the predictions of `column`, if the table has it."""
    marks = table.find(f"{column.name}_confidence")
    return marks if marks and marks.role == "ignore" else None


def predicted_cells(connection: Connection, table: Table, column: Column) -> pa.Table | None:
    """Row, confidence and evidence of the column's cells that are predictions, if any are."""

    def find() -> pa.Table | None:
        cells = _predicted_sql(connection, table, column)
        return (cells and connection.arrow(f"SELECT * EXCLUDE (run) FROM {cells}")) or None

    return connection.remember(("predicted cells", table.name, column.name), find)


def tables_with_predictions(connection: Connection) -> set[str]:
    """In lower case, those that may hold any. It is told without reading their rows."""
    marked = """
        SELECT lower(if(schema_name = current_schema(), '', schema_name || '.') || table_name)
        FROM duckdb_columns()
        WHERE database_name = current_database() AND suffix(lower(column_name), '_confidence')"""
    logged = {run.table.lower() for run in log.runs(connection) if run.state in log.PREDICTED}
    return logged | {name for (name,) in connection.rows(marked)}


def recorded(connection: Connection, table: Table) -> str:
    """Like `numbered`, with NULL in place of every prediction that can be traced."""
    connection.remember(("stray runs", table.name), lambda: _warn_of_strays(connection, table))
    hidden = [
        f"""CASE WHEN {ROW} NOT IN (SELECT row FROM {connection.lend(cells)})
            THEN {quote(column.name)} END AS {quote(column.name)}"""
        for column in table.columns
        if (cells := predicted_cells(connection, table, column)) is not None
    ]
    if not hidden:
        return numbered(table)
    return f"(SELECT * REPLACE ({', '.join(hidden)}) FROM {numbered(table)})"


def predictions_sql(connection: Connection, schema: Schema) -> str:
    """The query behind `semdb.predictions`: every cell that holds a prediction now."""
    parts = [
        """SELECT '' AS table_name, '' AS column_name, '' AS row_name, '' AS value,
            0::DOUBLE AS confidence, '' AS evidence, 0 AS run WHERE false"""
    ]
    for table in schema.tables:
        for column in table.columns:
            if cells := _predicted_sql(connection, table, column):
                parts.append(f"""(
                    SELECT {literal(table.name)}, {literal(column.name)}, n.name,
                        {text_sql(column, f"t.{quote(column.name)}")},
                        p.confidence, p.evidence, p.run
                    FROM {cells} p JOIN {named(table)} n ON n.{ROW} = p.row
                    JOIN {numbered(table)} t ON t.{ROW} = p.row ORDER BY p.row)""")
    return " UNION ALL ".join(parts)


def _warn_of_strays(connection: Connection, table: Table) -> None:
    """Another program may have renamed a table, or it may be a lookalike: there is no telling."""
    names = [column.name for column in table.columns]
    if any(run.state in log.PREDICTED for run in log.runs(connection, table)):
        return
    # A copy that is gone was hardly renamed to a table that has a history of its own.
    has_history = any(run.number > 0 for run in log.runs(connection, table))
    for run in (run for run in log.runs(connection) if run.number > 0 or not has_history):
        if run.state not in log.PREDICTED or not set(filter(None, run.content)) <= set(names):
            continue
        if run.table.lower() not in (each.name.lower() for each in definitions(connection)[0]):
            logging.getLogger("semdb").warning(
                "Run %d wrote to %r, which is gone. If %r is that table, its predictions count as "
                "recorded until it has that name again; renames through db.sql are followed. "
                "If not, db.confirm(%d) closes the run.",
                *(run.number, run.table, table.name, run.number),
            )


def _predicted_sql(connection: Connection, table: Table, column: Column) -> str | None:
    """A subquery of row, confidence, evidence and run, from the log and from `fill`'s marks."""
    sources = [
        f"""SELECT row, confidence, evidence, {run.number} AS run
        FROM {tracing.predicted(connection, table, run, column)}"""
        for run in log.runs(connection, table)
        if run.state in log.PREDICTED and run.name_of(table, column)
    ]
    if marks := confidence_column(table, column):
        confidence = f"TRY_CAST({quote(marks.name)} AS DOUBLE)"
        sources.append(f"""
            SELECT {ROW} AS row, {confidence} AS confidence,
                {literal(f"marked as a prediction in {marks.name}")} AS evidence, NULL AS run
            FROM {numbered(table)} WHERE {confidence} < 1 AND {quote(column.name)} IS NOT NULL""")
    if not sources:
        return None
    return f"(SELECT DISTINCT ON (row) * FROM ({' UNION ALL '.join(sources)}) ORDER BY row, 2)"
