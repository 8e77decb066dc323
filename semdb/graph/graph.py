"""The database as one graph, and what the names of labels and edge types mean in it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from semdb.errors import Error, unknown
from semdb.graph.edge_types import EdgeType, edges_in_table, triples, types_in_tables
from semdb.graph.nodes import Nodes, picked
from semdb.relations.library import Library
from semdb.tables.discovery.names import Name

if TYPE_CHECKING:
    import pyarrow as pa


class Graph:
    """Valid while the database does not change. Nothing here learns, or imports torch."""

    def __init__(self, library: Library) -> None:
        self.library, self.nodes = library, Nodes(library)
        fields = types_in_tables(library, self.nodes)
        self.types = [EdgeType(number, *rest) for number, rest in enumerate(fields)]
        self._edges: dict[int, pa.Table] = {}
        for type, edges in triples(library, self.nodes, len(self.types)):
            self.types.append(type)
            self._edges[type.number] = edges

    @classmethod
    def of(cls, library: Library) -> Graph:
        return library.connection.remember("graph", lambda: cls(library))

    def edges(self, type: EdgeType) -> pa.Table:
        if type.number not in self._edges:
            self._edges[type.number] = edges_in_table(self.library, self.nodes, type)
        return self._edges[type.number]

    def types_called(self, name: str) -> frozenset[int]:
        names = [(spelling, t.number) for t in self.types for spelling in (t.name, *t.aliases)]
        if found := _called(name, names):
            return found
        if not names:
            raise Error(
                f"There is no edge type {name!r}, as the tables have no links, categories or "
                "triples. State a link with db.link, or load triples with triples=True."
            )
        raise unknown("edge type", name, (spelling for spelling, _ in names))

    def kinds_called(self, label: str) -> frozenset[int]:
        """A table's rows come before the values of a column that has the same name."""
        kinds = self.nodes.kinds
        rows = [(kind.label, kind.number) for kind in kinds if not kind.column]
        values = [(kind.label, kind.number) for kind in kinds if kind.column]
        if found := _called(label, rows) or _called(label, values):
            return found
        if table := self.library.schema.find(label):
            raise Error(
                f"The rows of {table.name} are edges, not nodes. Match them as (a)-[r]->(b), "
                "with the edge's type after r:, and read their columns as r.column."
            )
        raise unknown("label", label, (spelling for spelling, _ in rows + values))

    def labels(self, kinds: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(self.nodes.kinds[number].label for number in sorted(kinds)))

    def label_sql(self, node: str) -> str:
        return picked([kind.label for kind in self.nodes.kinds], node)

    def type_sql(self, edge: str, labelled: bool = False) -> str:
        return picked([type.label if labelled else type.name for type in self.types], edge)


def _called(name: str, known: list[tuple[str, int]]) -> frozenset[int]:
    """By the strictest reading that finds any: `side_effect` is `Side Effect`, `Tower` `towers`."""
    readings: list[Callable[[str], object]] = [
        str,
        lambda text: re.sub(r"[\s_]", "", text.casefold()),
        lambda text: (Name(text).words, re.sub(r"[^\W\d]|[\s_]", "", text)),
    ]
    for read in readings:
        wanted = read(name)
        if found := frozenset(number for spelling, number in known if read(spelling) == wanted):
            return found
    return frozenset()
