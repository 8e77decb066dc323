"""Reading single values: constants, parameters, variables, calls, CAST and CASE."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator

from semdb.errors import unknown
from semdb.match.syntax.cursor import Cursor
from semdb.match.syntax.lexer import Token
from semdb.match.syntax.refusals import EACH_PROPERTY, UNSUPPORTED, UNSUPPORTED_CALLS, unsupported
from semdb.match.syntax.tree import (
    Call,
    Constant,
    Expression,
    Labelled,
    Operation,
    Parameter,
    Pattern,
    Property,
    Variable,
)
from semdb.tables.quoting import literal

CYPHER_AGGREGATES = {
    "collect": "list",
    "stdev": "stddev",
    "stdevp": "stddev_pop",
    "percentilecont": "quantile_cont",
    "percentiledisc": "quantile_disc",
}
_PARTS_OF_TIME = {"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND"}
_TYPE = re.compile(
    r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|VARCHAR|TEXT|BOOL(EAN)?|DATE|TIME(STAMP)?"
    r"|DECIMAL|NUMERIC"
)
_KEYWORDS = {"RETURN", "WHERE", "MATCH", "LIMIT", "ORDER", "UNION", "AND", "OR", "AS", *UNSUPPORTED}


class Atoms(Cursor, ABC):
    def __init__(self, script: str, tokens: list[Token], numbers: Iterator[int]) -> None:
        """`numbers` names each `?`."""
        super().__init__(script, tokens)
        self.scope: dict[str, Expression] = {}
        self.parameters: set[str] = set()
        self._numbers = numbers

    @abstractmethod
    def expression(self) -> Expression: ...

    def expressions(self, closing: str) -> tuple[Expression, ...]:
        found = [] if self.sees(closing) else [self.expression()]
        while self.takes(","):
            found.append(self.expression())
        self.expect(closing)
        return tuple(found)

    def labels(self) -> tuple[str, ...]:
        """Alternatives, as in `:a|b`."""
        names: list[str] = []
        while not names or self.takes("|"):
            self.takes(":")
            if self.peek().key in ("!", "%", "("):
                raise unsupported(f"{self.peek().key!r} in a label", "Write WHERE NOT x:label.")
            names.append(self.name("a label or an edge type"))
            while self.sees(".") and self.sees_name(1):
                names[-1] += self.take().value + self.take().value
        return tuple(names)

    def _atom(self) -> Expression:
        token, after = self.peek(), self.peek(1)
        if token.kind == "number" or token.key in ("TRUE", "FALSE", "NULL"):
            return Constant(self.take().spelt)
        if token.kind == "text":
            return Constant(literal(self.take().value))
        if token.kind == "parameter":
            self.parameters.add(name := self.take().spelt[1:].lower() or str(next(self._numbers)))
            return Parameter(name)
        if token.key in ("DATE", "TIMESTAMP", "INTERVAL") and after.kind == "text":
            return Constant(f"{self.take().key} {literal(self.take().value)}")
        if token.key == "INTERVAL" and after.kind == "number" and self.peek(2).kind == "word":
            return Constant(" ".join(self.take().spelt for _ in range(3)))
        if self.takes("("):
            value = self.expression()
            self.expect(")")
            return value
        if self.takes("["):
            parts = self.expressions("]")
            return Operation(f"[{', '.join(['{}'] * len(parts))}]", parts)
        if token.key == "{" or (self.sees_name() and after.key == "{"):
            raise unsupported("maps, or COUNT { ... }", "Return each value, or count(*).")
        if (token.key in _KEYWORDS and token.value not in self.scope) or not self.sees_name():
            raise self.expected("a value")
        if token.key == "CASE" and token.value not in self.scope:
            return self._case()
        return self._call() if token.kind == "word" and after.key == "(" else self._named()

    def _named(self) -> Expression:
        name = self.take().value
        if name not in self.scope:
            raise unknown("variable", name, self.scope)
        found = self.scope[name]
        if isinstance(found, Variable) and self.takes("."):
            if self.sees("*"):
                raise unsupported(f"{name}.*", EACH_PROPERTY)
            found = Property(found, self.name("a property"))
            if self.sees(".") and self.peek(1).key in _PARTS_OF_TIME:
                self.take()
                return Call(self.take().key.lower(), (found,))
        if isinstance(found, Variable) and self.takes(":"):
            return Labelled(found, self.labels())
        return found

    def _call(self) -> Expression:
        name = self.take().value.lower()
        self.expect("(")
        if name in UNSUPPORTED_CALLS:
            raise unsupported(f"{name}(...)", UNSUPPORTED_CALLS[name])
        if name == "count" and self.takes("*", ")"):
            return Call(name, ())
        if name == "cast":
            value = self.expression()
            self.expect("AS")
            value = self._cast(value)
            self.expect(")")
            return value
        distinct, parts = self.takes("DISTINCT"), self.expressions(")")
        if name == "exists" and len(parts) == 1:
            return parts[0] if isinstance(parts[0], Pattern) else Operation("{} IS NOT NULL", parts)
        return Call(CYPHER_AGGREGATES.get(name, name), parts, distinct)

    def _cast(self, value: Expression) -> Expression:
        if not _TYPE.fullmatch(self.peek().key):
            raise self.expected("a type such as INTEGER, DOUBLE, VARCHAR or DATE")
        type = self.take().key
        if self.sees("(") and self.sees(",", ahead=2) and self.sees(")", ahead=4):
            digits = [self.take().spelt for _ in range(5)][1::2]
            if not "".join(digits).isdecimal():
                raise self.expected("two whole numbers, as in DECIMAL(9, 2),")
            type += f"({', '.join(digits)})"
        return Operation(f"CAST({{}} AS {type})", (value,))

    def _case(self) -> Expression:
        template = self.take().key
        parts: list[Expression] = []
        while not (parts and self.takes("END")):
            if self.peek().key in ("WHEN", "THEN", "ELSE"):
                template += f" {self.take().key}"
            elif parts:
                raise self.expected("WHEN, THEN, ELSE or END")
            template += " {}"
            parts.append(self.expression())
        return Operation(f"{template} END", tuple(parts))
