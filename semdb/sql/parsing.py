"""From text to a tree. The text is edited by its tokens, so that sqlglot's own parser will do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count, groupby

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokens import Token, TokenType

from semdb.errors import Error
from semdb.sql.nodes import CLAUSE, DIALECT
from semdb.tables.scratch import parses

# sqlglot renames and rewrites the functions that it knows, so they pass through it disguised.
_DISGUISE = "semdb_function_"
_SPECIAL_SYNTAX = {
    *("cast", "try_cast", "extract", "trim", "position", "substring", "overlay", "columns"),
    *("lag", "lead", "first_value", "last_value", "nth_value", "any_value", "unnest", "try"),
}
_AFTER_FROM = {
    *(TokenType.WHERE, TokenType.GROUP_BY, TokenType.HAVING, TokenType.QUALIFY),
    *(TokenType.WINDOW, TokenType.ORDER_BY, TokenType.LIMIT, TokenType.OFFSET, TokenType.SELECT),
}
_AFTER_ITEMS = {
    *_AFTER_FROM,
    TokenType.FROM,
    TokenType.UNION,
    TokenType.EXCEPT,
    TokenType.INTERSECT,
}
_BRACKETS = {
    **dict.fromkeys((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE), 1),
    **dict.fromkeys((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE), -1),
}
_NOT_A_NAME = {
    *_AFTER_FROM,
    *(TokenType.COMMA, TokenType.DOT, TokenType.L_PAREN, TokenType.R_PAREN, TokenType.ON),
    *(TokenType.FROM, TokenType.JOIN, TokenType.USING, TokenType.ALIAS, TokenType.UNION),
    *(TokenType.AND, TokenType.OR, TokenType.NOT, TokenType.IS, TokenType.IN, TokenType.LIKE),
    *(TokenType.INNER, TokenType.CROSS, TokenType.LEFT, TokenType.RIGHT, TokenType.FULL),
    *(TokenType.BETWEEN, TokenType.ASC, TokenType.DESC, TokenType.STRING),
}
_EXPLAIN = re.compile(r"explain\b\s*(analy[sz]e\b|\(\s*(analy[sz]e|format)\b[^)]*\))?", re.I)
TOO_DEEP = "The query is nested too deeply. Split it into steps."
_CLAUSE_FORM = "The clause is written: FROM table PREDICT column, column WITH CONFIDENCE 0.8"


class Statement:
    """One statement's tokens."""

    def __init__(self, script: str, tokens: list[Token]) -> None:
        self.text = script[tokens[0].start : tokens[-1].end + 1]
        self.explain = ""
        """EXPLAIN with its options, if the statement starts so. The tokens are of what follows."""
        if start := _EXPLAIN.match(self.text):
            script = self.text[start.end() :]
            self.explain, tokens = start[0], _tokens(script) or tokens[:1]
        self.tokens = tokens
        self._spelt = [script[token.start : token.end + 1] for token in tokens]
        # Spacing is kept, as it tells apart such things as `$1` and `1.e`.
        pairs = zip(tokens, [*tokens[1:], tokens[-1]], strict=True)
        self._spaces = [" " * (after.start > token.end + 1) for token, after in pairs]

    @classmethod
    def all_in(cls, script: str) -> list[Statement]:
        parts = groupby(_tokens(script), lambda token: token.token_type == TokenType.SEMICOLON)
        return [cls(script, list(part)) for is_end, part in parts if not is_end]

    def spelt(self, start: int, end: int) -> str:
        """Some of the tokens as they were written."""
        return "".join(map(str.__add__, self._spelt[start:end], self._spaces[start:end]))

    def calls(self) -> set[str]:
        return {self._word(i) for i in range(len(self.tokens)) if self._is_call(i)}

    @cached_property
    def has_clause(self) -> bool:
        return any(self._clauses()) and not parses(self.text)

    def may_use(self, forms: frozenset[str]) -> bool:
        return bool(self.calls() & forms) or self.has_clause or self.lists_predictions()

    def lists_predictions(self) -> bool:
        return any(
            [self._word(i), self._word(i + 1), self._word(i + 2)] == ["semdb", ".", "predictions"]
            for i in range(len(self.tokens))
        )

    def tree(self) -> exp.Expr:
        """With each `?` numbered, and each clause as a join to `CLAUSE(bar, column, ...)`.

        Each item of a SELECT has in `meta["text"]` how it was written.
        """
        spelt, numbers = list(self._spelt), count(1)
        for i, token in enumerate(self.tokens):
            if token.token_type == TokenType.PLACEHOLDER and spelt[i] == "?":
                spelt[i] = f" ${next(numbers)} "
            elif token.token_type == TokenType.VAR and self._is_call(i):
                known = token.text.upper() in DIALECT.parser_class.FUNCTIONS
                if known and self._word(i) not in _SPECIAL_SYNTAX:
                    spelt[i] = _DISGUISE + spelt[i]
        spelt = [text + space for text, space in zip(spelt, self._spaces, strict=True)]
        items = {}
        for i, token in enumerate(self.tokens):
            if token.token_type == TokenType.SELECT:
                items[i] = ["".join(spelt[item]).replace(_DISGUISE, "") for item in self._items(i)]
                spelt[i] += f"/*{i}*/ "  # by which it is known again in the tree
        for start, end_of_from in self._clauses() if self.has_clause else ():
            names, bar, end = self._clause_at(start)
            call = f"{CLAUSE}({''.join(spelt[bar]) or 'NULL'}, {''.join(spelt[names])})"
            spelt[start:end] = [""] * (end - start)
            spelt[end_of_from] = f" CROSS JOIN {call} {spelt[end_of_from]}"
        tree = _restored(_parse("".join(spelt)))
        for select in tree.find_all(exp.Select):
            texts = items[int(select.comments[0])] if select.comments else []
            if len(texts) == len(select.expressions):
                for item, text in zip(select.expressions, texts, strict=True):
                    item.meta["text"] = text
        return tree

    def _items(self, select: int) -> Iterator[slice]:
        """The tokens of each item of a SELECT."""
        start = i = select + 1 + (self._type(select + 1) in (TokenType.DISTINCT, TokenType.ALL))
        depth, in_distinct_on = 0, self._type(start) == TokenType.ON
        while (kind := self._type(i)) is not None:
            depth += _BRACKETS.get(kind, 0)
            ends = kind in _AFTER_ITEMS and self._type(i - 1) != TokenType.DISTINCT
            if depth < 0 or (depth == 0 and ends):
                break
            if depth == 0 and kind == TokenType.COMMA:
                yield slice(start, i)
                start = i + 1
            elif depth == 0 and kind == TokenType.R_PAREN and in_distinct_on:
                start, in_distinct_on = i + 1, False
            i += 1
        if start < i:
            yield slice(start, i)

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
            elif end is not None and self._starts_clause(i):
                yield i, i if end == -1 else end

    def _starts_clause(self, i: int) -> bool:
        is_a_name = self._type(i - 1) in (TokenType.FROM, TokenType.JOIN, TokenType.DOT)
        return self._spelt[i].lower() == "predict" and self._is_name(i + 1) and not is_a_name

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


