"""New DuckDB files, which take their name only once they are complete."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from semdb.errors import Error
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote


def create_file(path: Path) -> None:
    with _drafted(path) as draft:
        duckdb.connect(draft).close()


def copy_to_file(connection: Connection, path: Path) -> None:
    if path.exists():
        raise Error(f"{path} exists, and save overwrites nothing. Name a new file.")
    with _drafted(path) as draft, connection.direct():
        source = connection.value("SELECT current_database()")
        connection.execute(f"ATTACH {literal(str(draft))} AS semdb_saved (TYPE duckdb)")
        try:
            connection.execute(f"COPY FROM DATABASE {quote(source)} TO semdb_saved")
            # Or a full disk could leave rows in the write-ahead log, which stays behind.
            connection.execute("CHECKPOINT semdb_saved")
        finally:
            connection.execute("DETACH semdb_saved")


@contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(".partial", ".", path.absolute().parent) as folder:
            yield (draft := Path(folder) / path.name)
            try:
                path.hardlink_to(draft)  # unlike a move, it never replaces another's new file
            except OSError:
                if path.exists():
                    raise
                draft.replace(path)
    except (OSError, duckdb.Error) as error:
        raise Error(f"{path} cannot be written: {getattr(error, 'strerror', error)}.") from None
