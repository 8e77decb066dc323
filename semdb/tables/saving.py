"""New files, which take their name only once they are complete."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from semdb.errors import Error
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise Error(f"A file is named by text or a path, not by {path!r:.60}.")
    return Path(path).expanduser()


def check_free(path: Path, overwrite: bool) -> None:
    """Asked before the work, which may be long."""
    if path.is_dir():
        raise Error(f"{path} is a folder. Name a file in it.")
    if path.exists() and not overwrite:
        raise Error(f"{path} exists. Name another file, or pass overwrite=True (--overwrite).")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise Error(f"The folder {path.parent} is missing or read-only. Name a file in another.")


def write_file(path: Path, content: bytes, overwrite: bool) -> None:
    with _drafted(path, overwrite) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def create_database(path: Path) -> None:
    with _drafted(path) as draft:
        duckdb.connect(draft).close()


def copy_database(connection: Connection, path: Path) -> None:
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
def _drafted(path: Path, overwrite: bool = False) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(".partial", ".", path.absolute().parent) as folder:
            yield (draft := Path(folder) / path.name)
            try:
                path.hardlink_to(draft)  # unlike a move, it never replaces another's new file
            except OSError:
                if path.exists() and not overwrite:
                    raise
                draft.replace(path)
    except (OSError, duckdb.Error) as error:
        raise Error(f"{path} cannot be written: {getattr(error, 'strerror', error)}.") from None
