"""Examples and labels are the user's, so they are kept in the database."""

from __future__ import annotations

import logging
from typing import Any

import pyarrow as pa

from semdb.errors import Error, unknown
from semdb.relations.taught.given import Given
from semdb.tables.connection import Connection
from semdb.tables.schema import Schema

RELATIONS, EXAMPLES = "relations", "relation_examples"

log = logging.getLogger("semdb")


def define(connection: Connection, schema: Schema, name: str, pairs: Any, labels: Any) -> None:
    """Records a relation, in place of any that has its name."""
    if not isinstance(name, str) or not name.strip() or "." in name:
        raise Error(f"A relation needs a name without dots, such as 'exposure', not {name!r:.80}.")
    for table in schema.tables:
        # A column that backfill made from the relation must not stop it being taught better.
        if (column := table.find(name)) and not _spelling(connection, name):
            raise Error(
                f"{table.name} has a column called {column.name!r}, so PREDICT({name}) would be "
                f"ambiguous. Give the relation another name, such as {f'{name}_taught'!r}. To "
                "fill the gaps of that column, no teaching is needed."
            )
    given = Given.of(pairs, labels)
    if len(given.tails) > 1 and not given.varies:
        log.warning(
            "All examples of %s have one answer, so it gives no confidence. Add some with another.",
            name,
        )
    connection.create_own(RELATIONS, "name VARCHAR, type VARCHAR, labels VARCHAR[]")
    connection.create_own(EXAMPLES, "name VARCHAR, head VARCHAR, tail VARCHAR")
    _delete(connection, name)
    connection.execute(
        f"INSERT INTO {connection.own(RELATIONS)} VALUES (?, ?, ?)",
        [name, given.type, given.labels],
    )
    examples = pa.table({"head": given.heads, "tail": given.tails})
    connection.execute(
        f"INSERT INTO {connection.own(EXAMPLES)} SELECT ?, * FROM {connection.lend(examples)}",
        [name],
    )
    connection.changed()


def drop(connection: Connection, name: str) -> None:
    _delete(connection, existing(connection, name))
    connection.changed()


def names(connection: Connection) -> list[str]:
    if not connection.has_own(RELATIONS):
        return []
    query = f"SELECT name FROM {connection.own(RELATIONS)} ORDER BY name"
    return [name for (name,) in connection.remember("taught", lambda: connection.rows(query))]


def existing(connection: Connection, name: str) -> str:
    """The name as it was spelt when taught."""
    if found := _spelling(connection, name):
        return found
    raise unknown("taught relation", name, names(connection))


def read(connection: Connection, name: str) -> Given:
    [(type, labels)] = connection.rows(
        f"SELECT type, labels FROM {connection.own(RELATIONS)} WHERE name = ?", [name]
    )
    pairs = connection.rows(
        f"SELECT head, tail FROM {connection.own(EXAMPLES)} WHERE name = ?"
        # Shuffled, so that the order in which they were given sways nothing.
        " ORDER BY md5(head)",
        [name],
    )
    return Given([head for head, _ in pairs], [tail for _, tail in pairs], labels, type, name)


def _spelling(connection: Connection, name: str) -> str | None:
    return next((known for known in names(connection) if known.lower() == name.lower()), None)


def _delete(connection: Connection, name: str) -> None:
    for table in (RELATIONS, EXAMPLES):
        connection.execute(
            f"DELETE FROM {connection.own(table)} WHERE lower(name) = lower(?)", [name]
        )
