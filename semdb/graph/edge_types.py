"""The edges: links, categories, the rows of junction tables, and the rows of edge tables.

A type's edges are a table: `edge`, numbered like a node; `head` and `tail`; the `source` table's
place among the type's and the `row` in it; whether it is `predicted`, with what `chance` and `why`;
and whether it is the `best` of the edges of its type between its two nodes.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.graph.nodes import PLACE_BITS, Nodes, numbered_within
from semdb.relations.library import Library
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal
from semdb.tables.recorded import MOST_MARKED, predicted_cells
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Link, Table
from semdb.tables.triples import (
    EDGE_COLUMNS,
    RELATION_LABELS,
    cell_text,
    is_edge_table,
    junction_ends,
    link_name,
)
from semdb.tables.values import value_sql

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class EdgeType:
    number: int
    name: str
    """As `db.triples()` has it: `towers.site_id`, `film_actor` or `treats`."""
    aliases: tuple[str, ...]
    head_kinds: frozenset[int]
    tail_kinds: frozenset[int]
    sources: tuple[Table, ...]
    ends: tuple[Link | Column, ...] = ()
    """What leads from a source's row: to the tail, or to both ends. Triples have none."""

    @property
    def label(self) -> str:
        """For people: its relation label or its column, if it has one."""
        return self.aliases[0] if self.aliases else self.name

    @property
    def is_single(self) -> bool:
        """Whether it stands in a row's own cells, so that a head has one tail at most."""
        return len(self.ends) == 1

    @property
    def guessed_column(self) -> Column | None:
        """The column whose empty cells are this type's missing edges, if it has any."""
        if not self.is_single:
            return None
        table, end = self.sources[0], self.ends[0]
        # A part of a composite link means nothing alone, so only whole links are guessed.
        if isinstance(end, Link) and len(end.columns) > 1:
            return None
        column = table.column(end.columns[0]) if isinstance(end, Link) else end
        return (
            column if column.role in ("link", "category") and column.filled < table.rows else None
        )


def types_in_tables(library: Library, nodes: Nodes) -> Iterator[tuple]:
    """The fields of each link, category and junction, less its number."""
    schema = library.schema

    def kinds(link: Link) -> frozenset[int]:
        return nodes.kinds_in(schema.table(link.parent))

    for table in schema.tables:
        if rows := nodes.kinds_in(table):
            for link in filter(kinds, schema.links_from(table.name)):
                own = "+".join(link.columns)
                aliases = own, re.sub("(?i)_?(id|code|key)$", "", own) or own, link.parent
                yield link_name(table, link.columns), aliases, rows, kinds(link), (table,), (link,)
            for c in table.columns:
                if values := nodes.kinds_in(table, c):
                    yield link_name(table, [c.name]), (c.name,), rows, values, (table,), (c,)
        elif not is_edge_table(table) and (ends := junction_ends(schema, table)):
            yield table.name, (), *map(kinds, ends), (table,), tuple(ends)


def joined_ends(library: Library, nodes: Nodes, type: EdgeType, rows: str) -> str:
    """`head` and `tail` for the rows of a subquery that is like the type's source, as `t`."""
    schema, joins = library.schema, []
    if type.is_single:
        joins.append(f"JOIN {nodes.lent(type.sources[0])} head ON head.row = t.{ROW}")
    for alias, end in zip(("head", "tail")[-len(type.ends) :], type.ends, strict=True):
        if isinstance(end, Column):
            values = nodes.lent(type.sources[0], end)
            joins.append(f"JOIN {values} {alias} ON {alias}.id = {value_sql(end, 't')}")
        else:
            parent, row = schema.table(end.parent), f"{alias}_row"
            joins.append(f"""JOIN {numbered(parent)} {row} ON {schema.join(end, "t", row)}
                JOIN {nodes.lent(parent)} {alias} ON {alias}.row = {row}.{ROW}""")
    return f"head.node AS head, tail.node AS tail FROM {rows} t {' '.join(joins)}"


def edges_in_table(library: Library, nodes: Nodes, type: EdgeType) -> pa.Table:
    connection, table = library.connection, type.sources[0]
    names = [n for end in type.ends for n in (end.columns if isinstance(end, Link) else [end.name])]
    found = f"""
        SELECT {type.number} AS type, 0 AS source, t.{ROW} AS row, doubt.row NOTNULL AS predicted,
            doubt.confidence AS chance, doubt.evidence AS why,
            {joined_ends(library, nodes, type, numbered(table))}
        LEFT JOIN {_doubts(connection, table, names)} doubt ON doubt.row = t.{ROW}"""
    return _finished(connection, found, "true" if type.is_single else _BEST)


