"""Runs statements that use semdb's forms: a few rules turn each into plain SQL."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import duckdb
from sqlglot import exp

from semdb.errors import Error
from semdb.match.syntax.tree import Query
from semdb.relations.library import Library
from semdb.result import Result
from semdb.sql import LONGEST_QUERY, TOO_LONG
from semdb.sql.copies import already_exists, trace_copy
from semdb.sql.definitions import defines_relation, run_definition
from semdb.sql.functions import FORMS, Functions
from semdb.sql.nodes import CLAUSE, calls_to
from semdb.sql.parsing import TOO_DEEP, Statement
from semdb.sql.probes import Probes
from semdb.sql.rules.comparisons import compare_as_categories
from semdb.sql.rules.evidence import Evidence
from semdb.sql.rules.forms import USAGE, Forms
from semdb.sql.rules.marks import Marks
from semdb.sql.rules.naming import name_columns
from semdb.sql.rules.patterns import MISPLACED, STAND_IN, Patterns, without_patterns
from semdb.sql.rules.similarity import look_up_similarities
from semdb.sql.rules.views import open_views
from semdb.sql.scopes import HIDDEN, Scopes
from semdb.tables.connection import Params
from semdb.tables.scratch import scratch


def run_script(library: Library, sql: str, params: Params) -> Result | None:
    """The last statement's result, or None if the script is plain SQL after all."""
    script, queries = without_patterns(sql)
    statements, forms = Statement.all_in(script), FORMS | {STAND_IN} if queries else FORMS
    if queries and not statements:
        raise Error("A quote or a comment beside the MATCH is never closed.")
    if not any(s.may_use(forms) or defines_relation(s) for s in statements):
        return None
    connection, result = library.connection, None
    for statement in statements:
        given, result = params if statement is statements[-1] else None, None
        if defines_relation(statement):
            if STAND_IN in statement.calls():
                raise Error(MISPLACED)
            result = run_definition(library, statement, given)
        elif statement.may_use(forms):
            try:
                with connection.reading():
                    result = _run(library, statement, given, queries)
            except RecursionError:
                raise Error(TOO_DEEP) from None
        if result is None:
            with connection.direct() as duck:
                result = Result.of(duck.sql(statement.text, params=given), statement.text)
    assert result is not None
    result.sql = sql
    return result


def _run(
    library: Library, statement: Statement, params: Params, queries: Mapping[str, Query]
) -> Result | None:
    names = Functions.of(library.connection).forms
    matches = bool(queries) and STAND_IN in statement.calls()
    if not (matches or statement.may_use(names)):
        return None
    if len(statement.text) > LONGEST_QUERY:
        raise Error(TOO_LONG)
    try:
        tree = statement.tree()
    except Error:
        # A name before a bracket need not be a call, and DuckDB may know the syntax.
        if not (matches or statement.has_clause) and _is_plain(library, statement, params):
            return None
        raise
    predicts = bool(calls_to({CLAUSE, *names & USAGE.keys()}, tree))
    if not (matches or predicts or calls_to(names, tree) or statement.lists_predictions()):
        return None
    patterns = Patterns(tree, queries)
    named = _by_name(params, tree, patterns.parameters)
    if matches:
        predicts |= patterns.prepare(library, named)
    _check_place(tree, predicts)
    if statement.explain and not isinstance(tree, exp.Query):
        raise Error("With semdb's forms, EXPLAIN takes a SELECT.")
    if isinstance(tree, exp.Create) and already_exists(library, tree):
        return Result.of(None, statement.text)
    probes = Probes(library.connection, named)
    open_views(library, tree)
    name_columns(tree, names)
    forms = Forms(Scopes(library, tree), probes)
    try:
        patterns.answer(forms.scopes, names)
        forms.explanations |= patterns.notes
        return _answer(statement, forms, predicts)
    except duckdb.Error as error:
        raise Error(_in_the_users_words(error, forms.spellings)) from None


def _answer(statement: Statement, forms: Forms, predicts: bool) -> Result:
    library, tree, marks = forms.scopes.library, forms.scopes.tree, []
    evidence: list[str | bool] = []
    query = tree.expression if isinstance(tree, exp.Create) else tree
    if predicts:
        forms.rewrite()
        compare_as_categories(forms)
        if isinstance(query, exp.Query) and not statement.explain:
            marks = Marks(forms).of_result(query.unnest())
            if query is tree and any(isinstance(mark, str) for mark in marks):
                evidence = Evidence(forms).of_result(query.unnest())
        forms.finish()
    look_up_similarities(tree, forms.probes, library.space)

    result = Result.of(forms.probes.bind(tree, statement.explain), statement.text)
    if not isinstance(tree, exp.Query):
        library.connection.changed()
    if predicts and isinstance(tree, exp.Create):
        trace_copy(library, tree, marks)
    elif predicts and isinstance(tree, exp.Query | exp.Pivot) and not statement.explain:
        result = result.marked(marks, HIDDEN, list(forms.explanations), evidence)
    return result


def _is_plain(library: Library, statement: Statement, params: Params) -> bool:
    if scratch().extract_statements(statement.text)[0].type != duckdb.StatementType.SELECT:
        return True
    try:
        return bool(library.connection.duck.sql(statement.text, params=params).columns)
    except duckdb.Error:
        return False


def _in_the_users_words(error: duckdb.Error, spellings: Mapping[str, str]) -> str:
    """DuckDB's message, without the rewritten query and its hidden columns."""
    message = str(error).partition("\n\nLINE")[0]
    hidden = f'"(?:[^"\\n]*\\.)?({HIDDEN}\\d+)"'
    while (shorter := re.sub(f"(?<=: ){hidden}, |, {hidden}", "", message)) != message:
        message = shorter  # they are not among the nearest names
    return re.sub(hidden, lambda found: spellings.get(found[1], "a prediction"), message)


def _check_place(tree: exp.Expr, predicts: bool) -> None:
    if predicts and tree.find(exp.Insert, exp.Update, exp.Merge, exp.Delete):
        raise Error(
            "Predictions cannot be used in UPDATE, INSERT, MERGE or DELETE, where nothing could "
            "trace or undo them. Use db.backfill(table, column), which logs each cell. "
            "A MATCH ... WITH CONFIDENCE 1 gives recorded answers only, and may be used."
        )
    if isinstance(tree, exp.Create) and tree.kind != "TABLE":
        raise Error(
            f"A {(tree.kind or 'definition').lower()} cannot hold semdb's forms, as DuckDB alone "
            "could not run it. Use CREATE TABLE AS, or use the forms when you query it."
        )


def _by_name(params: Params, tree: exp.Expr, in_patterns: set[str]) -> Mapping[str, Any]:
    given = params.items() if isinstance(params, Mapping) else enumerate(params or [], 1)
    named = {str(name).lower(): value for name, value in given}
    used = {holder.name.lower() for holder in tree.find_all(exp.Placeholder)} | in_patterns
    if missing := used - named.keys():
        raise Error(f"No value was given for the parameter ${min(missing)}.")
    if unused := named.keys() - used:
        raise Error(f"A value was given for the parameter ${min(unused)}, which the query lacks.")
    return named
