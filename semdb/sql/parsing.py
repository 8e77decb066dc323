"""From text to a tree. The text is edited by its tokens, so that sqlglot's own parser will do."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import count, groupby

import sqlglot
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError
from sqlglot.tokens import Token, TokenType

from semdb.errors import Error
from semdb.tables.scratch import parses

CLAUSE = "semdb_clause"
# sqlglot renames and rewrites the functions that it knows, so they pass through it disguised.
_DISGUISE = "semdb_function_"
_SPECIAL_SYNTAX = {
    *("cast", "try_cast", "extract", "trim", "position", "substring", "overlay", "columns"),
    *("lag", "lead", "first_value", "last_value", "nth_value", "any_value", "unnest", "try"),
}
_DIALECT = DuckDB()
_AFTER_FROM = {
    *(TokenType.WHERE, TokenType.GROUP_BY, TokenType.HAVING, TokenType.QUALIFY),
    *(TokenType.WINDOW, TokenType.ORDER_BY, TokenType.LIMIT, TokenType.OFFSET, TokenType.SELECT),
}
_NOT_A_NAME = {
    *_AFTER_FROM,
    *(TokenType.COMMA, TokenType.DOT, TokenType.L_PAREN, TokenType.R_PAREN, TokenType.ON),
    *(TokenType.FROM, TokenType.JOIN, TokenType.USING, TokenType.ALIAS, TokenType.UNION),
    *(TokenType.AND, TokenType.OR, TokenType.NOT, TokenType.IS, TokenType.IN, TokenType.LIKE),
    *(TokenType.INNER, TokenType.CROSS, TokenType.LEFT, TokenType.RIGHT, TokenType.FULL),
    *(TokenType.BETWEEN, TokenType.ASC, TokenType.DESC, TokenType.STRING),
}
_CLAUSE_FORM = "The clause is written: FROM table PREDICT column, column WITH CONFIDENCE 0.8"


class Statement:
    """One statement's tokens."""

    def __init__(self, script: str, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.text = script[tokens[0].start : tokens[-1].end + 1]
        self._spelt = [script[token.start : token.end + 1] for token in tokens]
        # Spacing is kept, as it tells apart such things as `$1` and `1.e`.
        pairs = zip(tokens, [*tokens[1:], tokens[-1]], strict=True)
        self._spaces = [" " * (after.start > token.end + 1) for token, after in pairs]

    @classmethod
    def all_in(cls, script: str) -> list[Statement]:
        try:
            tokens = _DIALECT.tokenize(script)
        except SqlglotError:
            return []  # DuckDB will say what is wrong
        parts = groupby(tokens, lambda token: token.token_type == TokenType.SEMICOLON)
        return [cls(script, list(part)) for is_end, part in parts if not is_end]

    def calls(self) -> set[str]:
        return {self._word(i) for i in range(len(self.tokens)) if self._is_call(i)}

    def has_clause(self) -> bool:
        return any(self._clauses()) and not parses(self.text)

    def lists_predictions(self) -> bool:
        return any(
            [self._word(i), self._word(i + 1), self._word(i + 2)] == ["semdb", ".", "predictions"]
            for i in range(len(self.tokens))
        )

    def tree(self) -> exp.Expr:
        """With each `?` numbered, and each clause as a join to `CLAUSE(bar, column, ...)`."""
        spelt, numbers = list(self._spelt), count(1)
        for i, token in enumerate(self.tokens):
            if token.token_type == TokenType.PLACEHOLDER and spelt[i] == "?":
                spelt[i] = f" ${next(numbers)} "
            elif token.token_type == TokenType.VAR and self._is_call(i):
                known = token.text.upper() in _DIALECT.parser_class.FUNCTIONS
                if known and self._word(i) not in _SPECIAL_SYNTAX:
                    spelt[i] = _DISGUISE + spelt[i]
        spelt = [text + space for text, space in zip(spelt, self._spaces, strict=True)]
        for start, end_of_from in self._clauses() if self.has_clause() else ():
            names, bar, end = self._clause_at(start)
            call = f"{CLAUSE}({''.join(spelt[bar]) or 'NULL'}, {''.join(spelt[names])})"
            spelt[start:end] = [""] * (end - start)
            spelt[end_of_from] = f" CROSS JOIN {call} {spelt[end_of_from]}"
        return _undisguised(_parse("".join(spelt)))

    def _type(self, i: int) -> TokenType | None:
        return self.tokens[i].token_type if 0 <= i < len(self.tokens) else None

    def _word(self, i: int) -> str:
        unspoken = self._type(i) in (None, TokenType.STRING)
        return "" if unspoken else self.tokens[i].text.lower()

    def _is_call(self, i: int) -> bool:
        return self._type(i + 1) == TokenType.L_PAREN and self._type(i - 1) != TokenType.DOT

    def _is_name(self, i: int) -> bool:
        quoted = self._type(i) == TokenType.IDENTIFIER
        return quoted or (self._word(i).isidentifier() and self._type(i) not in _NOT_A_NAME)

    def _clauses(self) -> Iterator[tuple[int, int]]:
        """Where each clause starts, and where the FROM ends that it belongs to."""
        # For each open bracket: None before FROM, -1 within it, then where it ended.
        ends: list[int | None] = [None]
        for i, token in enumerate(self.tokens):
            kind, end = token.token_type, ends[-1]
            if kind == TokenType.L_PAREN:
                ends.append(None)
            elif kind == TokenType.R_PAREN and len(ends) > 1:
                ends.pop()
            elif kind == TokenType.FROM and self._type(i - 1) != TokenType.DISTINCT:
                ends[-1] = -1
            elif kind in _AFTER_FROM and end == -1:
                ends[-1] = i
            elif end is not None and self._spelt[i].lower() == "predict" and self._is_name(i + 1):
                if self._type(i - 1) not in (TokenType.FROM, TokenType.JOIN, TokenType.DOT):
                    yield i, i if end == -1 else end

    def _clause_at(self, start: int) -> tuple[slice, slice, int]:
        """The tokens of the clause's names and of its bar, and its end."""
        end = start + 2
        while self._type(end) in (TokenType.COMMA, TokenType.DOT):
            if not self._word(end + 1):
                raise Error(f"A column's name is missing after PREDICT. {_CLAUSE_FORM}")
            end += 2
        names = slice(start + 1, end)
        if self._word(end) != "with":
            return names, slice(0, 0), end
        last = end + 2 + (self._type(end + 2) in (TokenType.PARAMETER, TokenType.DOT))
        stated = last > end + 2 or self._type(last) in (TokenType.NUMBER, TokenType.PLACEHOLDER)
        if self._word(end + 1) != "confidence" or not stated or self._word(last + 1) == "%":
            raise Error(f"WITH CONFIDENCE takes a number from 0 to 1. {_CLAUSE_FORM}")
        return names, slice(end + 2, last + 1), last + 1


def parse(sql: str) -> exp.Expr:
    return Statement.all_in(sql)[0].tree()


def verbatim(sql: str) -> exp.Expr:
    """SQL of ours, as a node that is written out as it stands."""
    return exp.Var(this=sql)


def write(node: exp.Expr) -> str:
    try:
        return node.sql(
            _DIALECT, normalize_functions=False, comments=False, unsupported_level=ErrorLevel.RAISE
        )
    except SqlglotError as error:
        raise Error(f"This SQL cannot be combined with semdb's forms: {error}") from None


def name_of(call: exp.Expr) -> str:
    """A function's name in lower case, or "" for any other node."""
    if isinstance(call, exp.Anonymous):
        return (
            ""
            if isinstance(call.parent, exp.Dot) and call.arg_key == "expression"
            else call.name.lower()
        )
    return call.sql_name().lower() if isinstance(call, exp.Func) else ""


def calls_to(names: Collection[str], node: exp.Expr) -> list[exp.Anonymous]:
    """The innermost first."""
    return [call for call in node.find_all(exp.Anonymous) if name_of(call) in names][::-1]


def _parse(sql: str) -> exp.Expr:
    try:
        return sqlglot.parse_one(sql, _DIALECT)
    except ParseError as error:
        first = error.errors[0] if error.errors else {}
        near = first.get("highlight", "").removeprefix(_DISGUISE)
        raise Error(
            f"The query cannot be read near {near!r}. Mend it there or, if DuckDB accepts that "
            "syntax, put the PREDICT query into a table with CREATE TABLE AS and query that."
        ) from None


def _undisguised(tree: exp.Expr) -> exp.Expr:
    for node in tree.find_all(exp.Anonymous, exp.Identifier, exp.Var):
        if isinstance(node.this, str) and not node.args.get("quoted"):
            node.set("this", node.this.removeprefix(_DISGUISE))
    return tree
