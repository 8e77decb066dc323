"""Batches of tree-shaped queries of one shape, and sampling them backwards from their answers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.graph.links.edges import Adjacency


@dataclass(frozen=True)
class Projection:
    start: Query
    relations: np.ndarray


Query = np.ndarray | Projection | list
"""Anchor entities, a projection, or the intersection of a list of queries."""
Shape = int | list
"""The length of a path from an anchor, or the intersection of a list of shapes."""


class Sampler:
    def __init__(self, graph: Adjacency, seed: int) -> None:
        self._graph, self.random = graph, np.random.default_rng(seed)
        self._relations = np.repeat(graph.inverse(graph.relations), graph.sizes[:-1])

    def sample(self, shape: Shape, count: int) -> tuple[Query, np.ndarray]:
        """Queries, and one answer of each: any edge's tail for one hop, and else any entity."""
        among = self._graph.tails if shape == 1 else np.flatnonzero(self._graph.degrees)
        answers = self.random.choice(among, count)
        return self._ending_in(answers, shape), answers

    def _ending_in(self, answers: np.ndarray, shape: Shape) -> Query:
        if isinstance(shape, list):
            return [self._ending_in(answers, part) for part in shape]
        if not shape:
            return answers
        graph = self._graph
        edges = graph.starts[graph.first_fans[answers]] + self.random.integers(
            graph.degrees[answers]
        )
        return Projection(self._ending_in(graph.tails[edges], shape - 1), self._relations[edges])


def answers_in(graph: Adjacency, query: Query, or_could: bool = False) -> np.ndarray:
    """Whether each entity answers a batch of one query by the edges of `graph`, `or_could` by
    any edges that it has room for."""
    if isinstance(query, list):
        return np.logical_and.reduce([answers_in(graph, part, or_could) for part in query])
    found = np.zeros(graph.entity_count, bool)
    if isinstance(query, Projection):
        starts = np.flatnonzero(answers_in(graph, query.start, or_could))
        relation = int(query.relations[0])
        if or_could and graph.has_room(relation)[starts].any():
            found = graph.has_room(int(graph.inverse(relation)))
        query = graph.spread(graph.fans(starts, relation))[1]
    found[query] = True
    return found


def hops_in(query: Query) -> int:
    if isinstance(query, list):
        return sum(map(hops_in, query))
    return 1 + hops_in(query.start) if isinstance(query, Projection) else 0
