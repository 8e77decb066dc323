"""Finding a few rows of a large table by a text key, which DuckDB would scan the table for."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlglot import exp

from semdb.relations.selection import FEW_ROWS
from semdb.sql.sources import alias_of, column_of, sources
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote
from semdb.tables.schema import Column, Table

if TYPE_CHECKING:
    import numpy as np

LARGE_TABLE = 100_000
_HASH = "(hash({}) >> 32)::UINTEGER"


def stands_alone(source: exp.Expr) -> bool:
    """Whether its SELECT reads nothing else, so that rows which WHERE drops cannot matter."""
    select = source.parent_select
    assert select is not None
    where = select.args.get("where")
    return len(sources(select)) == 1 and not (where and where.find(exp.Select))


def shortcut(
    connection: Connection,
    table: Table,
    source: exp.Expr,
    condition: exp.Expr,
    text_of: Callable[[exp.Expr], str | None],
) -> exp.Expr | None:
    """For `key = 'text'` or `key IN (...)`: a condition on row numbers that it implies."""
    if table.rows < LARGE_TABLE or source.alias_column_names or not stands_alone(source):
        return None
    if not isinstance(condition, exp.EQ | exp.In):
        return None
    operands: list[exp.Expr] = list(condition.iter_expressions())
    named, *constants = operands
    if isinstance(condition, exp.EQ) and not isinstance(named, exp.Column):
        named, constants = constants[0], [named]
    qualifiers = "", alias_of(source).lower()
    if not isinstance(named, exp.Column) or named.table.lower() not in qualifiers:
        return None
    column, texts = table.find(named.name), list(map(text_of, constants))
    if not column or column.type != "VARCHAR" or column.distinct < column.filled / 2:
        return None
    if None in texts or not 0 < len(texts) <= FEW_ROWS:
        return None
    index = connection.remember(
        ("index", table.name, column.name), lambda: _index(connection, table, column)
    )
    if index is None:
        return None
    rows, hashes = index
    wanted = connection.rows(f"SELECT {_HASH.format('unnest(?::VARCHAR[])')}", [texts])
    found = [int(row) for (hashed,) in wanted for row in rows[hashes == hashed]]
    return column_of(source, "rowid").isin(*found or [-1]) if len(found) <= FEW_ROWS else None


def _index(
    connection: Connection, table: Table, column: Column
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each row and the hash of its cell, unless a collation makes different texts equal."""
    collated = """
        SELECT sql ILIKE '%collate%' OR current_setting('default_collation') != ''
        FROM duckdb_tables() WHERE database_name = ? AND schema_name = ? AND table_name = ?"""
    if connection.rows(collated, table.parts) != [(False,)]:
        return None
    found = connection.arrow(f"SELECT rowid, {_HASH.format(quote(column.name))} FROM {table.sql}")
    return found[0].to_numpy(), found[1].to_numpy()
