"""What an entity's edges say about its having another under some relation, whatever the tail."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from semdb.graph.links.edges import Adjacency

MOST_REMEMBERED_CELLS = 1 << 24


class Roles:
    def __init__(self, graph: Adjacency) -> None:
        self._graph = graph
        ones = np.ones(len(graph.relations), np.float32)
        shape = graph.entity_count, graph.relation_count
        self._played = csr_array((ones, graph.relations, graph.first_fans), shape)
        self._players = np.bincount(graph.relations, minlength=graph.relation_count)
        self.of = lru_cache(max(2, MOST_REMEMBERED_CELLS // (4 * graph.entity_count)))(self._of)

    def _of(self, relation: int) -> np.ndarray:
        """Entities by four figures, all logarithms.

        - Room: of the heads with as many tails as this one, the share that have more.
        - Fit: of the entities with its other relations, the share that have this one.
        - One more than its tails, and than all its edges.
        """
        graph, fans = self._graph, self._graph.fans_of(relation)
        counts = np.zeros(graph.entity_count, int)
        counts[graph.heads[fans]] = graph.sizes[fans]
        heads = np.bincount(counts[graph.may_head(relation)], minlength=1)
        at_least = np.cumsum(heads[::-1])[::-1]
        room = (at_least - heads + 0.1) / (at_least + 1)

        shares = self._played.T @ (counts > 0).astype(np.float32) / (self._players + 1)
        shares[relation] = 0
        others = np.diff(graph.first_fans) - (counts > 0)
        fit = (self._played @ shares + 0.1 * room[0]) / (others + 0.1)
        figures = room[counts], fit + 1e-3, counts + 1, graph.degrees + 1
        return np.log(np.stack(figures, axis=1, dtype=np.float32))
