"""Reading conditions and calculations, in Cypher's spelling or SQL's."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator

from semdb.errors import Error
from semdb.match.syntax.atoms import Atoms
from semdb.match.syntax.tree import IN_LIST, Constant, Expression, Logic, Operation, Pattern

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


class Expressions(Atoms):
    @abstractmethod
    def inner_pattern(self) -> Pattern | None:
        """The pattern that starts here, if one does."""

    def expression(self) -> Expression:
        with self.nested():
            return self._joined("OR")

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
        if chain := tuple(self._comparisons(left)):
            return Logic("AND", chain) if chain[1:] else chain[0]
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

    def _comparisons(self, left: Expression) -> Iterator[Expression]:
        """Several, for `1 < x <= 9`."""
        while keys := next((keys for keys in COMPARISONS if self.takes(*keys)), None):
            yield Operation(COMPARISONS[keys], (left, right := self._arithmetic()))
            left = right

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
            sign = self.take().key
            parts.append(self._arithmetic(level + 1))
            if len(parts) > LONGEST_CHAIN:
                raise Error(f"A calculation in MATCH may have at most {LONGEST_CHAIN} terms.")
            # Cypher joins texts with +.
            is_text = any(isinstance(part, Constant) and part.sql[0] == "'" for part in parts)
            template += f" {'||' if is_text and sign == '+' else sign} {{}}"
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
