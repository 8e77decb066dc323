"""Rule: each MATCH is cut out of the text, and its answers come back as a SELECT with marks."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from semdb.errors import Error
from semdb.match.syntax.lexer import Token, tokens_from
from semdb.match.syntax.parser import Parser
from semdb.match.syntax.tree import Query
from semdb.relations.library import Library
from semdb.sql.functions import Functions
from semdb.sql.nodes import calls_to, name_of, verbatim
from semdb.sql.scopes import Scopes
from semdb.sql.sources import body_of, column_of, visible_from
from semdb.tables.scratch import parses

if TYPE_CHECKING:
    from semdb.match.answers import Answers, Request

STAND_IN = "semdb_match"
MOST_PATTERNS = 50
MISPLACED = "This statement cannot hold a MATCH. Put its rows in a table first, by CREATE TABLE AS."
_SQL_TOKEN = re.compile(
    r"""(?P<gap>\s+|--[^\n]*|/\*.*?(?:\*/|\Z))
    |[eE]'(?:[^'\\]|\\.)*+'?|'[^']*'?|"[^"]*"?|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|\Z)|\w+|.""",
    re.S | re.X,
)
_START = re.compile(r"(optional\s+)?match\b\s*(\w++[\s=]*+){0,3}[(/-]", re.I)
_BEFORE_QUERY = {"(", ")", "as", "explain", "analyze", "analyse", "union", "all"}


def without_patterns(sql: str) -> tuple[str, dict[str, Query]]:
    """The script with a stand-in for each MATCH, and each `?` numbered, and the queries."""
    # Only an arrow that DuckDB takes for a comment could make it accept a MATCH.
    if not re.search(r"\bmatch\b", sql, re.I) or ("--" not in sql and parses(sql)):
        return sql, {}
    queries: dict[str, Query] = {}
    pieces, at, last, numbers, tries = [], 0, ";", count(1), 0
    while found := _SQL_TOKEN.match(sql, at):
        text, at, word = found[0], found.end(), found[0].lower()
        may_start = last in _BEFORE_QUERY and _START.match(sql, found.start())
        if may_start or (last == ";" and word in ("match", "optional")):
            if (tries := tries + 1) > MOST_PATTERNS:
                if parses(sql):
                    return sql, {}
                raise Error(f"A script may have at most {MOST_PATTERNS} MATCH queries.")
            tokens = list(tokens_from(sql, found.start()))
            if last == ";" or _returns(tokens):
                queries[name := str(len(queries))] = Parser(sql, tokens, numbers).query()
                text, at = f"SELECT * FROM {STAND_IN}({name}) ", tokens[-1].end
        numbers = count(1) if word == ";" else numbers
        pieces.append(f" ${next(numbers)} " if word == "?" else text)
        last = last if found["gap"] else word
    return ("".join(pieces), queries) if queries else (sql, {})


def _returns(tokens: list[Token]) -> bool:
    """Whether RETURN follows a pattern, which in SQL it could do only as an alias."""
    ends = (at for at, token in enumerate(tokens[:-1]) if token.key == "RETURN")
    return any(tokens[at + 1].key not in (",", ")", "FROM") for at in ends)


class Patterns:
    """The MATCH queries of one statement."""

    def __init__(self, tree: exp.Expr, queries: Mapping[str, Query]) -> None:
        self._found = [
            (call.parent_select, queries[call.expressions[0].name])
            for call in calls_to({STAND_IN}, tree)
            if call.expressions and call.expressions[0].name in queries
        ]
        self.parameters = {name for _, query in self._found for name in query.parameters}
        self.notes: dict[str, None] = {}
        self._requests: list[Request] = []

    def prepare(self, library: Library, params: Mapping[str, Any]) -> bool:
        """Whether any of them may give predictions."""
        from semdb.graph.graph import Graph
        from semdb.match.answers import Request
        from semdb.match.setting import Setting

        if not self._found:
            raise Error(MISPLACED)
        aggregates = Functions.of(library.connection).aggregates
        setting = Setting(Graph.of(library), params, aggregates, self.notes)
        self._requests = [Request(setting, query) for _, query in self._found]
        return any(request.predicts for request in self._requests)

    def answer(self, scopes: Scopes, forms: frozenset[str]) -> None:
        for (select, query), request in zip(self._found, self._requests, strict=True):
            assert select is not None
            _fill(select, list(query.branches[0].items), request.answers(), scopes.library)
        for call in calls_to(forms - {"similarity"}, scopes.tree) if self._found else ():
            self._answer_from_outside(scopes, call)

    def _answer_from_outside(self, scopes: Scopes, call: exp.Anonymous) -> None:
        """A form on a column that a MATCH returned."""
        column = next(iter(call.expressions), None)
        if not isinstance(column, exp.Column):
            return
        source = scopes.find(list(visible_from(call)), column.table, column.name)
        if not source or (place := scopes.place(source, column.name)) is None:
            return
        if body := next((select for select, _ in self._found if select is body_of(source)), None):
            if name_of(call) != "confidence" or call.expressions[1:]:
                raise Error(
                    f"{column.name} comes from a MATCH, so only its CONFIDENCE can be asked here. "
                    "Return EVIDENCE(x) from the MATCH, or join the table to predict its columns."
                )
            hidden = scopes.publish(body, [verbatim(f"nullif(coalesce(m{place}, 1), 'NaN')")])
            call.replace(column_of(source, hidden))


def _fill(select: exp.Select, names: list[str], answers: Answers, library: Library) -> None:
    """Makes a stand-in select the answers."""
    if (alias := select.find_ancestor(exp.Alias)) and STAND_IN in alias.alias:
        alias.set("alias", exp.to_identifier(names[0], quoted=True))
    items, typed = [], []
    for place, (name, type) in enumerate(zip(names, answers.types, strict=True)):
        value, marks = exp.column(f"c{place}"), answers.rows[f"m{place}"]
        if marks.null_count < len(marks):
            value.meta["mark"] = partial(exp.column, f"m{place}")
            select.meta["predicted rows"] = True
        items.append(exp.alias_(value, name, quoted=True))
        typed.append(f"CAST(c{place} AS {type}) AS c{place}, m{place}")
    rows = verbatim(f"SELECT {', '.join(typed)} FROM {library.connection.lend(answers.rows)}")
    select.set("expressions", items)
    select.set("from_", exp.From(this=exp.Subquery(this=rows)))
