"""The texts to read, and what to look for in them: names, columns or spans."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from semdb.errors import Error
from semdb.extraction.fact_table import fact_tables
from semdb.extraction.given import PAIR, SPAN, locate, rows_of, spans_of
from semdb.extraction.mentions import Finder, Mention, Names
from semdb.extraction.pairs import Pair, pairs_among
from semdb.extraction.words import is_name
from semdb.relations.context.walks import split, walks
from semdb.relations.inputs import is_table, text_of, values_of
from semdb.relations.library import Library
from semdb.tables.quoting import quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW, named, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.texts import column_named, column_values, holds_text
from semdb.tables.values import text_sql

LONGEST_NAME = 60

log = logging.getLogger("semdb")


class Cell(NamedTuple):
    row: int
    name: str
    text: str
    document: str


@dataclass
class Sought:
    """Entities, or contexts."""

    find: Finder
    names: set[str] = field(default_factory=set)
    columns: list[tuple[Table, Column]] = field(default_factory=list)
    pairs: dict[str, list[tuple[Mention, Mention]]] | None = None
    """By text, if the user said which pairs to judge."""

    def pairs_in(self, cells: list[Cell]) -> dict[str, list[Pair]]:
        """By text."""
        pairs = {text: self._pairs_of(text) for text in dict.fromkeys(c.text for c in cells)}
        if not any(pairs.values()):
            log.warning("No sentence names two entities. Say which to look for with entities=.")
        return pairs

    def _pairs_of(self, text: str) -> list[Pair]:
        if self.pairs is None:
            return list(pairs_among(text, self.find(text)))
        return [Pair.given(text, *two, self.find(text)) for two in self.pairs.get(text, ())]


@dataclass
class Source:
    library: Library
    table: Table
    column: Column

    @classmethod
    def of(cls, library: Library, table: str, column: str) -> Source:
        found = library.schema.table(str(table))
        text = found.column(str(column))
        if text.filled and not holds_text(text):
            raise Error(f"{found.name}.{text.name} holds {text.type}. Name a column of text.")
        return cls(library, found, text)

    @property
    def name(self) -> str:
        return f"{self.table.name}.{self.column.name}"

    def cells(self, document: str | None = None) -> list[Cell]:
        """Those that hold text, in order. A row is a document, unless some share one."""
        shared = "NULL"
        if document is not None:
            column = self.table.column(str(document))
            shared = f"'of ' || {text_sql(column, f't.{quote(column.name)}')}"
        rows = self.library.connection.rows(f"""
            SELECT {ROW}, n.name, t.{quote(self.column.name)}::VARCHAR,
                coalesce({shared}, {ROW}::VARCHAR)
            FROM {numbered(self.table)} t JOIN {named(self.table)} n USING ({ROW})
            WHERE t.{quote(self.column.name)} IS NOT NULL ORDER BY 1""")
        return [Cell(*row) for row in rows]

    def entities(
        self, given: Any, known: Iterable[str] = (), contexts: Iterable[str] = ()
    ) -> Sought:
        """By default the `known` ones and the database's values that are no `contexts`."""
        if given is not None:
            return self.sought(given, "entities")
        extracted = fact_tables(self.library)
        columns = [
            (table, column)
            for table in self.library.schema.tables
            if table not in extracted
            for column in table.columns
            if column.role != "ignore" and (table, column) != (self.table, self.column)
        ]
        taken = {name.casefold() for name in contexts}
        values = [v for v in self._values(columns) if is_name(v) and v.casefold() not in taken]
        return Sought(Names({name: name for name in [*values, *known]}))

    def sought(self, given: Any, what: str) -> Sought:
        """What the user named."""
        if is_table(given) and len(given.columns) > 1:
            return self._spans(given, what)
        columns: list[tuple[Table, Column]] = []
        if isinstance(given, Mapping):
            names = {text_of(spelling): text_of(name) for spelling, name in given.items()}
        else:
            items = (
                [given] if isinstance(given, str) else list(map(text_of, values_of(given, what)))
            )
            # Among names, a bare word is a name too, even if a column is called so.
            bare = isinstance(given, str) or all(map(self.table.find, items))
            found = {item: self._column(item, bare) for item in items}
            columns = [column for column in found.values() if column]
            listed = [item for item in items if not found[item]]
            names = {name: name for name in [*listed, *self._values(columns)]}
        names = {spelling: name for spelling, name in names.items() if name}
        return Sought(Names(names), set(names.values()), columns)

    def row_values(self, table: Table, column: Column) -> dict[int, str]:
        """A column's recorded value for each row, if it is the table's own or that of a parent."""
        schema, connection = self.library.schema, self.library.connection
        ways = [
            (),
            *(walk for walk in walks(schema, self.table, self.column) if not split(walk)[1]),
        ]
        way = next((w for w in ways if (w[-1].end if w else self.table.name) == table.name), None)
        if way is None:
            return {}
        joins = "".join(
            f" JOIN {recorded(connection, schema.table(step.end))} t{i + 1}"
            f" ON {step.join(schema, f't{i}', f't{i + 1}')}"
            for i, step in enumerate(way)
        )
        value = text_sql(column, f"t{len(way)}.{quote(column.name)}")
        query = f"SELECT t0.{ROW}, {value} FROM {recorded(connection, self.table)} t0 {joins}"
        return {row: text_of(value) for row, value in connection.rows(query) if text_of(value)}

    def _column(self, name: str, bare: bool) -> tuple[Table, Column] | None:
        found = column_named(self.library.schema, name)
        return found or ((self.table, self.table.column(name)) if bare else None)

    def _values(self, columns: list[tuple[Table, Column]]) -> list[str]:
        connection, short = self.library.connection, f"length(value) <= {LONGEST_NAME}"
        found = (column_values(connection, *at, short) for at in columns if holds_text(at[1]))
        return [text_of(value) for values in found for value in values.to_pylist()]

    def _spans(self, given: Any, what: str) -> Sought:
        pairs: dict[str, list[tuple[Mention, Mention]]] | None = None
        if "head" in map(str.lower, map(str, getattr(given, "column_names", given.columns))):
            pairs = defaultdict(list)
            for row in rows_of(given, PAIR, what):
                pairs[row["sentence"]].append(locate(row, lambda text: []))
            pairs = {text: list(dict.fromkeys(twos)) for text, twos in pairs.items()}
            spans = {text: sorted({m for two in twos for m in two}) for text, twos in pairs.items()}
        else:
            spans = spans_of(rows_of(given, SPAN, what))
        if spans and not any(cell.text in spans for cell in self.cells()):
            raise Error(
                f"No sentence of the {what} is a cell of {self.name}. "
                "Give each span with the whole text of its cell."
            )
        return Sought(lambda text: spans.get(text, []), pairs=pairs)
