"""What a question can refer to in one database. It is built once, until the data changes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from semdb.english.joins import Joins
from semdb.english.meaning import Field, Kind
from semdb.english.naming import Speller
from semdb.english.words import word_set
from semdb.relations.library import Library
from semdb.tables.quoting import quote
from semdb.tables.schema import Column, Link, Table
from semdb.tables.types import NUMERIC
from semdb.tables.values import PLACEHOLDERS

TRUE, FALSE = ("1", "true", "t", "yes", "y"), ("0", "false", "f", "no", "n")
_YEARS = frozenset(("year", "founded", "built", "build", "established", "opened", "birth"))
SAMPLE, SHORTEST_PROSE, FEW = 20_000, 18, 20


@dataclass(frozen=True)
class Profile:
    """What is known of a column's content."""

    column: Column
    words: tuple[str, ...]
    low: float | None = None
    high: float | None = None
    length: float = 0.0
    """The mean length of its texts."""
    typical: float | None = None
    """The geometric mean of its numbers above zero."""
    has_none: bool = False
    """Whether `None` is one of its values."""

    @property
    def is_unique(self) -> bool:
        return self.column.distinct == self.column.filled

    @property
    def is_mostly_unique(self) -> bool:
        return self.column.distinct >= 0.95 * self.column.filled

    @property
    def is_often_repeated(self) -> bool:
        """Its values stand for things of their own, each with many rows."""
        filled, distinct = self.column.filled, self.column.distinct
        return self.column.role != "number" and filled >= max(50, 5 * distinct)

    @property
    def is_code(self) -> bool:
        return self.column.role in ("identifier", "link") or self.words[-1:] == ("id",)

    @property
    def holds_years(self) -> bool:
        if self.low is None or self.high is None or self.is_code:
            return False
        return 1000 <= self.low <= self.high <= 2200 and (
            not _YEARS.isdisjoint(self.words) or (self.low > 1500 and self.column.kind != "real")
        )


