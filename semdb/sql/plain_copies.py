"""Predictions that stand in a table stay predictions where plain SQL copies them.

The statement runs as it is. The query then tells which columns came from where, and their content
which rows did.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from sqlglot import exp

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.result import Result
from semdb.sql.functions import FORMS
from semdb.sql.nodes import calls_to
from semdb.sql.parsing import Statement
from semdb.sql.rules.views import open_views
from semdb.sql.scopes import Scopes
from semdb.sql.sources import body_of
from semdb.tables.copying import last_row, log_copied
from semdb.tables.recorded import predicted_cells, tables_with_predictions
from semdb.tables.rows import generated
from semdb.tables.schema import Column, Table


class _Origin(NamedTuple):
    mention: int
    """Tells apart the places in which the query reads one table."""
    table: Table
    column: Column
    is_computed: bool


@contextmanager
def following_copies(library: Library, sql: str) -> Iterator[None]:
    """Around one statement, which may be CREATE TABLE AS or INSERT."""
    connection = library.connection
    with connection.reading():
        tree = _reading_predictions(library, sql)
    if not (
        isinstance(tree, exp.Insert) or (isinstance(tree, exp.Create) and tree.kind == "TABLE")
    ):
        yield
        return
    listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else []
    target = tree.this.this if listed else tree.this
    with connection.writing():
        keeps_rows = isinstance(tree, exp.Insert) or tree.args.get("exists")
        earlier = Scopes(library, tree).base(target) if keeps_rows else None
        last = last_row(connection, earlier) if earlier else -1
        yield
        connection.changed()
        scopes = Scopes(library, tree)
        if (copy := scopes.base(target)) and last_row(connection, copy) > last:
            names = [name.name for name in listed] if earlier else []
            if tree.args.get("by_name"):
                names = [name for name, _ in scopes.outputs(tree.expression.unnest()) or []]
            _trace(scopes, tree.expression.unnest(), copy, names, last)


def trace_result(library: Library, result: Result, name: str) -> None:
    """For a table whose last rows were just loaded from a result."""
    if isinstance(tree := _reading_predictions(library, result.sql), exp.Query):
        copy = library.schema.table(name)
        last = last_row(library.connection, copy) - len(result)
        _trace(Scopes(library, tree), tree, copy, result.relation().columns, last)


def _reading_predictions(library: Library, sql: str) -> exp.Expr | None:
    """The statement with its views opened, if it reads a table that may hold predictions."""
    holders = {name.split(".")[-1] for name in tables_with_predictions(library.connection)}
    with suppress(Error, RecursionError):
        if holders and len(statements := Statement.all_in(sql)) == 1:
            open_views(library, tree := statements[0].tree())
            read = (node for node in tree.find_all(exp.Table) if node.parent_select)
            if any(node.name.lower().split(".")[-1] in holders for node in read):
                return tree
    return None


def _trace(scopes: Scopes, query: exp.Expr, copy: Table, names: list[str], last: int) -> None:
    """`names` are the columns that the query's went into, unless they went by position."""
    connection = scopes.library.connection
    computed = generated(connection, copy)
    columns = [*map(copy.column, names)] or [c for c in copy.columns if c.name not in computed]
    try:
        origins = [(c, o) for at, c in enumerate(columns) for o in _origins(scopes, query, at)]
    except (Error, RecursionError):
        _warn(f"Any predictions that were copied into {copy.name!r}")
        return
    for column, origin in origins:
        # A table that is made anew from itself is traced by its name.
        is_remade = origin.table == copy and last < 0
        if is_remade or not predicted_cells(connection, origin.table, origin.column):
            continue
        pairs = {
            c: o.column for c, o in origins if o.mention == origin.mention and not o.is_computed
        }
        if origin.is_computed or not log_copied(
            connection, origin.table, copy, pairs, column, last
        ):
            source = f"{origin.table.name}.{origin.column.name}"
            _warn(
                f"Cells of {f'{copy.name}.{column.name}'!r} that rest on predictions in {source!r}"
            )


def _origins(scopes: Scopes, query: exp.Expr, place: int) -> Iterator[_Origin]:
    """The columns of base tables behind one of a query's. semdb's forms trace their own."""
    if isinstance(query, exp.SetOperation) and not query.args.get("by_name"):
        for side in (query.this, query.expression)[: 1 if isinstance(query, exp.Except) else 2]:
            yield from _origins(scopes, side.unnest(), place)
        return
    if not isinstance(query, exp.Select) or (outputs := scopes.outputs(query)) is None:
        raise Error("Only DuckDB can tell this query's columns.")
    for _, value in outputs[place : place + 1]:
        for part in () if calls_to(FORMS, value) else value.find_all(exp.Column):
            source = scopes.find([query], part.table, part.name)
            if source is None or (at := scopes.place(source, part.name)) is None:
                continue
            is_computed = part is not value.unnest()
            if table := scopes.base(source):
                yield _Origin(id(source), table, table.columns[at], is_computed)
            elif body := body_of(source):
                for origin in _origins(scopes, body, at):
                    yield origin._replace(is_computed=is_computed or origin.is_computed)


def _warn(cells: str) -> None:
    logging.getLogger("semdb").warning(
        "%s cannot all be traced, and count as recorded. To keep them predictions, put "
        "PREDICT(column) in the query.",
        cells,
    )
