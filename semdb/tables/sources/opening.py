"""The DuckDB database behind a source."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from semdb.errors import Error
from semdb.tables.connection import Connection
from semdb.tables.interrupts import interruptible
from semdb.tables.saving import create_database
from semdb.tables.scratch import in_memory
from semdb.tables.settings import configured
from semdb.tables.sources.kinds import DUCKDB_SUFFIXES, kind_of


@dataclass(frozen=True)
class Opened:
    connection: Connection
    path: Path | None
    """The DuckDB file, if the database is one."""
    owned: bool
    """False for the user's own connection, which is neither configured nor closed."""
    copy_of: str | None
    """The user's files, if the database is a copy of them in memory."""


def is_database(source: Any) -> bool:
    """Whether opening is all that a source needs. Any other must then be loaded."""
    if source is None or isinstance(source, duckdb.DuckDBPyConnection):
        return True
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source).expanduser()
    if not path.exists():
        return source == ":memory:" or path.suffix.lower() in DUCKDB_SUFFIXES
    return not path.is_dir() and kind_of(path) == "duckdb"


@interruptible()
def open_source(source: Any, *, read_only: bool = False) -> Opened:
    """Opens a DuckDB source. For any other, opens the empty memory that it is to be loaded into."""
    if isinstance(source, duckdb.DuckDBPyConnection):
        connection = Connection(source)
        with connection.direct():
            query = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
            file = connection.value(query)
        return Opened(connection, Path(file).absolute() if file else None, False, None)
    if not isinstance(source, str | os.PathLike) or source == ":memory:":
        return Opened(Connection(in_memory()), None, True, _files(source))
    path = Path(source).expanduser()
    if not is_database(path):
        return Opened(Connection(in_memory()), None, True, str(path))
    if read_only:
        kind_of(path)  # raises if it is missing
    if not path.exists():
        create_database(path)
    # DuckDB needs the folder too, for its write-ahead log.
    is_locked = not all(os.access(p, os.W_OK) for p in (path, path.parent))
    connection = Connection(open_file(path, read_only=read_only or is_locked))
    if is_locked:
        connection.refusal = f"{path} or its folder is read-only. To change it, work on a copy."
    return Opened(connection, path.absolute(), True, None)


def open_file(path: Path, *, read_only: bool, share: bool = False) -> duckdb.DuckDBPyConnection:
    """With `share`, a file that this program has open for writing may be opened so again."""
    # A second connection to a file is refused unless it asks for the same settings as the first,
    # so ours are set afterwards.
    try:
        duck = duckdb.connect(path.absolute(), read_only=read_only)
    except duckdb.ConnectionException:
        if share:
            return open_file(path, read_only=False)
        raise Error(
            f"{path} is already open in this program with other settings, such as read_only. "
            "Close that connection, or pass it in place of the path."
        ) from None
    except duckdb.Error as error:
        if "lock on file" in str(error) or "used by another process" in str(error):
            raise Error(
                f"{path} is in use by another process, and DuckDB lets no one else in while a "
                f"process may write. Close it there and try again. ({error})"
            ) from None
        raise Error(f"{path} cannot be opened: {error}") from None
    return configured(duck)


def _files(source: Any) -> str | None:
    items = source.values() if isinstance(source, Mapping) else ()
    return ", ".join(str(item) for item in items if isinstance(item, str | os.PathLike)) or None
