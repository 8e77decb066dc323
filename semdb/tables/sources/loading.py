"""Tables that have been read go into the database, once."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from semdb.errors import Error, unknown
from semdb.tables.connection import Connection
from semdb.tables.sources.options import DEFAULTS, ReadOptions

if TYPE_CHECKING:
    import pyarrow as pa

Action = Literal["created", "replaced", "appended", "unchanged"]


@dataclass(frozen=True)
class Loaded:
    table: str
    rows: int
    """The rows of the source, whatever the table held before."""
    action: Action
    placeholders: pa.Table | None = None
    """rowid, column and text of the cells such as `N/A` that were loaded as NULL.

    The rowids hold until the transaction ends: DuckDB renumbers new rows when it commits them.
    """
    notes: tuple[str, ...] = ()
    """What the user should hear of, such as a title or a footer that was left out."""
    predictions: pa.Table | None = None
    """As in `Incoming`, with rowids like those of `placeholders`."""


def listing(loaded: list[Loaded]) -> pa.Table:
    from semdb.tables.sources.arrays import from_records

    records = [(done.table, done.rows, done.action) for done in loaded]
    return from_records(records, table=str, rows=int, action=str)


def load(
    connection: Connection,
    source: Any,
    name: str | None = None,
    *,
    if_exists: str = "error",
    options: ReadOptions = DEFAULTS,
) -> list[Loaded]:
    """Loads every table of a source. Call it inside `connection.writing()`."""
    from semdb.tables.sources.reading import read
    from semdb.tables.sources.target import Target

    if if_exists not in ("error", "replace", "append"):
        raise Error(f"if_exists must be 'error', 'replace' or 'append', not {if_exists!r}.")
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise Error(f"A table's name must be some text, not {name!r}.")
    target = Target(connection)

    def text_columns(table: str) -> Collection[str]:
        columns = target.columns(table) if if_exists == "append" else {}
        return {column.lower() for column, kind in columns.items() if kind == "VARCHAR"}

    loaded: list[Loaded] = []
    columns: list[str] = []
    for table in read(source, name, options, text_columns):
        columns += table.rows.column_names
        if if_exists != "append" and table.name.lower() in (done.table.lower() for done in loaded):
            raise Error(
                f"Two tables of this source are called {table.name!r}. Rename one, or load the "
                "files one at a time, each with a name."
            )
        loaded.append(target.put(table, if_exists))
    for wanted in options.text:
        if wanted.lower() not in map(str.lower, columns):
            raise unknown("column to keep as text called", wanted, columns)
    target.finish()
    return loaded
