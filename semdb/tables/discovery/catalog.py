"""What the database says of itself: its tables, their constraints, and the user's statements."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from semdb.tables.connection import OWN_SCHEMA, Connection
from semdb.tables.quoting import quote
from semdb.tables.schema import Origin, Role
from semdb.tables.stated import LINKS, ROLES, fits


@dataclass(frozen=True)
class Definition:
    name: str
    parts: tuple[str, ...]
    types: dict[str, str]

    @property
    def sql(self) -> str:
        return quote(*self.parts)


@dataclass(frozen=True)
class Claim:
    """A link that the data may not bear out. Without a parent: a declared key, a rejected link."""

    table: str
    columns: tuple[str, ...]
    parent: str | None
    parent_columns: tuple[str, ...]
    origin: Origin


@dataclass(frozen=True)
class Catalog:
    tables: list[Definition]
    claims: list[Claim]
    roles: dict[tuple[str, str], Role]


def read_catalog(connection: Connection, only: Collection[str] | None = None) -> Catalog:
    """Names are spelled as the tables spell them, and what is said of lost columns is left out."""
    tables, constraints = definitions(connection)
    tables = [table for table in tables if only is None or table.name.lower() in only]
    by_name = {table.name.lower(): table for table in tables}
    spellings = {name: {c.lower(): c for c in table.types} for name, table in by_name.items()}

    def spell(table: str, columns: list[str]) -> tuple[str, tuple[str, ...]] | None:
        known = spellings.get(table.lower(), {})
        if not known or any((column or "").lower() not in known for column in columns):
            return None
        return by_name[table.lower()].name, tuple(known[column.lower()] for column in columns)

    said: dict[Origin, list[tuple]] = {
        "stated": _own_rows(connection, LINKS),
        "declared": constraints + _own_rows(connection, "declared"),
    }
    claims = []
    for origin, rows in said.items():
        for table, columns, parent, parent_columns in rows:
            source = spell(table, columns)
            target = (None, ()) if parent is None else spell(parent, parent_columns or [])
            if source and target:
                claims.append(Claim(source[0], source[1], target[0], target[1], origin))
    roles = {}
    for table, column, role in _own_rows(connection, ROLES):
        if found := spell(table, [column]):
            table, (column,) = found
            if fits(role, by_name[table.lower()].types[column]):
                roles[table, column] = role
    return Catalog(tables, claims, roles)


def definitions(connection: Connection) -> tuple[list[Definition], list[tuple]]:
    """The base tables, and their primary and foreign keys."""
    ours = f"database_name = current_database() AND schema_name <> '{OWN_SCHEMA}'"
    current = connection.value("SELECT current_schema()")

    def named(schema: str, table: str) -> str:
        return table if schema == current else f"{schema}.{table}"

    types: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for schema, table, column, type in connection.rows(
        "SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()"
        f" WHERE {ours} AND table_oid IN (SELECT table_oid FROM duckdb_tables() WHERE {ours})"
        " ORDER BY schema_name, table_name, column_index"
    ):
        types[schema, table][column] = type
    constraints = [
        (named(schema, table), columns, parent and named(schema, parent), parent_columns)
        for schema, table, columns, parent, parent_columns in connection.rows(
            "SELECT schema_name, table_name, constraint_column_names, referenced_table,"
            f" referenced_column_names FROM duckdb_constraints() WHERE {ours}"
            " AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY') ORDER BY ALL"
        )
    ]
    tables = [Definition(named(*at), (connection.catalog, *at), types[at]) for at in types]
    return tables, constraints


def _own_rows(connection: Connection, name: str) -> list[tuple]:
    if not connection.has_own(name):
        return []
    return connection.rows(f"SELECT DISTINCT * FROM {connection.own(name)} ORDER BY ALL")
