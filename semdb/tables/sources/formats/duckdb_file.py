"""The tables of another DuckDB file."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb
import pyarrow as pa

from semdb.errors import Error
from semdb.tables import log
from semdb.tables.connection import OWN_SCHEMA, Connection
from semdb.tables.discovery import discover
from semdb.tables.quoting import literal, quote
from semdb.tables.recorded import predicted_cells
from semdb.tables.rows import ROW, numbered
from semdb.tables.sources.incoming import Incoming, Key
from semdb.tables.sources.opening import open_file

_TABLES = """
    SELECT schema_name, table_name FROM duckdb_tables()
    WHERE database_name = current_database() AND schema_name <> ? ORDER BY ALL
"""
_KEYS = """
    SELECT constraint_column_names, referenced_table, referenced_column_names
    FROM duckdb_constraints()
    WHERE database_name = current_database() AND schema_name = ? AND table_name = ?
      AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')
"""


def read_duckdb(path: Path) -> list[Incoming]:
    with closing(open_file(path, read_only=True, share=True)) as duck:
        try:
            tables = duck.execute(_TABLES, [OWN_SCHEMA]).fetchall()
            predictions = _predictions(Connection(duck))
            return [
                replace(_read_table(duck, *table), predictions=predictions.get(table))
                for table in tables
            ]
        except duckdb.Error as error:
            raise Error(f"{path} cannot be read: {error}") from None


def _predictions(connection: Connection) -> dict[tuple[str, ...], pa.Table]:
    """By schema and table, since predictions must stay predictions wherever they are copied."""
    found = {}
    with connection.reading():
        for table in discover(connection).tables if log.runs(connection) else ():
            place = f"row_number() OVER (ORDER BY {ROW}) - 1"
            rows = f"(SELECT {ROW}, {place} AS place FROM {numbered(table)})"
            parts = [
                connection.arrow(f"""
                    SELECT place AS rowid, {literal(column.name)} AS "column", confidence, evidence
                    FROM {connection.lend(cells)} p JOIN {rows} t ON t.{ROW} = p.row""")
                for column in table.columns
                if (cells := predicted_cells(connection, table, column))
            ]
            if parts:
                found[table.parts[1:]] = pa.concat_tables(parts)
    return found


def _read_table(duck: duckdb.DuckDBPyConnection, schema: str, name: str) -> Incoming:
    prefix = "" if schema == "main" else f"{schema}_"
    keys = tuple(
        Key(tuple(columns), parent and prefix + parent, tuple(parent_columns) if parent else None)
        for columns, parent, parent_columns in duck.execute(_KEYS, [schema, name]).fetchall()
    )
    relation = duck.sql(f"FROM {quote(schema, name)}")
    kinds = dict(zip(relation.columns, map(str, relation.types), strict=True))
    return Incoming(prefix + name, relation.to_arrow_table(), keys=keys, types=kinds)
