"""Runs statements that use semdb's forms: a few rules turn each into plain SQL."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import duckdb
from sqlglot import exp

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.result import Result
from semdb.sql.copies import trace_copy
from semdb.sql.forms import USAGE, Forms, output_name
from semdb.sql.functions import FORMS, Functions
from semdb.sql.marks import Marks
from semdb.sql.parsing import CLAUSE, Statement, calls_to, name_of, write
from semdb.sql.probes import Probes
from semdb.sql.scopes import HIDDEN, Scopes
from semdb.sql.similarity import look_up_similarities
from semdb.sql.views import open_views
from semdb.tables.connection import Params
from semdb.tables.scratch import parses

LONGEST_QUERY = 1_000_000


def run_script(library: Library, sql: str, params: Params) -> Result | None:
    """The last statement's result, or None if the script is plain SQL after all."""
    statements = Statement.all_in(sql)
    if not any(s.calls() & FORMS or s.has_clause() or s.lists_predictions() for s in statements):
        return None
    connection, result = library.connection, None
    for statement in statements:
        given = params if statement is statements[-1] else None
        if statement.calls() & FORMS or statement.has_clause() or statement.lists_predictions():
            try:
                with connection.reading():
                    result = _run(library, statement, given)
            except RecursionError:
                raise Error("The query is nested too deeply. Split it into steps.") from None
        else:
            result = None
        if result is None:
            with connection.direct() as duck:
                result = Result.of(duck.sql(statement.text, params=given), statement.text)
    assert result is not None
    result.sql = sql
    return result


def _run(library: Library, statement: Statement, params: Params) -> Result | None:
    connection = library.connection
    names = Functions.of(connection).forms
    if not (statement.calls() & names or statement.has_clause() or statement.lists_predictions()):
        return None
    if len(statement.text) > LONGEST_QUERY:
        raise Error(f"A query with semdb's forms may have at most {LONGEST_QUERY:,} characters.")
    try:
        tree = statement.tree()
    except Error:
        # A name before a bracket need not be a call, and DuckDB may know the syntax.
        if not statement.has_clause() and _is_plain(library, statement, params):
            return None
        raise
    predicts = bool(calls_to({CLAUSE, *names & USAGE.keys()}, tree))
    if not (predicts or calls_to(names, tree) or statement.lists_predictions()):
        return None
    _check_place(tree, predicts)

    _name_columns(tree, names)
    open_views(library, tree)
    probes, marks, forms = Probes(connection, _by_name(params)), [], None
    query = tree.expression if isinstance(tree, exp.Create) else tree
    if predicts:
        forms = Forms(Scopes(library, tree), probes)
        forms.rewrite()
        if isinstance(query, exp.Query):
            marks = Marks(forms).of_result(query.unnest())
        forms.finish()
    look_up_similarities(tree, probes, library.space)

    result = Result.of(connection.duck.sql(write(tree), params=probes.params(tree)), statement.text)
    if not isinstance(tree, exp.Query):
        connection.changed()
    if isinstance(tree, exp.Create):
        trace_copy(library, tree, marks)
    elif forms:
        result = result.marked(marks, HIDDEN, list(forms.explanations))
    return result


def _is_plain(library: Library, statement: Statement, params: Params) -> bool:
    if not parses(statement.text):
        return True
    duck = library.connection.duck
    if duck.extract_statements(statement.text)[0].type != duckdb.StatementType.SELECT:
        return True
    try:
        return bool(duck.sql(statement.text, params=params).columns)
    except duckdb.Error:
        return False


def _check_place(tree: exp.Expr, predicts: bool) -> None:
    if predicts and tree.find(exp.Insert, exp.Update, exp.Merge, exp.Delete):
        raise Error(
            "Predictions cannot be used in UPDATE, INSERT, MERGE or DELETE, where nothing could "
            "trace or undo them. Use db.backfill(table, column), which logs each cell."
        )
    if isinstance(tree, exp.Create) and tree.kind != "TABLE":
        raise Error(
            f"A {(tree.kind or 'definition').lower()} cannot hold semdb's forms, as DuckDB alone "
            "could not run it. Use CREATE TABLE AS, or use the forms when you query it."
        )


def _name_columns(tree: exp.Expr, forms: frozenset[str]) -> None:
    """Names each column that holds a form now, while it still reads as the user wrote it."""
    for select in tree.find_all(exp.Select):
        for item in list(select.expressions):
            if isinstance(item, exp.Alias) or item.is_star or not calls_to(forms, item):
                continue
            name = output_name(item) if name_of(item) in forms else None
            alias = exp.Alias(alias=exp.to_identifier(name or write(item), quoted=True))
            item.replace(alias)
            alias.set("this", item)


def _by_name(params: Params) -> Mapping[str, Any]:
    if isinstance(params, Mapping):
        return params
    return {str(number): value for number, value in enumerate(params or [], 1)}
