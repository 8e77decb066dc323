"""The relations of one database, and what they stand on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.errors import Error
from semdb.space import DEFAULT_LANGUAGE_MODEL, Space
from semdb.store import Store
from semdb.tables.connection import Connection
from semdb.tables.discovery import discover, fingerprint, has_true_types
from semdb.tables.schema import Column, Schema, Table

if TYPE_CHECKING:
    from semdb.relations.column import ColumnRelation

# Part of the stored schema's version: raise it when a change alters what is discovered.
DISCOVERY = 1


@dataclass
class Library:
    """Call it inside the connection's `reading()` or `writing()`."""

    connection: Connection
    space: Space
    store: Store
    world: bool = True
    language_model: str | None = DEFAULT_LANGUAGE_MODEL

    @property
    def schema(self) -> Schema:
        return self.connection.remember("schema", self._schema)

    def relation(self, table: Table, column: Column) -> ColumnRelation:
        from semdb.relations.column import ColumnRelation
        from semdb.relations.context import Context

        if column.role in ("ignore", "identifier") and column.filled:
            what = "an identifier" if column.role == "identifier" else "ignored"
            raise Error(
                f"{table.name}.{column.name} is {what}, so it is not predicted. If that is "
                f"wrong, give it another role: db.role({f'{table.name}.{column.name}'!r}, ...)."
            )

        def relation() -> ColumnRelation:
            context = Context(self.connection, self.schema, table, column)
            return ColumnRelation(context, self.space, self.store, self.world)

        return self.connection.remember(("relation", table.name, column.name), relation)

    def _schema(self) -> Schema:
        if self.store.path is None:
            return discover(self.connection)
        version = f"{DISCOVERY}:{fingerprint(self.connection)}"
        schema = self.store.get("schema", version, Schema)
        if schema is None or not has_true_types(self.connection, schema):
            schema = discover(self.connection)
            self.store.put("schema", version, schema)
        return schema
