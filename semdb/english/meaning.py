"""What a question means: a query over fields and rows, not yet written as SQL."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, TypeAlias

from semdb.tables.schema import Link

Kind = Literal["number", "date", "text", "flag"]
SEPARATOR = " *[,;|] *"
"""What stands between the tags of a cell that lists several."""
FOLDS = ("avg", "median")
"""What may be taken of the counts of groups."""
Places = Literal["first", "alone", "percent", "ends", "average"]
"""The first so many, that place alone, the first so many percent, the first and the last, or all
that come before the average."""


@dataclass(frozen=True)
class Field:
    table: str
    column: str
    kind: Kind = field(compare=False)
    step: str = ""
    """A taught relation or world fact to go on to from the column."""
    via: Link | None = None
    """Where set, the field is that of the row which this link names."""
    part: str = ""
    """What is made of the column: a date's year or month, or with `other` a sum or the like."""
    other: Field | Decimal | tuple[str, ...] | None = None

    @property
    def home(self) -> str:
        """The table whose rows have it."""
        return self.via.table if self.via else self.table

    @property
    def name(self) -> str:
        if self.other is None:
            return self.part or self.step or self.column
        other = self.other[0] if isinstance(self.other, tuple) else self.other
        return f"{self.column} {self.part} {getattr(other, 'name', other)}".replace(" ", "_")

    @property
    def vias(self) -> list[Link]:
        """The links to the other rows that it reads."""
        return list(filter(None, (self.via, getattr(self.other, "via", None))))


@dataclass(frozen=True)
class Rows:
    home: str


@dataclass(frozen=True)
class Aggregate:
    function: str
    of: Field | Rows | None
    """None while it is still to be told from the rest of the question."""
    against: Field | None = None
    """The other side of a correlation."""

    @property
    def home(self) -> str:
        return self.of.home if self.of else ""


Term: TypeAlias = Field | Rows | Aggregate


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    """The first moment after it."""
    yearless: bool = False
    """A month of any year."""
    weekdays: tuple[str, ...] = ()
    """Where set, it is these days of any week."""


@dataclass(frozen=True)
class Quartile:
    """The bar that makes a vague word exact. It is looked up before the query is written."""

    level: float


@dataclass(frozen=True)
class Compare:
    """`in` takes a tuple, `null` nothing, and the others a value, field, `Quartile` or `Query`."""

    term: Term
    op: str
    operand: Any = None


@dataclass(frozen=True)
class Junction:
    word: Literal["AND", "OR"]
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Not:
    part: Condition


@dataclass(frozen=True)
class Some:
    """The row of `home` has linked rows in `tables` that meet all of `where`."""

    home: str
    tables: tuple[str, ...]
    where: tuple[Condition, ...]


@dataclass(frozen=True)
class Among:
    """The term is one of those that the query gives."""

    term: Field | Rows
    query: Query


Condition: TypeAlias = Compare | Junction | Not | Some | Among


@dataclass(frozen=True)
class Order:
    term: Term
    descending: bool


@dataclass(frozen=True)
class Top:
    """Some places by an order, with their ties."""

    order: Order
    count: int = 1
    places: Places = "first"
    per: tuple[Field | Rows, ...] = ()


@dataclass(frozen=True)
class Query:
    outputs: tuple[Term, ...]
    """`Rows` stand for all their columns."""
    links: tuple[Link, ...]
    """A tree over all tables of the question. Each SELECT joins the part that it needs."""
    where: tuple[Condition, ...] = ()
    groups: tuple[Field | Rows, ...] = ()
    having: tuple[Condition, ...] = ()
    top: Top | None = None
    order: tuple[Order, ...] = ()
    distinct: bool = False
    joined: tuple[str, ...] = ()
    """Further tables whose rows each give a row."""
    share: tuple[Condition, ...] = ()
    """Where set, the count is the percentage of rows that meet these."""
    across: str = ""
    """`share` makes each group's figure a percentage of all. `running` adds up along the
    last group, and a function folds it."""

    def terms(self) -> Iterator[Term]:
        """Those that it shows, groups or orders by, as against those of `where`."""
        yield from (*self.outputs, *self.groups, *(order.term for order in self.order))
        yield from (compare.term for part in self.having for compare in compares(part))
        if self.top:
            yield from (self.top.order.term, *self.top.per)

    @property
    def aggregates(self) -> bool:
        return any(isinstance(term, Aggregate) for term in self.terms())


def compares(condition: Condition) -> Iterator[Compare]:
    """Those at any depth, short of a query of its own."""
    for leaf in leaves([condition]):
        if isinstance(leaf, Compare):
            yield leaf
        elif isinstance(leaf, Some):
            yield from (test for part in leaf.where for test in compares(part))


def leaves(conditions: Iterable[Condition]) -> Iterator[Compare | Some | Among]:
    """What is left of them without and, or and not."""
    for condition in conditions:
        match condition:
            case Junction(_, parts):
                yield from leaves(parts)
            case Not(part):
                yield from leaves([part])
            case _:
                yield condition


def homes(condition: Condition) -> list[str]:
    """The tables whose rows must be at hand to test it."""
    found = []
    for leaf in leaves([condition]):
        found.append(leaf.home if isinstance(leaf, Some) else leaf.term.home)
        if isinstance(leaf, Compare) and isinstance(leaf.operand, Field):
            found.append(leaf.operand.home)
    return found


def field_of(term: object) -> Field | None:
    inner = term.of if isinstance(term, Aggregate) else term
    return inner if isinstance(inner, Field) else None
