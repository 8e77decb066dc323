"""Path rules: a relation is likely between the ends of certain paths of recorded edges."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semdb.graph.links.edges import Adjacency, ranges

Step = tuple[int, int, int]
"""A head, a relation and a tail."""
LONGEST = 4
NO_STEP = -1
# A step of one rule from one head crosses no more edges, whatever the size of the graph.
MOST_CROSSED = 1000


@dataclass
class Rules:
    """Ordered by relation, then from the surest down."""

    relations: np.ndarray
    bodies: np.ndarray
    """Rules by `LONGEST`: the relations to follow, then `NO_STEP`."""
    precisions: np.ndarray

    def testify(self, graph: Adjacency, heads: np.ndarray, relation: int) -> np.ndarray:
        """Three figures by heads by entities: the surest rule that leads there, all such rules
        together, and the same with each rule shared out among its paths."""
        own = slice(*np.searchsorted(self.relations, [relation, relation + 1]))
        bodies, precisions = self.bodies[own], self.precisions[own]
        ends = follow(graph, np.repeat(heads, len(bodies)), np.tile(bodies, (len(heads), 1)))
        rows, tails, paths = ends
        owners, rules = np.divmod(rows, max(len(bodies), 1))
        cells, sure = owners * graph.entity_count + tails, precisions[rules]
        found = np.zeros((3, len(heads) * graph.entity_count), np.float32)
        np.maximum.at(found[0], cells, sure)
        np.add.at(found[1], cells, sure)
        np.add.at(found[2], cells, sure * paths / np.bincount(rows, paths).astype("f")[rows])
        return found.reshape(3, len(heads), -1)

    def paths(
        self, graph: Adjacency, heads: np.ndarray, relations: np.ndarray, tails: np.ndarray
    ) -> list[list[Step]]:
        """For each link, the steps of the surest rule that leads from its head to its tail."""
        starts, stops = np.searchsorted(self.relations, [relations, relations + 1])
        links, rules = ranges(starts, stops - starts)
        rows, ends, _ = follow(graph, heads[links], self.bodies[rules])
        leading = np.sort(rows[ends == tails[links[rows]]])
        led, surest = np.unique(links[leading], return_index=True)
        bodies = self.bodies[rules[leading[surest]]]

        # Where the first steps of each lead: none of them, one, two and so on.
        beginnings = np.where(np.tri(LONGEST, k=-1, dtype=bool), bodies[:, None], NO_STEP)
        rows, ends, _ = follow(graph, heads[led].repeat(LONGEST), beginnings.reshape(-1, LONGEST))
        found: list[list[Step]] = [[] for _ in heads]
        for place, (link, body) in enumerate(zip(led, bodies, strict=True)):
            end = tails[link]
            for length in reversed(range(np.count_nonzero(body != NO_STEP))):
                before = ends[rows == place * LONGEST + length]
                start = before[graph.has(before, body[length], end)].min()
                found[link].insert(0, (int(start), int(body[length]), int(end)))
                end = start
        return found


def follow(
    graph: Adjacency, heads: np.ndarray, bodies: np.ndarray, barred: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each body leads from its head: the row, the entity, and the number of paths.

    No path returns to its head, or takes its first step to the row's `barred` entity.
    """
    rows, at, paths = np.arange(len(heads)), heads, np.ones(len(heads), np.float32)
    arrived = []
    for depth, steps in enumerate(bodies.T):
        going = steps[rows] != NO_STEP
        arrived.append((rows[~going], at[~going], paths[~going]))
        rows, at, paths = rows[going], at[going], paths[going]
        if not len(rows):
            break
        fans = graph.fans(at, steps[rows])
        sizes = np.where(graph.sizes[fans] > MOST_CROSSED, 0, graph.sizes[fans])
        crossed = np.cumsum(sizes)
        earlier = np.append(0, crossed)[_starts(rows, len(heads))]
        kept = (sizes > 0) & (crossed - earlier[rows] <= MOST_CROSSED)
        frontier = csr_array(
            (paths[kept], fans[kept].astype(np.int32), _starts(rows[kept], len(heads))),
            (len(heads), len(graph.sizes)),
        )
        reached = frontier @ graph.matrix
        rows = np.repeat(np.arange(len(heads)), np.diff(reached.indptr))
        kept = reached.indices != heads[rows]
        if barred is not None and depth == 0:
            kept &= reached.indices != barred[rows]
        rows, at, paths = rows[kept], reached.indices[kept], reached.data[kept]
    rows, at, paths = map(np.concatenate, zip(*arrived, (rows, at, paths), strict=True))
    return rows, at, paths


def _starts(rows: np.ndarray, count: int) -> np.ndarray:
    return np.append(0, np.cumsum(np.bincount(rows, minlength=count))).astype(np.int32)
