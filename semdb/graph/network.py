"""The part of the graph that link prediction learns, with its nodes and types counted from 0."""

from __future__ import annotations

import hashlib

import numpy as np
import pyarrow as pa

from semdb.graph.graph import Graph
from semdb.graph.links import Edges
from semdb.graph.nodes import PLACE_BITS, picked
from semdb.tables.quoting import literal


class Network:
    """The recorded edges of triples and junctions, and the links and categories of their nodes."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        many = [t for t in graph.types if not t.is_single and self._recorded(t.number).num_rows]
        ends = {kind for type in many for kind in type.head_kinds | type.tail_kinds}
        single = [t for t in graph.types if t.is_single and t.head_kinds & ends]
        self.types = many + [type for type in single if self._recorded(type.number).num_rows]
        parts = [self._recorded(type.number) for type in self.types]
        self.learnable = sum(map(len, parts[: len(many)]))
        heads, tails = (
            np.concatenate([np.zeros(0, np.int64), *(part[end].to_numpy() for part in parts)])
            for end in ("head", "tail")
        )
        # A row that has no edge yet can still be asked about.
        tables = [table for table, _ in graph.nodes.holders(ends) if table]
        rows = [graph.nodes.listed(table)["node"] for table in tables]
        self.nodes = np.unique(np.concatenate([heads, tails, *rows]))
        """By entity."""
        heads, tails = self.nodes.searchsorted([heads, tails])
        relations = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        order = np.lexsort([tails, heads, relations])
        self.triples = np.stack([heads, relations, tails])[:, order].astype(np.int32)
        kinds = np.unique(self.nodes >> PLACE_BITS, return_inverse=True)[1]
        heads, relations, tails = self.triples
        self.edges = Edges(heads, relations, tails, len(self.nodes), len(parts), kinds)
        self.relations = [type.name for type in self.types]

        self.keys, self.names, self._words = (c.combine_chunks() for c in self._described().columns)
        content = repr((self.relations, self.keys.to_pylist(), self._words.to_pylist())).encode()
        self.digest = hashlib.sha256(content + self.triples.tobytes() + kinds.tobytes()).hexdigest()

    @classmethod
    def of(cls, graph: Graph) -> Network:
        return graph.library.connection.remember("network", lambda: cls(graph))

    def relation(self, type: int, backwards: bool) -> int | None:
        numbers = [known.number for known in self.types]
        return numbers.index(type) + backwards * len(numbers) if type in numbers else None

    def entities(self, nodes: np.ndarray) -> np.ndarray:
        """-1 for a node that is not among them."""
        places = self.nodes.searchsorted(nodes).clip(max=len(self.nodes) - 1)
        return np.where(self.nodes[places] == nodes, places, -1)

    def name_vectors(self) -> np.ndarray | None:
        words, space = self._words, self.graph.library.space
        if words.null_count > len(words) / 2 or not space.available():
            return None
        return space.encode(words)

    def _described(self) -> pa.Table:
        """For each entity: a key that outlasts changes to the tables, its name, and its words."""
        nodes, connection = self.graph.nodes, self.graph.library.connection
        holders = [repr([part and part.name for part in kind.holder]) for kind in nodes.kinds]
        is_words = literal(r"[\pL_ ,.'()-]+")
        return connection.arrow(f"""
            SELECT concat({picked(holders, "node")}, id) AS key, name,
                CASE WHEN name <> id OR regexp_full_match(id, {is_words})
                    THEN replace(name, '_', ' ') END AS words
            FROM {nodes.of(np.unique(self.nodes >> PLACE_BITS).tolist())}
            SEMI JOIN {connection.lend(pa.table({"node": self.nodes}))} USING (node)
            ORDER BY node""")

    def _recorded(self, type: int) -> pa.Table:
        edges = self.graph.edges(self.graph.types[type])
        kept = edges["best"].to_numpy() & ~edges["predicted"].to_numpy()
        return edges.select(["head", "tail"]).filter(kept)
