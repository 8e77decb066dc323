"""Steps from a value to something that no table holds: a taught relation, or a world fact."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.errors import Error
from semdb.plan.answers import Wanted
from semdb.relations.library import Library
from semdb.tables.schema import Column

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Step:
    column: Column
    """The name, type and role of its answers."""
    is_taught: bool

    def explain(self) -> str:
        return f"the {'taught relation' if self.is_taught else 'world fact'} {self.column.name}"

    def why_silent(self) -> str:
        if self.is_taught:
            return f"the space knows none of the words that {self.column.name} was asked about"
        return f"it is no listed place, or no place of a kind that has a {self.column.name}"

    def answer(
        self, library: Library, heads: pa.Array, hints: pa.Table | None, title: str, wanted: Wanted
    ) -> pa.Table:
        """For each head: the columns of `Answers`, less `row` and `rest`.

        `title` says what the heads are, and `hints` has the rest of their rows.
        """
        import pyarrow as pa

        from semdb import world
        from semdb.relations import taught

        if self.is_taught:
            relation = taught.relation(library, self.column.name)
            level = wanted.level or 0.0
            return relation.predict(heads, hints, level=level, tolerance=wanted.tolerance)
        places = world.link(heads, hints, title=title)
        if places is None:
            raise Error(
                f"{title} does not hold cities, regions or countries, so the world has no "
                f"{self.column.name} for it. Teach one from examples with db.teach."
            )
        found = places.fact(self.column.name)
        for end in ("low", "high") if self.column.role == "number" else ():
            found = found.append_column(end, found["value"])
        return found.append_column("predicted", pa.repeat(True, len(found)))


def step_called(library: Library, name: str) -> Step | None:
    """What the user taught comes before what the world knows."""
    from semdb import world
    from semdb.relations import taught

    for known in taught.names(library.connection):
        if known.lower() == name.lower():
            relation = taught.relation(library, known)
            return Step(_column(known, relation.given.type, relation.is_numeric), True)
    fact = world.fact_called(name)
    if fact and not library.world:
        raise Error(f"{name} is a world fact, and the database was opened with world=False.")
    if fact:
        type = "BIGINT" if fact.name == "population" else "DOUBLE" if fact.is_number else "VARCHAR"
        return Step(_column(fact.name, type, fact.is_number), False)
    return None


def step_names(library: Library) -> list[str]:
    from semdb import world
    from semdb.relations import taught

    return [*taught.names(library.connection), *(world.FACTS if library.world else ())]


def _column(name: str, type: str, is_number: bool) -> Column:
    return Column(name, type, "number" if is_number else "category", filled=0, distinct=0)
