"""Reading patterns: nodes, the hops between them, and their conditions."""

from __future__ import annotations

from collections.abc import Iterator

from semdb.errors import Error
from semdb.match.syntax.expressions import Expressions
from semdb.match.syntax.lexer import Token
from semdb.match.syntax.refusals import unsupported
from semdb.match.syntax.tree import (
    EQUAL,
    LONGEST_PATH,
    Hop,
    Labelled,
    Lengths,
    Operation,
    Pattern,
    Property,
    Variable,
    conjuncts,
    variables_of,
)

MOST_HOPS, MOST_NODES = 32, 64
_MODES = {"ANY", "ALL", "SHORTEST", "WALK", "TRAIL", "SIMPLE", "ACYCLIC", "DIFFERENT", "REPEATABLE"}
_MODES |= {"SHORTESTPATH", "ALLSHORTESTPATHS"}
_ARROWS = (("-", "["), ("-", "-"), ("-", ">"), ("<", "-"))
_ONE_OR_MORE = f"Write lengths from 1 to {LONGEST_PATH}, as in -[:type*1..3]-> or -[:type]->+."


class Patterns(Expressions):
    def __init__(self, script: str, tokens: list[Token], numbers: Iterator[int]) -> None:
        super().__init__(script, tokens, numbers)
        self._made: list[Variable] = []

    def paths(self, pattern: Pattern) -> None:
        self._path(pattern)
        while self.takes(","):
            self._path(pattern)
        if self.sees("|"):
            raise unsupported("'|' between paths", "Write [:one|other] for types, or use UNION.")

    def where(self, pattern: Pattern) -> None:
        if self.takes("WHERE"):
            pattern.conditions += conjuncts(self.expression())

    def inner_pattern(self) -> Pattern | None:
        closing = ""
        if self.takes("EXISTS", "{"):
            closing = "}"
        elif self.takes("EXISTS", "(", "MATCH"):
            closing = ")"
        elif not self._sees_path():
            return None
        around = dict(self.scope)
        pattern = Pattern(outer=frozenset(self._made))
        if closing:
            self.takes("MATCH")
            self.paths(pattern)
            self.where(pattern)
            self.expect(closing)
        else:
            self._path(pattern)
        self.scope = around
        return pattern

    def _sees_path(self) -> bool:
        """Whether a bracket opens a node that an arrow follows, rather than a calculation."""
        inside = self.peek(1 + self.sees_name(1)).key
        if not self.sees("(") or inside not in (")", ":", "{", "WHERE", "IS"):
            return False
        ahead, depth = 1, 1
        while depth and self.peek(ahead).kind != "end":
            depth += self.sees("(", ahead=ahead) - self.sees(")", ahead=ahead)
            ahead += 1
        return any(self.sees(*arrow, ahead=ahead) for arrow in _ARROWS)

    def _path(self, pattern: Pattern) -> None:
        if self.sees_name() and self.sees("=", ahead=1):
            raise unsupported("named paths", "EVIDENCE(x) gives the path of each answer.")
        if self.peek().key in _MODES:
            raise unsupported(self.peek().spelt, "Write the hops out. They may repeat an edge.")
        left = self._node(pattern)
        while self.peek().key in ("-", "<", "~"):
            if self.sees("~"):
                raise unsupported("'~' as an edge", "Write -[...]- for either direction.")
            backwards = self.takes("<")
            self.expect("-")
            edge, types, lengths = self._edge(pattern)
            forwards = self.takes(">")
            if self.sees("*"):
                raise unsupported("paths of no edges", _ONE_OR_MORE)
            if not lengths and self.takes("+"):
                lengths = self._lengths("")
            elif not lengths and self.takes("{"):
                lengths = self._lengths(",")
                self.expect("}")
            if lengths and (edge.name or any(edge in variables_of(c) for c in pattern.conditions)):
                raise unsupported(
                    "a name or properties on a hop of variable length", "Give it types only."
                )
            right = self._node(pattern)
            head, tail = (right, left) if backwards else (left, right)
            pattern.hops.append(Hop(edge, head, tail, types, forwards != backwards, lengths))
            left = right

    def _node(self, pattern: Pattern) -> Variable:
        self.expect("(")
        if self.sees("("):
            raise unsupported("paths in brackets", "Repeat one hop, as in -[:type*1..3]->.")
        node = self._named_or_not(is_edge=False)
        while self.takes(":") or self.takes("IS") or self.takes("&"):
            pattern.conditions.append(Labelled(node, self.labels()))
        self._properties(pattern, node)
        self.expect(")")
        pattern.nodes += [node] * (node not in pattern.nodes)
        return node

    def _edge(self, pattern: Pattern) -> tuple[Variable, tuple[str, ...], Lengths | None]:
        if not self.takes("["):
            self.takes("-")
            return self._variable("", is_edge=True), (), None
        edge = self._named_or_not(is_edge=True)
        types = self.labels() if self.takes(":") or self.takes("IS") else ()
        lengths = self._lengths("..") if self.takes("*") else None
        self._properties(pattern, edge)
        self.expect("]")
        self.expect("-")
        return edge, types, lengths

    def _lengths(self, separator: str) -> Lengths:
        """As in `2`, `2..3`, `2..`, `..3`, or nothing at all."""

        def number() -> int | None:
            if not separator or self.peek().kind != "number":
                return None
            if self.peek().spelt not in map(str, range(1, LONGEST_PATH + 1)):
                raise unsupported(f"paths of {self.peek().spelt:.9} edges", _ONE_OR_MORE)
            return int(self.take().spelt)

        fewest = number()
        most = number() if separator and self.takes(separator) else fewest
        if fewest and most and most < fewest:
            raise Error(f"No path has from {fewest} to {most} edges. Put the smaller number first.")
        return fewest or 1, most

    def _properties(self, pattern: Pattern, variable: Variable) -> None:
        if self.peek().kind == "parameter":
            raise unsupported("a parameter for all properties", "Write {name: $name}.")
        if self.takes("{"):
            while not self.takes("}"):
                name = self.name("a property")
                self.expect(":")
                equal = Operation(EQUAL, (Property(variable, name), self.expression()))
                pattern.conditions.append(equal)
                if not self.sees("}"):
                    self.expect(",")
        self.where(pattern)

    def _named_or_not(self, is_edge: bool) -> Variable:
        is_named = self.sees_name() and self.peek().key not in ("WHERE", "IS")
        return self._variable(self.name("a variable") if is_named else "", is_edge)

    def _variable(self, name: str, is_edge: bool) -> Variable:
        if isinstance(known := self.scope.get(name), Variable):
            if is_edge or known.is_edge:
                raise Error(f"The name {name!r} is taken. Give each edge a name of its own.")
            return known
        most, what = (MOST_HOPS, "hops") if is_edge else (MOST_NODES, "nodes")
        if sum(made.is_edge == is_edge for made in self._made) >= most:
            raise Error(f"A MATCH may have at most {most} {what} in all. Split it into steps.")
        self._made.append(variable := Variable(len(self._made), name, is_edge))
        if name:
            self.scope[name] = variable
        return variable
