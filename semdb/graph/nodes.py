"""The nodes: rows, the values of categories, and entities that only edge tables name.

A node is a number: its kind's in the high bits, and its place within that kind in the low ones.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.library import Library
from semdb.tables.discovery.names import Likeness, Name, likeness
from semdb.tables.quoting import literal, quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW, named, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.triples import cell_text, is_edge_table, is_label_table, junction_ends
from semdb.tables.values import value_sql

PLACE_BITS = 32
Holder = tuple[Table | None, Column | None]
"""Where nodes come from: a table's rows, a column's values, or with neither, the edge tables."""


@dataclass(frozen=True)
class Kind:
    number: int
    label: str
    table: Table | None = None
    column: Column | None = None

    @property
    def holder(self) -> Holder:
        return self.table, self.column


def numbered_within(kind: str, order: str) -> str:
    """SQL for the number of each node or edge of a kind."""
    return f"(({kind})::BIGINT << {PLACE_BITS}) + row_number() OVER (ORDER BY {order})"


def is_among(number: str, kinds: Collection[int]) -> str:
    return f"({number} >> {PLACE_BITS}) IN ({', '.join(map(str, sorted(kinds))) or -1})"


def picked(texts: list[str], number: str) -> str:
    """SQL for the text of a node's kind, or of an edge's type."""
    return f"([{', '.join(map(literal, texts))}]::VARCHAR[])[({number} >> {PLACE_BITS}) + 1]"


class Nodes:
    """Valid while the database does not change."""

    def __init__(self, library: Library) -> None:
        self._connection, self._schema = library.connection, library.schema
        self.edge_tables = [table for table in self._schema.tables if is_edge_table(table)]
        # Categories of one name share their values, so a country joins customers to staff.
        self._alike: dict[tuple[str, str], list[tuple[Table, Column]]] = {}
        found: list[tuple[str, Table | None, Column | None]] = []
        for table in self._schema.tables:
            if is_label_table(table):
                if table.name.lower().startswith("entity"):
                    query = f"SELECT DISTINCT {_label(table)} FROM {table.sql} t ORDER BY 1"
                    found += [(label, table, None) for (label,) in self._connection.rows(query)]
            elif not (is_edge_table(table) or junction_ends(self._schema, table)):
                found.append((table.name, table, None))
                for column in (c for c in table.columns if c.role == "category"):
                    alike = self._alike.setdefault((column.name.lower(), column.type), [])
                    found += [(column.name, table, column)] * (not alike)
                    alike.append((table, column))
        found += [("entity", None, None)] * bool(self.edge_tables)
        self.kinds = [Kind(number, *kind) for number, kind in enumerate(found)]
        self._held: dict[Holder, list[Kind]] = {}
        for kind in self.kinds:
            self._held.setdefault(kind.holder, []).append(kind)
        self._listed: dict[Holder, pa.Table] = {}

    def kinds_in(self, table: Table | None, column: Column | None = None) -> frozenset[int]:
        return frozenset(kind.number for kind in self._held.get(self._holder(table, column), ()))

    def holders(self, kinds: Collection[int]) -> list[Holder]:
        return list(dict.fromkeys(self.kinds[number].holder for number in sorted(kinds)))

    def listed(self, table: Table | None, column: Column | None = None) -> pa.Table:
        """A holder's nodes in order: `node`, its `row` if it has one, `id` and `name`."""
        if (holder := self._holder(table, column)) not in self._listed:
            self._listed[holder] = self._connection.arrow(self._list(*holder)).combine_chunks()
        return self._listed[holder]

    def numbers(self, kinds: Collection[int]) -> np.ndarray:
        found = [np.zeros(0, np.int64)]
        for kind in sorted(kinds):
            nodes = self.listed(*self.kinds[kind].holder)["node"].to_numpy()
            found.append(
                nodes[slice(*nodes.searchsorted(np.array([kind, kind + 1]) << PLACE_BITS))]
            )
        return np.concatenate(found)

    def lent(self, table: Table | None, column: Column | None = None) -> str:
        return self._connection.lend(self.listed(table, column))

    def of(self, kinds: Collection[int]) -> str:
        """A subquery of `node`, `id` and `name`."""
        parts = [
            "SELECT 0::BIGINT AS node, '' AS id, '' AS name WHERE false",
            *(f"SELECT node, id, name FROM {self.lent(*holder)}" for holder in self.holders(kinds)),
        ]
        return f"(FROM ({' UNION ALL '.join(parts)}) WHERE {is_among('node', kinds)})"

    def homes(self) -> list[tuple[Table, str]]:
        """The columns whose values edge tables may use as the ids of rows."""
        schema = self._schema
        linked = [
            (schema.table(link.parent), link.parent_columns[0])
            for table in self.edge_tables
            for link in schema.links_from(table.name)
            if [name.lower() for name in link.columns] in (["head"], ["tail"])
        ]
        labelled = [
            (table, table.column("id").name) for table in filter(is_label_table, schema.tables)
        ]
        return [home for home in dict.fromkeys(labelled + linked) if self.kinds_in(home[0])]

    def housed(self, homes: list[tuple[Table, str]]) -> str:
        """A subquery of each `id` in these columns, and the `node` of the first row that has it."""
        parts = [
            "SELECT '' AS id, 0::BIGINT AS node, 0 AS rank WHERE false",
            *(
                f"""SELECT {cell_text(table, "t", column)}, n.node, {rank}
                FROM {numbered(table)} t JOIN {self.lent(table)} n ON n.row = t.{ROW}"""
                for rank, (table, column) in enumerate(homes)
            ),
        ]
        first = "min(node)" if len(homes) < 2 else "arg_min(node, (rank, node))"
        return f"(SELECT id, {first} AS node FROM ({' UNION ALL '.join(parts)}) GROUP BY id)"

    def _holder(self, table: Table | None, column: Column | None) -> Holder:
        alike = self._alike.get((column.name.lower(), column.type), []) if column else []
        return alike[0] if (table, column) in alike else (table, column)

    def _list(self, table: Table | None, column: Column | None) -> str:
        kinds = self._held[table, column]
        if table and not column:
            labels = ", ".join(literal(kind.label) for kind in kinds)
            kind = f"{kinds[0].number - 1} + list_position([{labels}], {_label(table)})"
            key = cell_text(table, "t", "id") if is_label_table(table) else "k.name"
            return f"""
                SELECT {numbered_within(kind, f"t.{ROW}")} AS node, t.{ROW} AS row, {key} AS id,
                    coalesce({_name(table)}, {key}) AS name
                FROM {recorded(self._connection, table)} t
                JOIN {named(table)} k ON k.{ROW} = t.{ROW} ORDER BY node"""
        if column:
            alike = self._alike[column.name.lower(), column.type]
            cells = (f"SELECT {value_sql(c, 't')} AS id FROM {t.sql} t" for t, c in alike)
            ids = f"({' UNION ALL '.join(cells)})"
        else:
            ends = " UNION ALL ".join(
                f"SELECT {cell_text(edges, 't', end)} AS id FROM {edges.sql} t"
                for edges in self.edge_tables
                for end in ("head", "tail")
            )
            ids = f"({ends}) ANTI JOIN {self.housed(self.homes())} USING (id)"
        return f"""
            SELECT {numbered_within(str(kinds[0].number), "id")} AS node, NULL::BIGINT AS row,
                id, id AS name
            FROM (SELECT DISTINCT id FROM {ids} WHERE id NOTNULL) ORDER BY node"""


def _label(table: Table) -> str:
    if is_label_table(table) and table.find("kind"):
        return f"coalesce({cell_text(table, 't', 'kind')}, 'entity')"
    return literal("entity" if is_label_table(table) else table.name)


def _name(table: Table) -> str:
    """What people would call a row, or NULL where only its key tells it from the others."""
    texts = {Name(c.name).words: c for c in table.columns if c.kind == "text"}
    if ("first", "name") in texts and ("last", "name") in texts and ("name",) not in texts:
        first, last = (f"t.{quote(texts[part, 'name'].name)}" for part in ("first", "last"))
        return f"nullif(concat_ws(' ', {first}, {last}), '')"
    for words, column in sorted(texts.items(), key=lambda item: item[0] != ("name",)):
        own = likeness(Name(column.name), Name(table.name)) == Likeness.WHOLLY
        calls = words in (("title",), ("label",)) or words[-1:] == ("name",) or own
        telling = column.role != "link" and column.distinct > 0.8 * column.filled
        if words == ("name",) or (calls and telling and not Name(column.name).coded):
            return f"t.{quote(column.name)}"
    return "NULL"
