"""Tables of facts. They stand among the user's, with a comment that tells them apart."""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.tables import log
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Table
from semdb.tables.values import text_sql

COMMENT = "Facts that semdb extracted. Their digest: "
FACTS = pa.schema(
    {
        "head": pa.string(),
        "relation": pa.string(),
        "tail": pa.string(),
        "context": pa.string(),
        "confidence": pa.float64(),
        "sentence": pa.string(),
        "context_confidence": pa.float64(),
        "source": pa.string(),
        "head_start": pa.int64(),
        "tail_start": pa.int64(),
    }
)


def fact_tables(library: Library) -> list[Table]:
    comments = _comments(library.connection)
    return [
        t for t in library.schema.tables if comments.get(t.name.lower(), "").startswith(COMMENT)
    ]


def check_free(library: Library, name: Any) -> None:
    """Only facts that are as they were extracted may be replaced."""
    if not isinstance(name, str) or not name.strip() or "." in name:
        raise Error(f"The table of facts needs a name without dots, not {name!r:.80}.")
    connection = library.connection
    comment = _comments(connection).get(name.lower())
    if comment is None:
        return
    if not comment.startswith(COMMENT):
        raise Error(f"{name} is a table or view of yours. Give the facts another with name=.")
    if comment != COMMENT + _digest(connection, name):
        raise Error(
            f"{name} has been edited since its facts were extracted. Give the new ones another "
            "table with name=, or drop it first."
        )


def write(library: Library, name: str, facts: pa.Table, evidence: str) -> None:
    """Every cell is logged as a prediction, so that not even a count of facts is learned from."""
    connection = library.connection
    for run in log.runs(connection):
        if run.state == "copied" and run.table.lower() == name.lower():
            log.remove_run(connection, run)
    target = _sql(connection, name)
    connection.execute(f"CREATE OR REPLACE TABLE {target} AS FROM {connection.lend(facts)}")
    connection.execute(
        f"COMMENT ON TABLE {target} IS {literal(COMMENT + _digest(connection, name))}"
    )
    connection.changed()
    table = library.schema.table(name)
    cells = " UNION ALL ".join(
        f"""SELECT {ROW} AS row, {literal(column.name)} AS column_name,
            {text_sql(column, quote(column.name))} AS value,
            {"context_confidence" if column.name == "context" else "confidence"} AS confidence,
            {literal(evidence)} AS evidence
        FROM {numbered(table)} WHERE {quote(column.name)} IS NOT NULL"""
        for column in table.columns
    )
    log.add_run(connection, table, facts.column_names, "copied", cells)


def _sql(connection: Connection, name: str) -> str:
    return quote(connection.catalog, connection.value("SELECT current_schema()"), name)


def _comments(connection: Connection) -> dict[str, str]:
    query = """
        SELECT table_name, coalesce(table_comment, '') FROM information_schema.tables
        WHERE table_catalog = 'temp'
            OR (table_catalog = current_database() AND table_schema = current_schema())"""
    return {name.lower(): comment for name, comment in connection.rows(query)}


def _digest(connection: Connection, name: str) -> str:
    query = f"SELECT sum(md5_number_lower(t::VARCHAR)) FROM {_sql(connection, name)} t"
    return str(connection.value(query) or 0)
