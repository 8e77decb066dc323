"""Training batches. The edges of a fan share one softmax, so it is worked out once for them all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semdb.graph.links.edges import Adjacency, ranges

LONGEST_RUN = 16
FEWEST_RUNS, MOST_RUNS = 256, 1024
STRANGERS = 512
# Matrix products are compiled for each shape, so few shapes should occur.
ROUND_TO = 256


@dataclass
class Batch:
    """Runs of edges from one fan each. Heads and tails are places among the candidates."""

    candidates: np.ndarray | None
    """None for every entity."""
    offsets: np.ndarray | None
    """Added to a sampled candidate's score, so that it stands for those left out."""
    rarities: np.ndarray
    """Of each candidate: about 1 for the end of a usual edge, and more if it has few edges."""
    heads: np.ndarray
    relations: np.ndarray
    irreflexive: np.ndarray
    """The runs whose head is no candidate for its own tail."""
    runs: np.ndarray
    """Of each edge."""
    tails: np.ndarray
    weights: np.ndarray


class Batches:
    def __init__(self, graph: Adjacency, effort: int, weights: np.ndarray | None = None) -> None:
        """`weights` go with `graph.tails`."""
        self._graph = graph
        self._weights = np.ones(len(graph.tails), np.float32) if weights is None else weights
        self._fans, turns = ranges(np.zeros_like(graph.sizes), -(-graph.sizes // LONGEST_RUN))
        self._starts = graph.starts[self._fans] + turns * LONGEST_RUN
        self._sizes = np.minimum(graph.starts[self._fans + 1] - self._starts, LONGEST_RUN)
        most = MOST_RUNS if effort == 1 else FEWEST_RUNS
        self.in_epoch = -(-len(self._fans) // np.clip(len(self._fans) // 32, FEWEST_RUNS, most))
        self.runs = -(-len(self._fans) // self.in_epoch)
        turns = graph.degrees + np.bincount(graph.heads[self._fans], minlength=graph.entity_count)
        chances = -np.expm1(-turns / self.in_epoch - STRANGERS / graph.entity_count)
        self._sampled = chances.mean() < 0.5
        self._offsets = -np.log(chances).astype(np.float32)
        logs = np.log(graph.degrees.clip(min=1), dtype=np.float32)
        self._rarities = np.exp((logs[graph.tails].sum() / max(len(graph.tails), 1) - logs) / 2)
        self.candidates = int(chances.sum()) if self._sampled else graph.entity_count

    def endless(self, random: np.random.Generator) -> Iterator[Batch]:
        while True:
            for runs in np.array_split(random.permutation(len(self._fans)), self.in_epoch):
                yield self._batch(runs, random)

    def _batch(self, runs: np.ndarray, random: np.random.Generator) -> Batch:
        graph, fans = self._graph, self._fans[runs]
        owners, places = ranges(self._starts[runs], self._sizes[runs])
        heads, tails = graph.heads[fans], graph.tails[places].astype(np.int64)
        candidates, offsets, rarities = None, None, self._rarities
        if self._sampled:
            present = np.unique(np.concatenate([heads, tails]))
            drawn = random.choice(graph.entity_count, min(4 * STRANGERS, graph.entity_count), False)
            wanted = round((len(present) + STRANGERS) / ROUND_TO) * ROUND_TO - len(present)
            candidates = np.union1d(present, drawn[~np.isin(drawn, present)][:wanted])
            heads, tails = np.searchsorted(candidates, heads), np.searchsorted(candidates, tails)
            offsets, rarities = self._offsets[candidates], rarities[candidates]
        relations, weights = graph.relations[fans], self._weights[places]
        irreflexive = np.flatnonzero(~graph.reflexive[relations])
        return Batch(
            candidates, offsets, rarities, heads, relations, irreflexive, owners, tails, weights
        )