class Catalog:
    def __init__(self, library: Library) -> None:
        self.library, self.schema = library, library.schema
        self.tables = {table.name: table for table in self.schema.tables}
        self.speller = Speller(self.schema)
        self.table_words = {
            name: self.speller.words(t.parts[-1]) for name, t in self.tables.items()
        }
        self.profiles = {
            field: profile for table in self.schema.tables for field, profile in self._survey(table)
        }
        self._fields = {(field.table, field.column): field for field in self.profiles}
        self.joins = Joins(self.schema)

    def field(self, table: str, column: str) -> Field:
        return self._fields[table, column]

    def fields(self, table: str) -> list[Field]:
        return [self._fields[table, column.name] for column in self.tables[table].columns]

    def profile(self, field: Field) -> Profile:
        if field.step or field.part:
            is_number = field.kind == "number"
            stored = "DOUBLE" if is_number else "VARCHAR"
            column = Column(
                field.name, stored, "number" if is_number else "category", filled=1, distinct=0
            )
            bounds = (1900, 2100) if field.part in ("year", "decade") else (None, None)
            return Profile(column, self.speller.words(field.name), *bounds)
        return self.profiles[self._fields[field.table, field.column] if field.via else field]

    def link_of(self, field: Field) -> Link | None:
        is_plain = not (field.step or field.via)
        return self._links.get((field.table, field.column)) if is_plain else None

    def is_only_way(self, link: Link) -> bool:
        """Whether naming its parent is enough to say that this link is meant."""
        parents = [other.parent for other in self.schema.links_from(link.table)]
        return parents.count(link.parent) == 1 and link.parent != link.table

    def is_prose(self, field: Field) -> bool:
        profile = self.profile(field)
        return field.kind == "text" and not profile.is_code and profile.length >= SHORTEST_PROSE

    def adds_up(self, field: Field) -> bool:
        """Whether a sum of it means something, as one of sales does and one of ages does not."""
        is_named = not word_set("thesaurus", "additive").isdisjoint(self.profile(field).words)
        return is_named and field.part != "divided by"

    def are_people(self, table: str) -> bool:
        return not word_set("thesaurus", "people").isdisjoint(self.table_words[table])

    def amount(self, table: str) -> Field | None:
        """What the "average payment" is taken of: the one column called an amount or a total."""
        own = {*self.table_words[table]}
        named = {f: {*self.profiles[f].words} - own for f in self.fields(table)}
        found = [f for f in named if f.kind == "number" and named[f] in ({"amount"}, {"total"})]
        return found[0] if len(found) == 1 else None

    def has_many_values(self, field: Field) -> bool:
        """Too many to make groups of."""
        return self.profile(field).column.distinct > FEW

    def has_gaps(self, field: Field) -> bool:
        table = self.tables[field.table]
        return bool(field.step) or table.column(field.column).filled < table.rows

    def is_sparse(self, field: Field) -> bool:
        table = self.tables[field.table]
        return table.column(field.column).filled < table.rows / 4

    def is_naming(self, field: Field) -> bool:
        """Whether it tells which row is meant."""
        return field.part == "name" or field in self.labels(field.home) + self.keys(field.home)

    def keys(self, table: str) -> list[Field]:
        return [self._fields[table, column] for column in self.tables[table].key]

    def labels(self, table: str) -> list[Field]:
        """The columns by which people know a row: its name or title."""
        return self._labels[table]

    def full_name(self, table: str) -> Field | None:
        """Its label as one field, also where that is a first name and a surname."""
        labels = self.labels(table)
        return replace(labels[0], part="name" if labels[1:] else "") if labels else None

    @cached_property
    def _links(self) -> dict[tuple[str, str], Link]:
        by_width = sorted(self.schema.links, key=lambda link: -len(link.columns))
        return {(link.table, column): link for link in by_width for column in link.columns}

    @cached_property
    def _labels(self) -> dict[str, list[Field]]:
        return {table: self._find_labels(table) for table in self.tables}

    def _find_labels(self, table: str) -> list[Field]:
        own, labels = set(self.table_words[table]), word_set("thesaurus", "labels")
        texts = {f: self.profiles[f].words for f in self.fields(table) if f.kind == "text"}
        named = {f: set(words) - own - labels for f, words in texts.items() if labels & set(words)}
        whole = [f for f, rest in named.items() if rest <= {"full"}]
        parts = [f for f, rest in named.items() if rest & {"first", "given", "last", "famili"}]
        parts.sort(key=lambda field: not named[field] & {"first", "given"})
        namesakes = [f for f, words in texts.items() if set(words) <= own]
        others = [f for f in named if not self.link_of(f) and self.profiles[f].is_mostly_unique]
        others += [
            f for f, words in texts.items() if set(words) - own in ({"detail"}, {"description"})
        ]
        return parts[:2] if len(parts) > 1 else (whole or namesakes or parts or others)[:1]

    def _survey(self, table: Table) -> Iterator[tuple[Field, Profile]]:
        """Numbers, dates and flags are often kept as text, so the content decides the kind."""
        figures = ", ".join(map(_figures, table.columns))
        sample = f"(FROM {table.sql} LIMIT {SAMPLE})"
        [row] = self.library.connection.rows(f"SELECT {figures} FROM {sample}")
        for column, (low, high, length, typical, has_none, numbers, dates, flags) in zip(
            table.columns, row, strict=True
        ):
            kind: Kind = "text"
            is_two = column.distinct <= (2 if column.kind in NUMERIC else len(TRUE + FALSE))
            if flags and is_two and column.role not in ("identifier", "link"):
                kind = "flag"
            elif column.kind in NUMERIC or (numbers and column.role != "identifier"):
                kind = "number"
            elif column.kind == "date" or dates:
                kind = "date"
            words = self.speller.words(column.name)
            profile = Profile(column, words, low, high, length or 0.0, typical, bool(has_none))
            yield Field(table.name, column.name, kind), profile


def _figures(column: Column) -> str:
    text = f"lower(trim({quote(column.name)}::VARCHAR))"
    cell = f"CASE WHEN {text} NOT IN {PLACEHOLDERS} AND {text} <> 'null' THEN {text} END"
    number = f"TRY_CAST({cell} AS DOUBLE)"
    tests = [
        f"{number} NOTNULL AND NOT regexp_matches({cell}, '^0\\d')",
        f"TRY_CAST({cell} AS TIMESTAMP) NOTNULL",
        f"{cell} IN {TRUE + FALSE}",
    ]
    all_are = ", ".join(f"bool_and({test}) FILTER ({cell} NOTNULL)" for test in tests)
    typical = f"geomean(CASE WHEN {number} > 0 AND isfinite({number}) THEN {number} END)"
    sizes = f"min({number}), max({number}), avg(length({cell})), {typical}"
    return f"({sizes}, bool_or({text} = 'none'), {all_are})"
