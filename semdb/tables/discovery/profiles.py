"""What the values of each column look like."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from semdb.tables.connection import Connection
from semdb.tables.discovery.catalog import Definition
from semdb.tables.discovery.cells import CELLS_AT_ONCE, GAP, HASHED, Cells, Codes, distinct, spread
from semdb.tables.discovery.names import Name
from semdb.tables.quoting import literal, quote
from semdb.tables.schema import Role
from semdb.tables.types import NUMERIC, Kind, kind_of

MOSTLY_UNIQUE = 0.9


@dataclass(eq=False)
class Profile:
    table: TableProfile = field(repr=False)
    name: Name
    type: str
    kind: Kind
    position: int
    filled: int
    distinct: int
    values: Codes
    """A sorted sample of the distinct values, with the least and the greatest."""
    cells: Codes
    """A sorted sample of the filled cells, in which common values repeat."""
    length: float = 0
    """The mean length of text."""
    spaced: float = 0
    """The share of the cells that have several words."""
    coded: float = 0
    """The share of the cells that look like codes. Measured only in mostly unique text."""
    has_plus: bool = False
    fractions: bool = False
    """Whether all lie between 0 and 1. Measured only where the name suggests a confidence."""
    stated: Role | None = None
    role: Role = "ignore"
    """Its own, which being a link or a key may override."""

    @property
    def unique(self) -> bool:
        return 0 < self.distinct == self.filled

    @property
    def mostly_unique(self) -> bool:
        return self.distinct > MOSTLY_UNIQUE * self.filled

    @property
    def complete(self) -> bool:
        return self.filled == self.table.rows

    @cached_property
    def whole(self) -> bool:
        """Whether all the values are whole numbers, however they are stored."""
        return self.kind == "integer" or (self.filled > 0 and self.span[1] < HASHED)

    @cached_property
    def leads(self) -> bool:
        """Whether it comes first in its table, but for row numbers."""
        earlier = list(self.table.columns.values())[: self.position]
        return all(column.name.row_number for column in earlier)

    @cached_property
    def span(self) -> tuple[int, int]:
        return int(self.values[0]), int(self.values[-1])


@dataclass(eq=False)
class TableProfile:
    definition: Definition
    name: Name
    rows: int
    cells: Cells
    columns: dict[str, Profile] = field(default_factory=dict)

    def unique(self, names: tuple[str, ...]) -> bool:
        """Whether no two rows with all these columns filled agree in them all."""
        columns = [self.columns[name] for name in names]
        if any(column.distinct == column.filled for column in columns):
            return True
        return len(columns) > 1 and not self.cells.repeats(names)


def profile_tables(connection: Connection, tables: list[Definition]) -> dict[str, TableProfile]:
    profiles = {}
    room = 4 * CELLS_AT_ONCE
    for table in tables:
        rows = connection.value(f"SELECT count(*) FROM {table.sql}")
        size = rows * len(table.types)
        keep = size <= min(room, CELLS_AT_ONCE)
        room -= size * keep
        cells = Cells(connection, table, rows, keep)
        profile = profiles[table.name] = TableProfile(table, Name(table.parts[-1]), rows, cells)
        names = list(table.types)
        for name, codes in zip(names, cells.columns(names), strict=True):
            profile.columns[name] = _count(profile, name, codes)
        _measure(connection, profile)
    return profiles


def _count(table: TableProfile, name: str, codes: Codes) -> Profile:
    ordered = np.sort(codes)
    filled = ordered[ordered.searchsorted(GAP, "right") :]
    values = distinct(filled)
    type = table.definition.types[name]
    return Profile(
        table,
        Name(name),
        type,
        kind_of(type),
        position=len(table.columns),
        filled=len(filled),
        distinct=0 if kind_of(type) == "other" else len(values),
        values=spread(values),
        cells=spread(filled),
    )


def _measure(connection: Connection, table: TableProfile) -> None:
    """Fills in what codes cannot tell."""
    wanted = [
        (column, measure, sql)
        for column in table.columns.values()
        for measure, sql in _measures(column).items()
    ]
    if wanted:
        listed = ", ".join(sql for _, _, sql in wanted)
        results = connection.rows(f"SELECT {listed} FROM {table.definition.sql}")[0]
        for (column, measure, _), result in zip(wanted, results, strict=True):
            setattr(column, measure, result)


# One word with a digit that is not a date, or a few capitals, or an e-mail or web address.
_CODE = literal(r"\S*[0-9@/]\S*|[A-Z]{1,5}([_.-][A-Z]+)*")
_DATE = literal(r"\d{4}-\d\d-\d\d(T.*)?|\d\d?[/.]\d\d?[/.]\d{2,4}|[-+$€£]?[\d,]*\.\d+%?")


def _measures(column: Profile) -> dict[str, str]:
    value = quote(column.name.text)
    if column.kind in NUMERIC and column.name.text.lower().endswith("_confidence"):
        return {"fractions": f"coalesce(bool_and({value} BETWEEN 0 AND 1), true)"}
    if column.kind != "text" or not column.filled:
        return {}
    measures = {
        "length": f"avg(strlen({value}))",
        "spaced": f"avg(contains({value}, ' ')::INT)",
        "has_plus": f"bool_or({value} = '+')",
    }
    if column.mostly_unique:
        sampled = f"hash({value}) % {column.distinct // 200 + 1} = 0"
        coded = f"regexp_full_match({value}, {_CODE}) AND NOT regexp_full_match({value}, {_DATE})"
        measures["coded"] = f"coalesce(avg(CASE WHEN {sampled} THEN ({coded})::INT END), 0)"
    return measures
