"""A database copied, whole, into a new DuckDB file."""

from __future__ import annotations

import tempfile
from pathlib import Path

from semdb.errors import Error
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote


def copy_to_file(connection: Connection, path: Path) -> None:
    if path.exists():
        raise Error(f"{path} exists, and save overwrites nothing. Name a new file.")
    try:
        # The file takes its name only once it is complete.
        with tempfile.TemporaryDirectory(".partial", ".", path.parent) as folder:
            partial = Path(folder) / path.name
            with connection.direct():
                source = connection.value("SELECT current_database()")
                connection.execute(f"ATTACH {literal(str(partial))} AS semdb_saved (TYPE duckdb)")
                try:
                    connection.execute(f"COPY FROM DATABASE {quote(source)} TO semdb_saved")
                finally:
                    connection.execute("DETACH semdb_saved")
            partial.replace(path)
    except OSError as error:
        raise Error(f"{path} cannot be written: {error.strerror}.") from None
