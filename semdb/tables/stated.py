"""Links and roles that the user states. They are kept in the database and override discovery."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from semdb.errors import Error, unknown
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote, quote_all
from semdb.tables.schema import Column, Link, Role, Schema, Table
from semdb.tables.types import NUMERIC, kind_of

LINKS, ROLES = "stated_links", "stated_roles"
Names = str | Sequence[str]


def state_link(connection: Connection, schema: Schema, child: Names, parent: Names | None) -> None:
    """Records that `child` names rows of `parent`, or, without a parent, that it names none."""
    table, columns = _columns(schema, child)
    target, target_columns = None, None
    if parent is not None:
        target, target_columns = _columns(schema, parent)
        _check(connection, schema, Link(table.name, columns, target.name, target_columns, "stated"))
    connection.create_own(
        LINKS, "table_name VARCHAR, columns VARCHAR[], parent VARCHAR, parent_columns VARCHAR[]"
    )
    # A rejection also takes back the composite links that the columns are part of.
    same = "true" if parent is None else "len(columns) = len($2)"
    connection.execute(
        f"DELETE FROM {connection.own(LINKS)}"
        f" WHERE table_name = $1 AND list_has_all(columns, $2) AND {same}",
        [table.name, columns],
    )
    connection.execute(
        f"INSERT INTO {connection.own(LINKS)} VALUES (?, ?, ?, ?)",
        [table.name, columns, target and target.name, target_columns],
    )
    if parent is not None:
        _forget_roles(connection, table, columns)


def state_role(connection: Connection, schema: Schema, column: str, role: str) -> None:
    table, found = _column(schema, column)
    if role not in get_args(Role):
        raise unknown("role", str(role), get_args(Role))
    if role == "link":
        if found.role != "link" and not any(
            found.name in link.columns for link in schema.links_from(table.name)
        ):
            raise Error(f"Say where {column} points instead: link({column!r}, 'TABLE.COLUMN').")
        _forget_roles(connection, table, [found.name])
        return
    if not fits(role, found.type):
        wanted = {"number": "DOUBLE", "date": "DATE"}.get(role, "VARCHAR")
        raise Error(
            f"{column} is of type {found.type}, so it cannot have the role {role!r}. Convert it"
            f" first: ALTER TABLE {quote(*table.parts[1:])} ALTER {quote(found.name)} TYPE"
            f" {wanted}."
        )
    connection.create_own(ROLES, "table_name VARCHAR, column_name VARCHAR, role VARCHAR")
    _forget_roles(connection, table, [found.name])
    connection.execute(
        f"INSERT INTO {connection.own(ROLES)} VALUES (?, ?, ?)", [table.name, found.name, role]
    )


def state_roles(connection: Connection, schema: Schema, roles: Mapping[Any, str] | None) -> None:
    """Roles by the name of the column alone, in each table that has it."""
    if not isinstance(roles, Mapping | None):
        raise Error(f"roles is a dict such as {{'zone': 'category'}}, not {roles!r:.60}.")
    for label, role in (roles or {}).items():
        if not (holders := [table for table in schema.tables if table.find(str(label))]):
            raise unknown("column", str(label), (c.name for t in schema.tables for c in t.columns))
        for table in holders:
            state_role(connection, schema, f"{table.name}.{label}", role)
        connection.changed()


def fits(role: str, type: str) -> bool:
    """Whether a column of this type can play the role."""
    kind = kind_of(type)
    if role == "number":
        return kind in NUMERIC
    if role == "date":
        return kind == "date"
    return role == "ignore" or kind != "other"


def _forget_roles(connection: Connection, table: Table, columns: Sequence[str]) -> None:
    if connection.has_own(ROLES):
        connection.execute(
            f"DELETE FROM {connection.own(ROLES)}"
            " WHERE table_name = ? AND list_contains(?, column_name)",
            [table.name, columns],
        )


def _check(connection: Connection, schema: Schema, link: Link) -> None:
    table, parent = schema.table(link.table), schema.table(link.parent)
    source = ", ".join(f"{table.name}.{name}" for name in link.columns)
    target = ", ".join(f"{parent.name}.{name}" for name in link.parent_columns)
    if len(link.columns) != len(link.parent_columns):
        raise Error(f"A link needs as many columns on each side, not {source} and {target}.")
    if source == target:
        raise Error(f"{source} cannot link to itself. Name the column that it points to.")
    ends = [*map(table.column, link.columns), *map(parent.column, link.parent_columns)]
    for column in ends:
        if column.kind == "other":
            raise Error(f"{column.name} is of type {column.type}, which cannot be part of a link.")
    repeated = connection.rows(
        f"SELECT {quote_all(link.parent_columns)} FROM {parent.sql}"
        f" WHERE {_filled(link.parent_columns)} GROUP BY ALL HAVING count(*) > 1"
        " ORDER BY ALL LIMIT 1"
    )
    if repeated:
        raise Error(
            f"{target} is not unique: {', '.join(map(repr, repeated[0]))} is in several rows."
            " Link to a column, or a list of columns, that names one row."
        )
    joined = f"FROM {table.sql} c JOIN {parent.sql} p ON {schema.join(link, 'c', 'p')}"
    if all(c.filled for c in ends) and not connection.value(f"SELECT EXISTS ({joined})"):
        raise Error(f"{source} and {target} have no value in common. Check both names.")


def _filled(columns: Sequence[str]) -> str:
    return " AND ".join(f"{quote(name)} IS NOT NULL" for name in columns)


def _columns(schema: Schema, names: Names) -> tuple[Table, tuple[str, ...]]:
    listed = names if isinstance(names, list | tuple) else [names]
    found = [_column(schema, name) for name in listed]
    if len({table.name for table, _ in found}) != 1:
        raise Error(f"Each side of a link is one or more columns of one table, not {names!r}.")
    columns = tuple(column.name for _, column in found)
    if len(set(columns)) < len(columns):
        raise Error(f"{names!r} names a column twice. Name each once.")
    return found[0][0], columns


def _column(schema: Schema, name: object) -> tuple[Table, Column]:
    """Finds `table.column`, where either name may hold dots, and may be in double quotes."""
    if not isinstance(name, str) or "." not in name:
        wanted = str(name).lower()
        holders = (f"{t.name}.{t.column(wanted).name}" for t in schema.tables if t.find(wanted))
        raise Error(
            f"Name a column with its table, as in {next(holders, 'table.column')!r}, not {name!r}."
        )
    splits = [
        (spelling[:at], spelling[at + 1 :])
        for spelling in (name, name.replace('"', ""))
        for at in reversed(range(len(spelling)))
        if spelling[at] == "."
    ]
    tables = [(table, rest) for start, rest in splits if (table := schema.find(start))]
    for table, rest in tables:
        if column := table.find(rest):
            return table, column
    table, rest = tables[0] if tables else (schema.table(splits[0][0]), "")
    return table, table.column(rest)
