"""Reading conditions and values, in Cypher's spelling or SQL's."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator

from semdb.errors import Error, unknown
from semdb.match.syntax.cursor import Cursor
from semdb.match.syntax.lexer import Token
from semdb.match.syntax.refusals import EACH_PROPERTY, UNSUPPORTED, UNSUPPORTED_CALLS, unsupported
from semdb.match.syntax.tree import (
    IN_LIST,
    Call,
    Constant,
    Expression,
    Labelled,
    Logic,
    Operation,
    Parameter,
    Pattern,
    Property,
    Variable,
)
from semdb.tables.quoting import literal

_NO = ((), ("NOT",))
COMPARISONS = {
    **{(sign,): f"{{}} {sign} {{}}" for sign in ("=", "<>", "<", "<=", ">", ">=")},
    ("!=",): "{} <> {}",
    ("=~",): "regexp_full_match({}, {})",
    ("STARTS", "WITH"): "starts_with({}, {})",
    ("ENDS", "WITH"): "ends_with({}, {})",
    ("CONTAINS",): "contains({}, {})",
    **{
        (*no, word): f"{{}} {' '.join([*no, word])} {{}}"
        for no in _NO
        for word in ("LIKE", "ILIKE")
    },
}
ARITHMETIC = (("||",), ("+", "-"), ("*", "/", "%"), ("^",))
LONGEST_CHAIN = 100
_TYPE = re.compile(
    r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|VARCHAR|TEXT|BOOL(EAN)?|DATE|TIME(STAMP)?"
)
_KEYWORDS = {"RETURN", "WHERE", "MATCH", "LIMIT", "ORDER", "UNION", "AND", "OR", "AS", *UNSUPPORTED}


class Expressions(Cursor, ABC):
    def __init__(self, script: str, tokens: list[Token], numbers: Iterator[int]) -> None:
        """`numbers` names each `?`."""
        super().__init__(script, tokens)
        self.scope: dict[str, Expression] = {}
        self.parameters: set[str] = set()
        self._numbers = numbers

    @abstractmethod
    def inner_pattern(self) -> Pattern | None:
        """The pattern that starts here, if one does."""

    def expression(self) -> Expression:
        with self.nested():
            return self._joined("OR")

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

    def _joined(self, operator: str) -> Expression:
        parts: list[Expression] = []
        while not parts or self.takes(operator):
            parts.append(self._joined("AND") if operator == "OR" else self._negated())
        return Logic(operator, tuple(parts)) if parts[1:] else parts[0]

    def _negated(self) -> Expression:
        if self.takes("NOT"):
            with self.nested():
                return Logic("NOT", (self._negated(),))
        left = self._arithmetic()
        for keys, template in COMPARISONS.items():
            if self.takes(*keys):
                return Operation(template, (left, self._arithmetic()))
        if self.takes("IN"):
            return self._among(left)
        if self.takes("NOT", "IN"):
            return Logic("NOT", (self._among(left),))
        for words in ("IS NULL", "IS NOT NULL"):
            if self.takes(*words.split()):
                return Operation(f"{{}} {words}", (left,))
        for words in ("BETWEEN", "NOT BETWEEN"):
            if self.takes(*words.split()):
                low = self._arithmetic()
                self.expect("AND")
                return Operation(f"{{}} {words} {{}} AND {{}}", (left, low, self._arithmetic()))
        return left

    def _among(self, value: Expression) -> Expression:
        if self.peek().key not in ("(", "["):
            return Operation(IN_LIST, (value, self._arithmetic()))
        options = self.expressions(")" if self.take().key == "(" else "]")
        template = (
            f"{{}} IN ({', '.join(['{}'] * len(options))})" if options else "false AND {} IS NULL"
        )
        return Operation(template, (value, *options))

    def _arithmetic(self, level: int = 0) -> Expression:
        if level == len(ARITHMETIC):
            return self._signed()
        template, parts = "{}", [self._arithmetic(level + 1)]
        while self.peek().key in ARITHMETIC[level]:
            template += f" {self.take().key} {{}}"
            parts.append(self._arithmetic(level + 1))
        if len(parts) > LONGEST_CHAIN:
            raise Error(f"A calculation in MATCH may have at most {LONGEST_CHAIN} terms.")
        # Cypher joins texts with +.
        if any(isinstance(part, Constant) and part.sql.startswith("'") for part in parts):
            template = template.replace("+", "||")
        return Operation(template, tuple(parts)) if parts[1:] else parts[0]

    def _signed(self) -> Expression:
        if self.takes("-"):
            with self.nested():
                return Operation("- {}", (self._signed(),))
        value = self.inner_pattern() or self._atom()
        if self.takes("::"):
            value = self._cast(value)
        if self.takes("["):
            # Cypher counts from 0, and DuckDB from 1.
            value = Operation(
                "list_extract({0}, {1} + ({1} >= 0)::INT)", (value, self.expression())
            )
            self.expect("]")
        return value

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
            return Property(found, self.name("a property"))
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
        return Call(name, parts, distinct)

    def _cast(self, value: Expression) -> Expression:
        if not _TYPE.fullmatch(self.peek().key):
            raise self.expected("a type such as INTEGER, DOUBLE, VARCHAR or DATE")
        return Operation(f"CAST({{}} AS {self.take().key})", (value,))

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
