"""Some of a table's rows, chosen by number."""

from __future__ import annotations

import pyarrow as pa

from semdb.tables.connection import Connection
from semdb.tables.rows import ROW

FEW_ROWS = 20


def among_rows(connection: Connection, rows: pa.Table | None, row: str = ROW) -> str:
    """The condition that keeps `rows`, a table of one column, or all."""
    if rows is None:
        return "true"
    # Spelt out, the numbers or their bounds let DuckDB skip the rest of the table.
    numbers = rows[0].drop_null().to_numpy()
    if len(numbers) <= FEW_ROWS:
        return f"{row} IN ({', '.join(map(str, numbers)) or 'NULL'})"
    listed = connection.lend(rows)
    return f"{row} BETWEEN {numbers.min()} AND {numbers.max()} AND {row} IN (FROM {listed})"
