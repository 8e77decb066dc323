"""The texts that columns hold, for searches that users point at a `table.column`."""

import pyarrow as pa

from semdb.tables.connection import Connection
from semdb.tables.quoting import quote
from semdb.tables.recorded import recorded
from semdb.tables.schema import Column, Schema, Table
from semdb.tables.types import as_text


def column_named(schema: Schema, name: str) -> tuple[Table, Column] | None:
    """None unless the name starts with a table's. After that, a misspelt column raises."""
    tables = [table for table in schema.tables if name.lower().startswith(f"{table.name.lower()}.")]
    if not tables:
        return None
    table = max(tables, key=lambda table: len(table.name))
    return table, table.column(name[len(table.name) + 1 :])


def holds_text(column: Column) -> bool:
    return column.kind == "text" or column.type.startswith("ENUM")


def column_values(
    connection: Connection, table: Table, column: Column, where: str = "true"
) -> pa.Array:
    """The distinct recorded values as text, in order. `where` may test each `value`."""
    values = connection.arrow(f"""
        SELECT DISTINCT value FROM (
            SELECT {as_text(quote(column.name), column.type)} AS value
            FROM {recorded(connection, table)})
        WHERE value IS NOT NULL AND {where} ORDER BY value""")
    return values["value"].combine_chunks().cast(pa.string())
