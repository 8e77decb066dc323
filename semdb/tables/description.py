"""The schema as a table, one row for each column."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semdb.tables.connection import Connection
from semdb.tables.quoting import quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Schema, Table

if TYPE_CHECKING:
    import pyarrow as pa

STRETCHES = 100
Stretch = tuple[int, int]
"""A number of consecutive rows, and how many of them are empty."""


def describe(schema: Schema) -> pa.Table:
    from semdb.tables.sources.arrays import from_records

    records = [
        (
            *(table.name, column.name, column.type, column.role),
            *(column.name in table.key, _target(schema, table, column)),
            *(column.filled, table.rows - column.filled, column.distinct),
        )
        for table in schema.tables
        for column in table.columns
    ]
    texts = dict.fromkeys(("table", "column", "type", "role"), str)
    counts = dict.fromkeys(("filled", "gaps", "distinct"), int)
    return from_records(records, **texts, key=bool, links_to=str, **counts)


def gap_map(connection: Connection, schema: Schema) -> dict[tuple[str, str], list[Stretch]]:
    """By table and column: where its gaps lie, from the first row to the last."""
    found = {}
    for table in schema.tables:
        if names := [column.name for column in table.columns if column.filled < table.rows]:
            rows = numbered(table)
            first, last = connection.rows(f"SELECT min({ROW}), max({ROW}) FROM {rows}")[0]
            stretch = f"({ROW} - {first}) // {(last - first) // STRETCHES + 1}"
            counts = connection.rows(f"""
                SELECT count(*), {", ".join(f"count({quote(name)})" for name in names)}
                FROM {rows} GROUP BY {stretch} ORDER BY {stretch}""")
            for at, name in enumerate(names, 1):
                found[table.name, name] = [(each[0], each[0] - each[at]) for each in counts]
    return found


def _target(schema: Schema, table: Table, column: Column) -> str:
    """Where a column points: by a link of its own, or else by the narrowest that it is part of."""
    links = [link for link in schema.links_from(table.name) if column.name in link.columns]
    if not links:
        return ""
    link = min(links, key=lambda link: len(link.columns))
    return f"{link.parent}.{link.parent_columns[link.columns.index(column.name)]}"
