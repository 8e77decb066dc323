"""A reading under way: its clauses, and the choices made so far."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from semdb.english.catalog import Catalog
from semdb.english.joints import Joint
from semdb.english.meaning import Aggregate, Compare, Field, Rows, Term, compares
from semdb.english.parsing.clauses import Clause, Each, Marker, Noun, Show, Test, home_of, term_of
from semdb.english.weights import Features, score
from semdb.tables.schema import Link

T = TypeVar("T")
Options = Iterator[tuple[T, Features]]
MOST_OPTIONS = 4


class Misfit(Exception):
    """The clauses make no query in this way."""


@dataclass(eq=False)
class Placed:
    clause: Clause
    joint: Joint
    """What stands before it."""
    doubt: str = ""
    is_verbal: bool = False

    @property
    def term(self) -> Term | None:
        return term_of(self.clause)

    @property
    def home(self) -> str:
        return home_of(self.clause)

    @property
    def noun(self) -> Field | Rows | None:
        """What the clauses after it may be about."""
        is_noun = isinstance(self.clause, Show | Noun | Each)
        return self.term if is_noun and isinstance(self.term, Field | Rows) else None

    @property
    def tests(self) -> list[Compare]:
        return list(compares(self.clause.condition)) if isinstance(self.clause, Test) else []

    @property
    def terms(self) -> list[Term]:
        return [test.term for test in self.tests] or ([self.term] if self.term else [])

    @property
    def is_having(self) -> bool:
        return any(isinstance(test.term, Aggregate) for test in self.tests)

    @property
    def denies(self) -> bool:
        return self.marks("not") or getattr(self.clause, "negated", False)

    def marks(self, word: str) -> bool:
        return isinstance(self.clause, Marker) and self.clause.word == word


@dataclass
class Draft:
    """Composing runs straight through, taking the best option of each choice that `script` does
    not settle. The options passed over are listed, to be tried in runs of their own."""

    catalog: Catalog
    parts: list[Placed]
    echoes: list[set[str]]
    """For each word that was passed over, the words of names that it may stand for."""
    script: tuple[int, ...]
    links: tuple[Link, ...] = ()
    features: list[str] = field(default_factory=list)
    untried: list[tuple[float, tuple[int, ...]]] = field(default_factory=list)
    """How much lower each scores, and its script."""
    _taken: tuple[int, ...] = ()

    def choose(self, options: Iterable[tuple[T, Features]]) -> T:
        ranked = sorted(options, key=lambda option: -score(option[1]))[:MOST_OPTIONS]
        if not ranked:
            raise Misfit
        if len(self._taken) < len(self.script):
            place = self.script[len(self._taken)]
        else:
            place, best = 0, score(ranked[0][1])
            for other, (_, features) in enumerate(ranked[1:], 1):
                self.untried.append((best - score(features), (*self._taken, other)))
        self._taken += (place,)
        self.features += ranked[place][1]
        return ranked[place][0]

    def either(self, name: str, *reasons: str) -> bool:
        return self.choose([(False, ()), (True, (name, *(f"{name}: {r}" for r in reasons)))])

    def note(self, *features: str) -> None:
        self.features += features

    def of_kind(self, kind: type) -> list[Placed]:
        return [part for part in self.parts if isinstance(part.clause, kind)]

    def clauses(self, kind: type[T]) -> list[tuple[Placed, T]]:
        return [(part, part.clause) for part in self.parts if isinstance(part.clause, kind)]

    def before(self, part: Placed) -> list[Placed]:
        """Nearest first."""
        return self.parts[: self.parts.index(part)][::-1]

    def after(self, part: Placed) -> list[Placed]:
        return self.parts[self.parts.index(part) + 1 :]

    def adjacent(self, part: Placed) -> Placed | None:
        """The next, unless a joining word stands between."""
        return next((other for other in self.after(part)[:1] if other.joint.name == "none"), None)

    def take(self, parts: list[Placed]) -> list[Placed]:
        """Removes parts that have become pieces of another."""
        self.parts = [part for part in self.parts if part not in parts]
        return parts

    def marked(self, word: str) -> bool:
        return any(part.marks(word) for part in self.parts)

    def names_one(self, table: str) -> bool:
        """Whether a test picks a row of it by its name or key."""
        tests = (test for part in self.parts for test in part.tests if test.op in ("in", "="))
        fields = (test.term for test in tests if isinstance(test.term, Field) and not test.term.via)
        return any(field.home == table and self.catalog.is_naming(field) for field in fields)

    def is_to_one(self, source: str, target: str) -> bool:
        return self.catalog.joins.is_to_one(self.links, source, target)

    def is_echoed(self, words: Iterable[str]) -> bool:
        return any(not echo.isdisjoint(words) for echo in self.echoes)
