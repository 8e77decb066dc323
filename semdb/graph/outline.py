"""What the edge tables hold, in the terms that a question about them would use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.graph.graph import Graph
from semdb.relations.library import Library
from semdb.tables.triples import is_edge_table, is_label_table

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class EdgeOutline:
    name: str
    label: str | None
    """From the relation labels, if any were loaded."""
    head_kinds: tuple[str, ...]
    tail_kinds: tuple[str, ...]
    """Each is a label in MATCH. An entity of no known kind has the label `entity`."""
    count: int


@dataclass(frozen=True)
class Outline:
    types: tuple[EdgeOutline, ...]
    entities: pa.Table
    """`id`, `name` and `kind`, all text. Without a label, an entity's name is its id."""


def outline(library: Library) -> Outline | None:
    """None if there is no edge table."""
    if not any(map(is_edge_table, library.schema.tables)):
        return None
    return library.connection.remember("outline", lambda: _outline(Graph.of(library)))


def _outline(graph: Graph) -> Outline:
    triples = [type for type in graph.types if not type.ends]
    types = tuple(
        EdgeOutline(
            type.name,
            next(iter(type.aliases), None),
            tuple(graph.labels(type.head_kinds)),
            tuple(graph.labels(type.tail_kinds)),
            len(graph.edges(type)),
        )
        for type in triples
    )
    kinds = {number for type in triples for number in type.head_kinds | type.tail_kinds}
    kinds |= {k.number for k in graph.nodes.kinds if k.table and is_label_table(k.table)}
    entities = graph.library.connection.arrow(f"""
        SELECT id, name, {graph.label_sql("node")} AS kind
        FROM {graph.nodes.of(kinds)} ORDER BY node""")
    return Outline(types, entities)
