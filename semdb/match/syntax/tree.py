"""A MATCH query as it was understood."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

Lengths = tuple[int, int | None]
"""The fewest edges, and the most."""


@dataclass(frozen=True)
class Variable:
    number: int
    name: str
    """Empty if the pattern gave it none."""
    is_edge: bool = False

    @property
    def column(self) -> str:
        return f"v{self.number}"


@dataclass(frozen=True)
class Constant:
    sql: str


@dataclass(frozen=True)
class Parameter:
    name: str


@dataclass(frozen=True)
class Property:
    variable: Variable
    name: str


@dataclass(frozen=True)
class Labelled:
    """Whether a node has one of these labels, or an edge one of these types."""

    variable: Variable
    names: tuple[str, ...]


@dataclass(frozen=True)
class Operation:
    template: str
    """SQL, with `{}` for each part."""
    parts: tuple[Expression, ...]


@dataclass(frozen=True)
class Call:
    name: str
    parts: tuple[Expression, ...]
    distinct: bool = False


@dataclass(frozen=True)
class Logic:
    operator: str
    """AND, OR or NOT."""
    parts: tuple[Expression, ...]


@dataclass(frozen=True)
class Hop:
    edge: Variable
    head: Variable
    tail: Variable
    types: tuple[str, ...]
    """Any of these or, if there are none, any at all."""
    directed: bool
    lengths: Lengths | None = None
    """If it stands for a path."""


@dataclass(eq=False)
class Pattern:
    """Within a condition, it is true where it has a match."""

    nodes: list[Variable] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)
    conditions: list[Expression] = field(default_factory=list)
    outer: frozenset[Variable] = frozenset()
    """The variables that were known before it began."""

    @property
    def variables(self) -> frozenset[Variable]:
        read = (variables_of(condition) for condition in self.conditions)
        return frozenset(self.nodes).union((hop.edge for hop in self.hops), *read)


Expression = (
    Variable | Constant | Parameter | Property | Labelled | Operation | Call | Logic | Pattern
)


@dataclass
class Branch:
    """One MATCH ... RETURN of a query."""

    pattern: Pattern
    items: dict[str, Expression]
    distinct: bool


@dataclass
class Query:
    branches: list[Branch]
    distinct: bool = False
    """Whether they are joined by UNION, rather than by UNION ALL."""
    order: list[tuple[Expression | int, str]] = field(default_factory=list)
    """Each key, or the place of the returned column that it is, with its direction in SQL."""
    skip: Expression | None = None
    limit: Expression | None = None
    bar: Expression | None = None
    parameters: set[str] = field(default_factory=set)


LONGEST_PATH = 100
EQUAL = "{} = {}"
IN_LIST = "{} IN (SELECT unnest({}))"
ABOUT = ("confidence", "evidence")


def walk(expression: Expression) -> Iterator[Expression]:
    """It and all its parts, but not the insides of patterns."""
    yield expression
    if isinstance(expression, Operation | Call | Logic):
        for part in expression.parts:
            yield from walk(part)


def variables_of(expression: Expression) -> frozenset[Variable]:
    found: set[Variable] = set()
    for part in walk(expression):
        if isinstance(part, Pattern):
            found |= part.variables & part.outer
        elif isinstance(part, Property | Labelled):
            found.add(part.variable)
        elif isinstance(part, Variable):
            found.add(part)
    return frozenset(found)


def calls(expression: Expression) -> set[str]:
    return {part.name for part in walk(expression) if isinstance(part, Call)}


def is_about(expression: Expression) -> bool:
    """Whether it reads an answer's confidence or evidence."""
    return not calls(expression).isdisjoint(ABOUT)


def patterns_in(expression: Expression) -> list[Pattern]:
    return [part for part in walk(expression) if isinstance(part, Pattern)]


def conjuncts(condition: Expression) -> list[Expression]:
    if isinstance(condition, Logic) and condition.operator == "AND":
        return [found for part in condition.parts for found in conjuncts(part)]
    return [condition]
