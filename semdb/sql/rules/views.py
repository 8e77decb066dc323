"""Rule: a view becomes its query, so that its columns can be traced to their tables."""

from __future__ import annotations

from sqlglot import exp

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.sql.nodes import verbatim
from semdb.sql.parsing import parse
from semdb.sql.sources import cte_of, is_named, replace_source
from semdb.tables.connection import Connection
from semdb.tables.recorded import predictions_sql

MOST_VIEWS = 200
_VIEWS = """
    SELECT lower(schema_name), lower(view_name), sql, schema_name = current_schema() OR temporary
    FROM duckdb_views() WHERE NOT internal AND (temporary OR database_name = current_database())
    ORDER BY temporary DESC"""
_OBJECTS = """
    SELECT lower(table_schema), lower(table_name) FROM information_schema.tables
    WHERE table_catalog = current_database() AND table_schema <> current_schema()"""


def open_views(library: Library, tree: exp.Expr) -> None:
    pending, opened = list(tree.find_all(exp.Table)), 0
    while pending and opened < MOST_VIEWS:
        source = pending.pop()
        if not is_named(source) or not source.parent_select or cte_of(source):
            continue
        if (source.db.lower(), source.name.lower()) == ("semdb", "predictions"):
            query = verbatim(predictions_sql(library.connection, library.schema))
            replace_source(source, query, source.alias_column_names)
        elif found := _definition(library.connection, source):
            home, view = found
            query, renamed = view.expression, source.alias_column_names
            own = view.this.expressions if isinstance(view.this, exp.Schema) else []
            inner = [
                table
                for table in query.find_all(exp.Table)
                if is_named(table) and not cte_of(table)
            ]
            replace_source(source, query, [*renamed, *(c.name for c in own[len(renamed) :])])
            for table in inner:
                # A view reads its own schema first, and never the CTEs of the query around it.
                if not table.db and (home, table.name.lower()) in _objects(library.connection):
                    table.set("db", exp.to_identifier(home, quoted=True))
                elif cte_of(table):
                    table.set("db", exp.to_identifier(library.connection.catalog, quoted=True))
            pending, opened = pending + inner, opened + 1


def _objects(connection: Connection) -> list[tuple[str, ...]]:
    return connection.remember("tables and views", lambda: connection.rows(_OBJECTS))


def _definition(connection: Connection, source: exp.Table) -> tuple[str, exp.Expr] | None:
    """A view's schema and CREATE statement."""
    if source.catalog.lower() not in ("", connection.catalog.lower()):
        return None
    for schema, name, sql, is_near in connection.remember("views", lambda: connection.rows(_VIEWS)):
        if name == source.name.lower() and (schema == source.db.lower() if source.db else is_near):
            try:
                view = parse(sql) if sql else None
            except Error:
                return None  # DuckDB can still read it, though nothing in it can be predicted
            return (schema, view) if view and isinstance(view.expression, exp.Query) else None
    return None
