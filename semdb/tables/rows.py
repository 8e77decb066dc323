"""Telling rows apart: by number within a transaction, and by name across time."""

from __future__ import annotations

from collections.abc import Sequence

from semdb.tables.quoting import quote
from semdb.tables.schema import Table
from semdb.tables.values import text_sql

ROW = quote("semdb row")


def numbered(table: Table) -> str:
    """The table as a subquery, with DuckDB's row number in the last column, `ROW`."""
    if not table.find("rowid"):
        return f"(SELECT *, rowid AS {ROW} FROM {table.sql})"
    # A user's column of that name hides DuckDB's own, unless it is renamed first.
    plain = [f"c{i}" for i in range(len(table.columns))]
    named = (f"{a} AS {quote(c.name)}" for a, c in zip(plain, table.columns, strict=True))
    return f"(SELECT {', '.join(named)}, rowid AS {ROW} FROM {table.sql} t({', '.join(plain)}))"


def named(table: Table, key: Sequence[str], content: Sequence[str], rows: str = "") -> str:
    """A subquery of `ROW`, `name`, `content` and `twins`, by which a row can be found again.

    The name is the key if there is one. Otherwise it is a digest of the `content` columns and
    the row's place among its twins, the rows with the same digest. `rows` may stand in for
    `numbered(table)`.
    """
    rows = rows or numbered(table)

    def cells(names: Sequence[str]) -> str:
        texts = (text_sql(c, quote(c.name)) for c in map(table.find, names) if c)
        return f"to_json([{', '.join(texts)}])"

    digest = f"md5_number_lower({cells(content)})"
    if key:
        name = (
            text_sql(table.column(key[0]), quote(key[0]))
            if len(key) == 1
            else f"{cells(key)}::VARCHAR"
        )
        return f"""(
            SELECT {ROW}, {name} AS name, {digest} AS content, 1 AS twins
            FROM {rows})"""
    return f"""(
        SELECT {ROW}, content,
            content || '#' || row_number() OVER (PARTITION BY content ORDER BY {ROW}) AS name,
            count(*) OVER (PARTITION BY content) AS twins
        FROM (SELECT {ROW}, {digest} AS content FROM {rows}))"""
