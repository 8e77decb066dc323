"""The tables of another DuckDB file."""

from contextlib import closing
from pathlib import Path

import duckdb

from semdb.errors import Error
from semdb.tables.connection import OWN_SCHEMA
from semdb.tables.quoting import quote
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
            return [_read_table(duck, schema, name) for schema, name in tables]
        except duckdb.Error as error:
            raise Error(f"{path} cannot be read: {error}") from None


def _read_table(duck: duckdb.DuckDBPyConnection, schema: str, name: str) -> Incoming:
    prefix = "" if schema == "main" else f"{schema}_"
    keys = tuple(
        Key(tuple(columns), parent and prefix + parent, tuple(parent_columns) if parent else None)
        for columns, parent, parent_columns in duck.execute(_KEYS, [schema, name]).fetchall()
    )
    relation = duck.sql(f"FROM {quote(schema, name)}")
    kinds = dict(zip(relation.columns, map(str, relation.types), strict=True))
    return Incoming(prefix + name, relation.to_arrow_table(), keys=keys, types=kinds)
