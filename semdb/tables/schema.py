"""What is known of the tables: columns and their roles, keys, and links."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from semdb.errors import Error, unknown
from semdb.tables.quoting import quote
from semdb.tables.types import Kind, converted, kind_of

Role = Literal["identifier", "link", "category", "number", "date", "text", "ignore"]
Origin = Literal["declared", "stated", "discovered"]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    role: Role
    filled: int
    distinct: int
    has_plus: bool = False
    """Whether a cell is '+', beside which '-' is a value and no placeholder."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.type)


@dataclass(frozen=True)
class Table:
    name: str
    """As users write it: `towers`, or `ops.towers` outside the current schema."""
    parts: tuple[str, ...]
    """Catalog, schema and table."""
    rows: int
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    key_declared: bool

    @property
    def sql(self) -> str:
        return quote(*self.parts)

    def find(self, name: str) -> Column | None:
        wanted = _lower(name, "column")
        return next((c for c in self.columns if c.name.lower() == wanted), None)

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise unknown(f"column of {self.name} called", name, (c.name for c in self.columns))


@dataclass(frozen=True)
class Link:
    """Rows of `table` name at most one row of `parent` each."""

    table: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    origin: Origin


@dataclass(frozen=True)
class Schema:
    tables: tuple[Table, ...]
    links: tuple[Link, ...]

    def find(self, name: str) -> Table | None:
        wanted = _lower(name, "table")
        return next((t for t in self.tables if t.name.lower() == wanted), None)

    def table(self, name: str) -> Table:
        if table := self.find(name):
            return table
        raise unknown("table", name, (t.name for t in self.tables))

    def links_from(self, table: str) -> list[Link]:
        return [link for link in self.links if link.table == table]

    def links_to(self, table: str) -> list[Link]:
        return [link for link in self.links if link.parent == table]

    def join(self, link: Link, child: str, parent: str) -> str:
        """The condition that joins two aliases along a link."""
        # Only the child's side is converted, so the parent's values stay unique.
        table, target = self.table(link.table), self.table(link.parent)
        return " AND ".join(
            converted(f"{child}.{quote(a)}", table.column(a).type, target.column(b).type)
            + f" = {parent}.{quote(b)}"
            for a, b in zip(link.columns, link.parent_columns, strict=True)
        )


def _lower(name: object, what: str) -> str:
    if not isinstance(name, str):
        raise Error(f"Give the name of one {what}, as text, and not a {type(name).__name__}.")
    return name.lower()
