"""The parts that a question is made of, each saying one thing."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

from semdb.english.linking.operators import Scale
from semdb.english.meaning import Condition, Field, Places, Rows, Term, homes


@dataclass(frozen=True)
class Amount:
    value: Decimal
    scale: Scale | None = None
    """What it measures, as in "30 years old"."""


@dataclass(frozen=True)
class Rival:
    """An aggregate to compare with. The clauses after it may say of which rows."""

    function: str
    field: Field | None = None
    needs_rows: bool = False


@dataclass(frozen=True)
class How:
    op: str
    scale: Scale | None = None


@dataclass(frozen=True)
class Show:
    term: Term


@dataclass(frozen=True)
class ShowImplied:
    """A field asked for by "who", "when", "where", "how tall" or a part of a date."""

    word: str
    scale: Scale | None = None


@dataclass(frozen=True)
class Noun:
    """Spoken of, but not asked for."""

    term: Field | Rows


@dataclass(frozen=True)
class Test:
    condition: Condition
    negated: bool = False


@dataclass(frozen=True)
class ImpliedTest:
    """A comparison that does not name its field."""

    how: How
    operand: Any
    negated: bool = False


@dataclass(frozen=True)
class Extreme:
    term: Term | None
    scale: Scale
    count: int | None = None
    places: Places = "first"


@dataclass(frozen=True)
class Each:
    term: Field | Rows | None
    part: str = ""


@dataclass(frozen=True)
class Sort:
    term: Term | None
    descending: bool | None = None
    alphabetical: bool = False
    scale: Scale | None = None


@dataclass(frozen=True)
class Marker:
    word: str
    """not, both, distinct, everything, share, distribution, limit or a fold. Others say nothing."""
    count: int = 0
    """The rows of a limit, or the clauses that a "non" denies."""


Clause: TypeAlias = Show | ShowImplied | Noun | Test | ImpliedTest | Extreme | Each | Sort | Marker


def term_of(clause: Clause) -> Term | None:
    return getattr(clause.condition if isinstance(clause, Test) else clause, "term", None)


def home_of(clause: Clause) -> str:
    if isinstance(clause, Test):
        return homes(clause.condition)[0]
    term = term_of(clause)
    return term.home if term else ""
