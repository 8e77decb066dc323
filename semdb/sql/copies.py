"""Predictions that CREATE TABLE AS has copied stay predictions."""

from __future__ import annotations

from sqlglot import exp

from semdb.relations.library import Library
from semdb.sql.parsing import write
from semdb.sql.scopes import Scopes
from semdb.tables import log
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.values import text_sql


def trace_copy(library: Library, create: exp.Create, marks: list[str | bool]) -> None:
    """Moves the marks from the new table's hidden columns to the log."""
    connection, hidden = (
        library.connection,
        {p: m for p, m in enumerate(marks) if isinstance(m, str)},
    )
    target = create.this.this if isinstance(create.this, exp.Schema) else create.this
    if not hidden or not set(hidden.values()) <= set(
        connection.duck.sql(f"FROM {write(target)}").columns
    ):
        return  # nothing was predicted, or the table was there before
    cells, names = None, []
    if table := Scopes(library, create).base(target):
        names = [table.columns[place].name for place in hidden]
        cells = connection.arrow(
            " UNION ALL ".join(
                f"""SELECT {ROW} AS row, {literal(name)} AS column_name,
                    {text_sql(table.column(name), quote(name))} AS value,
                    nullif({quote(mark)}, 'NaN') AS confidence, 'copied from a query' AS evidence
                FROM {numbered(table)} WHERE {quote(mark)} IS NOT NULL"""
                for name, mark in zip(names, hidden.values(), strict=True)
            )
        )
    for mark in hidden.values():
        connection.execute(f"ALTER TABLE {write(target)} DROP COLUMN {quote(mark)}")
    connection.changed()
    if table and cells:
        log.add_run(
            connection,
            library.schema.table(table.name),
            names,
            "copied",
            f"FROM {connection.lend(cells)}",
        )
