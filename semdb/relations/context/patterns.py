"""How a row's children are joined to each other: counts of their Weisfeiler-Lehman subtrees.

A child's pattern is its own kind and the patterns of its neighbours, with the kinds of the edges.
"""

from __future__ import annotations

import itertools

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.context.bags import as_bags
from semdb.relations.context.clues import Clue, clue_sql
from semdb.relations.context.networks import Network
from semdb.relations.context.walks import Step, Walk, joins_along
from semdb.relations.features.hashing import keys_of, mix, positions
from semdb.tables.connection import Connection
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Table

DEPTH = 3
MOST_KINDS = 50
MOST_CHILD_LABELS = 3
MOST_EDGE_LABELS = 2


class Patterns:
    up: Walk = ()

    def __init__(self, connection: Connection, network: Network, table: Table, step: Step) -> None:
        of_children = _labels(network.table)[:MOST_CHILD_LABELS]
        of_edges = _labels(network.junction)[:MOST_EDGE_LABELS] if network.junction else []
        cells = "".join(f", {clue_sql(c, 't1')} AS label{i}" for i, c in enumerate(of_children))
        children = connection.arrow(f"""
            SELECT t1.{ROW} AS row, t0.{ROW} AS owner {cells}
            FROM {joins_along(connection, network.schema, table, (step,))} ORDER BY row""")
        self._owners, owners = np.unique(children["owner"].to_numpy(), return_inverse=True)
        edges, rows = network.edges(connection, of_edges), children["row"].to_numpy()
        starts, ends = (positions(rows, edges[side].to_numpy()) for side in ("start", "end"))
        within = (starts >= 0) & (ends >= 0)
        within[within] = owners[starts[within]] == owners[ends[within]]
        edges, starts, ends = edges.filter(within), starts[within], ends[within]

        self.clues: list[Clue] = []
        self._counts: list[tuple[sparse.csr_array, pa.Array]] = []
        if within.sum() <= len(within) / 2:
            return
        # One label at a time, as an idle one would make every pattern unique.
        for (child, patterns), (edge, labels) in itertools.product(
            _labellings(network.table.name, of_children, children, bare=not of_children),
            _labellings(network.name, of_edges, edges, bare=True),
        ):
            labels = mix(labels, edges["way"].to_numpy())
            for depth in range(1, DEPTH + 1):
                heard = np.zeros(len(rows), np.uint64)
                np.add.at(heard, starts, mix(patterns[ends], labels))
                patterns = mix(mix(patterns, depth), heard)
                self.clues.append(Clue(f"{depth}-step patterns of {child} along {edge}", "bag"))
                self._counts.append(self._count(owners, patterns))

    def about(self, owners: np.ndarray) -> tuple[list[pa.ChunkedArray], np.ndarray]:
        at, digests = positions(self._owners, owners), np.zeros(len(owners), np.uint64)
        columns: list[pa.ChunkedArray] = []
        for counts, patterns in self._counts:
            bags, more = as_bags(counts[at], patterns)
            columns, digests = [*columns, pa.chunked_array([bags])], mix(digests, more)
        return columns, digests

    def _count(self, owners: np.ndarray, patterns: np.ndarray) -> tuple[sparse.csr_array, pa.Array]:
        """With an empty row at the end, for those that have no children."""
        known, places = np.unique(patterns, return_inverse=True)
        entries = np.ones(len(places), np.float32), (owners, places)
        return sparse.csr_array(entries, (len(self._owners) + 1, len(known))), pa.array(known)


def _labels(table: Table) -> list[Column]:
    kinds = ("category", "link", "number")
    few = [c for c in table.columns if c.role in kinds and 1 < c.distinct <= MOST_KINDS]
    return sorted(few, key=lambda column: kinds.index(column.role))


def _labellings(
    name: str, labels: list[Column], rows: pa.Table, *, bare: bool
) -> list[tuple[str, np.ndarray]]:
    found = [
        (f"{name}.{label.name}", keys_of(rows[f"label{i}"].combine_chunks()))
        for i, label in enumerate(labels)
    ]
    return found + [(name, np.zeros(len(rows), np.uint64))] * bare
