"""Predictions that CREATE TABLE AS has copied stay predictions."""

from __future__ import annotations

from sqlglot import exp

from semdb.relations.library import Library
from semdb.sql.nodes import write
from semdb.sql.rules.marks import MIXED
from semdb.sql.scopes import HIDDEN, Scopes
from semdb.tables import log
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.values import text_sql


def already_exists(library: Library, create: exp.Create) -> bool:
    """Whether IF NOT EXISTS leaves the statement nothing to do."""
    return bool(create.args.get("exists") and Scopes(library, create).names(_target(create)))


def trace_copy(library: Library, create: exp.Create, marks: list[str | bool]) -> None:
    """Moves the marks from the new table's hidden columns to the log."""
    connection, target = library.connection, _target(create)
    table, cells, names = Scopes(library, create).base(target), None, []
    if table:
        shown = [column for column in table.columns if not column.name.startswith(HIDDEN)]
        # Where the columns could not be traced, any of them may hold predictions.
        pairs = zip(shown, marks if len(marks) == len(shown) else [True] * len(shown), strict=True)
        if marked := {column: mark for column, mark in pairs if mark}:
            names = [column.name for column in marked]
            queries = (_cells(table, column, mark) for column, mark in marked.items())
            cells = connection.arrow(" UNION ALL ".join(queries))
    for hidden in filter(lambda mark: isinstance(mark, str), marks):
        connection.execute(f"ALTER TABLE {write(target)} DROP COLUMN {quote(str(hidden))}")
    connection.changed()
    if table and cells is not None:
        _supersede(connection, table, names)
    if table and cells:
        table = library.schema.table(table.name)
        log.add_run(connection, table, names, "copied", f"FROM {connection.lend(cells)}")


def _supersede(connection: Connection, table: Table, names: list[str]) -> None:
    """Forgets what was copied into these columns of an earlier table of this name."""
    if earlier := [run.number for run in log.runs(connection, table) if run.state == "copied"]:
        connection.execute(
            f"DELETE FROM {connection.own('cells')} WHERE run IN ? AND column_name IN ?",
            [earlier, names],
        )


def _target(create: exp.Create) -> exp.Expr:
    return create.this.this if isinstance(create.this, exp.Schema) else create.this


def _cells(table: Table, column: Column, mark: str | bool) -> str:
    cell, confidence = quote(column.name), quote(mark) if isinstance(mark, str) else MIXED
    return f"""
        SELECT {ROW} AS row, {literal(column.name)} AS column_name,
            {text_sql(column, cell)} AS value, nullif({confidence}, 'NaN') AS confidence,
            'copied from a query' AS evidence
        FROM {numbered(table)} WHERE {confidence} IS NOT NULL AND {cell} IS NOT NULL"""
