"""The schema as a table, one row for each column."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semdb.tables.schema import Column, Schema, Table

if TYPE_CHECKING:
    import pyarrow as pa


def describe(schema: Schema) -> pa.Table:
    import pyarrow as pa

    fields = pa.schema(
        {
            **dict.fromkeys(("table", "column", "type", "role"), pa.string()),
            "key": pa.bool_(),
            "links_to": pa.string(),
            **dict.fromkeys(("filled", "gaps", "distinct"), pa.int64()),
        }
    )
    rows = [
        {
            "table": table.name,
            "column": column.name,
            "type": column.type,
            "role": column.role,
            "key": column.name in table.key,
            "links_to": _target(schema, table, column),
            "filled": column.filled,
            "gaps": table.rows - column.filled,
            "distinct": column.distinct,
        }
        for table in schema.tables
        for column in table.columns
    ]
    return pa.Table.from_pylist(rows, fields)


def _target(schema: Schema, table: Table, column: Column) -> str | None:
    """Where a column points: by a link of its own, or else by the narrowest that it is part of."""
    links = [link for link in schema.links_from(table.name) if column.name in link.columns]
    if not links:
        return None
    link = min(links, key=lambda link: len(link.columns))
    return f"{link.parent}.{link.parent_columns[link.columns.index(column.name)]}"