def triples(library: Library, nodes: Nodes, first: int) -> Iterator[tuple[EdgeType, pa.Table]]:
    """Each relation of the edge tables as a type, numbered from `first`, with its edges."""
    connection, tables = library.connection, tuple(nodes.edge_tables)
    if not tables:
        return
    entities = connection.lend(
        connection.arrow(f"""
            FROM {nodes.housed(nodes.homes())} UNION ALL SELECT id, node FROM {nodes.lent(None)}""")
    )
    rows = " UNION ALL ".join(
        _triples_in(library, nodes, table, source, entities) for source, table in enumerate(tables)
    )
    found = f"SELECT {first - 1} + dense_rank() OVER (ORDER BY relation) AS type, * FROM ({rows})"
    edges, labels, start = _finished(connection, found, _BEST), _relation_labels(library), 0
    for number, name, count, heads, tails in connection.rows(f"""
            SELECT edge >> {PLACE_BITS}, relation, count(*),
                list(DISTINCT head >> {PLACE_BITS}), list(DISTINCT tail >> {PLACE_BITS})
            FROM {connection.lend(edges)} GROUP BY ALL ORDER BY 1"""):
        aliases = (labels[name],) if labels.get(name) else ()
        type = EdgeType(number, name, aliases, frozenset(heads), frozenset(tails), tables)
        yield type, edges.drop_columns("relation").slice(start, count)
        start += count


def _triples_in(library: Library, nodes: Nodes, table: Table, source: int, entities: str) -> str:
    head, relation, tail = (cell_text(table, "t", name) for name in EDGE_COLUMNS)
    predicted, chance, why = "doubt.row NOTNULL", "doubt.confidence", "doubt.evidence"
    if table.find("confidence"):
        stated = f"TRY_CAST({cell_text(table, 't', 'confidence')} AS DOUBLE)"
        predicted, chance = "true", f"CASE WHEN {stated} BETWEEN 0 AND 1 THEN {stated} END"
        sentence = cell_text(table, "t", "sentence") if table.find("sentence") else "NULL"
        why = f"concat_ws(': ', {literal(f'in {table.name}')}, {sentence})"
    joins = []
    for end, cell in (("head", head), ("tail", tail)):
        # A column's own link comes first, as the keys of two tables may overlap.
        own = [
            (library.schema.table(link.parent), link.parent_columns[0])
            for link in library.schema.links_from(table.name)
            if link.columns == (table.column(end).name,)
        ]
        linked = nodes.housed([home for home in nodes.homes() if home in own])
        joins.append(f"""JOIN {entities} {end} ON {end}.id = {cell}
            LEFT JOIN {linked} own_{end} ON own_{end}.id = {cell}""")
    return f"""
        SELECT {relation} AS relation, {source} AS source, t.{ROW} AS row,
            {predicted} AS predicted, {chance} AS chance, {why} AS why,
            coalesce(own_head.node, head.node) AS head, coalesce(own_tail.node, tail.node) AS tail
        FROM {numbered(table)} t {" ".join(joins)}
        LEFT JOIN {_doubts(library.connection, table, EDGE_COLUMNS)} doubt ON doubt.row = t.{ROW}
        WHERE {relation} NOTNULL"""


_BEST = """row_number() OVER (
    PARTITION BY type, head, tail ORDER BY predicted, chance DESC, source, row) = 1"""


def _finished(connection: Connection, found: str, best: str) -> pa.Table:
    chance = f"CASE WHEN NOT predicted THEN 1 WHEN chance > {MOST_MARKED} THEN {MOST_MARKED}"
    return connection.arrow(f"""
        SELECT {numbered_within("type", "type, source, row")} AS edge, {best} AS best,
            * EXCLUDE (type) REPLACE (({chance} ELSE chance END)::DOUBLE AS chance)
        FROM ({found}) ORDER BY edge""")


def _doubts(connection: Connection, table: Table, names: Sequence[str]) -> str:
    """The rows in which one of these cells is a prediction, each with its least sure one."""
    cells = (predicted_cells(connection, table, table.column(name)) for name in names)
    parts = [
        "SELECT 0::BIGINT AS row, 0::DOUBLE AS confidence, '' AS evidence WHERE false",
        *(f"FROM {connection.lend(found)}" for found in cells if found is not None),
    ]
    return f"""(SELECT DISTINCT ON (row) * FROM ({" UNION ALL ".join(parts)})
        ORDER BY row, confidence NULLS FIRST, evidence)"""


def _relation_labels(library: Library) -> dict[str, str]:
    table = library.schema.find(RELATION_LABELS)
    if not (table and table.find("id") and table.find("name")):
        return {}
    cells = ", ".join(cell_text(table, "t", name) for name in ("id", "name"))
    return dict(library.connection.rows(f"SELECT {cells} FROM {table.sql} t"))