def _tokens(sql: str) -> list[Token]:
    try:
        return DIALECT.tokenize(sql)
    except SqlglotError:
        return []  # DuckDB will say what is wrong


def _parse(sql: str) -> exp.Expr:
    try:
        # sqlglot backtracks, which for some nestings doubles its work with each level.
        return sqlglot.parse_one(sql, DIALECT, max_nodes=20_000 + 2 * len(sql))
    except ParseError as error:
        first = error.errors[0] if error.errors else {}
        if first.get("description", "").startswith("Maximum"):
            raise Error(TOO_DEEP) from None
        near = first.get("highlight", "").removeprefix(_DISGUISE)
        raise Error(
            f"The query cannot be read near {near!r}. Mend it there or, if DuckDB accepts that "
            "syntax, put the PREDICT query into a table with CREATE TABLE AS and query that."
        ) from None


def _restored(tree: exp.Expr) -> exp.Expr:
    for node in tree.find_all(exp.Anonymous, exp.Identifier, exp.Var):
        if isinstance(node.this, str) and not node.args.get("quoted"):
            node.set("this", node.this.removeprefix(_DISGUISE))
    # Before a chained call, as in `t.note.upper()`, sqlglot takes columns for bare names.
    chains = [dot.this for dot in tree.find_all(exp.Dot) if isinstance(dot.expression, exp.Func)]
    for name in [name for chain in chains for name in chain.find_all(exp.Identifier)]:
        outer = name.parent
        if isinstance(outer, exp.Dot) and isinstance(outer.expression, exp.Identifier):
            if name is outer.this:
                outer.replace(exp.Column(this=outer.expression.copy(), table=name.copy()))
        elif isinstance(outer, exp.Dot | exp.Anonymous | exp.Paren):
            name.replace(exp.Column(this=name.copy()))
    return tree
