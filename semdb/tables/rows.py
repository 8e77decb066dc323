"""Telling rows apart: by number within a transaction, and by name across time."""

from __future__ import annotations

from collections.abc import Sequence

from semdb.tables.connection import Connection
from semdb.tables.quoting import quote
from semdb.tables.schema import Column, Table
from semdb.tables.values import text_sql

ROW = quote("semdb row")


def numbered(table: Table) -> str:
    """The table as a subquery, with DuckDB's row number in the last column, `ROW`."""
    if not table.find("rowid"):
        return f"(SELECT *, rowid AS {ROW} FROM {table.sql})"
    # A user's column of that name hides DuckDB's own, unless it is renamed first.
    plain = [f"c{i}" for i in range(len(table.columns))]
    renamed = (f"{a} AS {quote(c.name)}" for a, c in zip(plain, table.columns, strict=True))
    return f"(SELECT {', '.join(renamed)}, rowid AS {ROW} FROM {table.sql} t({', '.join(plain)}))"


def named(table: Table) -> str:
    """A subquery of `ROW` and `name`: the key, or without one the row's place, counted from 1."""
    return named_by([table.column(name) for name in table.key], table)


def named_by(key: Sequence[Column], table: Table) -> str:
    return f"(SELECT {ROW}, {_name(key)} AS name FROM {numbered(table)})"


def described(
    key: Sequence[Column], content: Sequence[Column | None], rows: str, only: str | None
) -> str:
    """A subquery of all by which `rows`, or those that the query `only` lists, are found again.

    Beside `ROW` and `name`, `content` is a hash of each cell, and `digest` one of them all.
    `twins` counts the rows with that content, and `place` is this row's among them.
    """
    # The log outlives DuckDB's releases, which its own quick hash does not promise to.
    hashes = ", ".join(
        f"coalesce(md5_number_lower('{at} ' || {text_sql(c, quote(c.name))}), 0)" if c else "0"
        for at, c in enumerate(content)
    )
    quick = f"hash({', '.join(['0', *(f'hash(hash({quote(c.name)}))' for c in content if c)])})"
    kept = f"WHERE {ROW} IN ({only})" if only else ""
    return f"""(
        SELECT *, list_bit_xor(content) AS digest
        FROM (SELECT {ROW}, [{hashes}]::UBIGINT[] AS content FROM (FROM {rows} {kept}))
        JOIN (
            SELECT {ROW}, name, count(*) OVER (PARTITION BY quick) AS twins,
                row_number() OVER (PARTITION BY quick ORDER BY {ROW}) AS place
            FROM (SELECT {ROW}, {_name(key)} AS name, {quick} AS quick FROM {rows})
        ) USING ({ROW}))"""


def generated(connection: Connection, table: Table) -> set[str]:
    """The columns that DuckDB computes from the others."""
    query = """SELECT column_name FROM duckdb_columns()
        WHERE database_name = ? AND schema_name = ? AND table_name = ? AND is_generated"""
    return {name for (name,) in connection.rows(query, table.parts)}


def _name(key: Sequence[Column]) -> str:
    parts = [text_sql(column, quote(column.name)) for column in key]
    if not parts:
        return f"(row_number() OVER (ORDER BY {ROW}))::VARCHAR"
    return parts[0] if len(parts) == 1 else f"to_json([{', '.join(parts)}])::VARCHAR"
