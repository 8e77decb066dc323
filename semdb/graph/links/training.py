"""The one training loop, which stops when held-out edges gain no more."""

from __future__ import annotations

import time

import numpy as np

from semdb import progress
from semdb.graph.links.batches import Batches
from semdb.graph.links.edges import Adjacency, Edges
from semdb.graph.links.scorers import SCORERS, Embedding
from semdb.graph.links.trainee import Trainee

# In multiplications for scores, without a time budget.
MOST_WORK = 1e13
MOST_STEPS = 4000
FEWEST_BETWEEN_CHECKS, MOST_BETWEEN_CHECKS = 40, 300
PACES = 1.0, 0.3
LEAST_GAIN = 0.002
MOST_CHECKED, MOST_RIVALS = 2000, 8000
CATCH_UP_SHARE, CATCH_UP_WEIGHT = 0.2, 2.0


class Training:
    def __init__(self, embedding: Embedding) -> None:
        self.embedding, self.steps = embedding, 0
        self._trainee, self._random = Trainee(embedding), np.random.default_rng(0)
        self._effort = SCORERS[embedding.model].effort

    def fit(self, graph: Adjacency, held: Edges, whole: Adjacency, deadline: float) -> None:
        """Learns `graph`, slowing down and then stopping as the `held` edges cease to gain."""
        batches = Batches(graph, self._effort)
        stream, check = batches.endless(self._random), _Check(held, whole)
        between = int(np.clip(batches.in_epoch, FEWEST_BETWEEN_CHECKS, MOST_BETWEEN_CHECKS))
        width = max(self.embedding.entities.shape[1], 256 // self._effort)
        work = batches.runs * batches.candidates * width * self._effort
        most = min(MOST_STEPS, MOST_WORK / work) if deadline == np.inf else np.inf
        began, stage, best = time.monotonic(), 0, 0.0
        with progress.task("Learning the graph", int(min(most, MOST_STEPS))) as advance:
            while stage < len(PACES):
                for _ in range(between):
                    spent = (time.monotonic() - began) / max(deadline - began, 1e-9)
                    spent = max(spent, self.steps / most)
                    if spent >= 1 and self.steps:
                        return
                    self._trainee.step(next(stream), PACES[-1 if spent > 0.8 else stage])
                    self.steps += 1
                    advance(1)
                found = check.mrr(self.embedding)
                stage += found < best + LEAST_GAIN
                best = max(best, found)

    def catch_up(self, whole: Adjacency, seen: Adjacency, deadline: float) -> None:
        """Goes on with every edge, giving more weight to those not `seen` before."""
        heads, relations = (np.repeat(a, whole.sizes[:-1]) for a in (whole.heads, whole.relations))
        weights = np.where(seen.has(heads, relations, whole.tails), 1, CATCH_UP_WEIGHT)
        stream = Batches(whole, self._effort, weights.astype(np.float32)).endless(self._random)
        for left in np.linspace(1, PACES[-1], int(CATCH_UP_SHARE * self.steps) + 1):
            if time.monotonic() > deadline:
                return
            self._trainee.step(next(stream), left)
            self.steps += 1


class _Check:
    """The scorer's own filtered MRR on some held-out edges, against a sample of rivals."""

    def __init__(self, held: Edges, whole: Adjacency) -> None:
        random = np.random.default_rng(0)
        chosen = random.permutation(2 * len(held))[:MOST_CHECKED]
        self._heads, self._relations, tails = (ends[chosen] for ends in held.both_ways())
        self._rivals = np.union1d(tails, random.permutation(whole.entity_count)[:MOST_RIVALS])
        self._answers = np.searchsorted(self._rivals, tails)[:, None]
        fans, owners = np.unique(whole.fans(self._heads, self._relations), return_inverse=True)
        self._wrong = ~whole.matrix[fans][:, self._rivals].astype(bool).toarray()[owners]

    def mrr(self, embedding: Embedding) -> float:
        vectors = embedding.entities
        scores = embedding.scores(vectors[self._heads], self._relations, vectors[self._rivals])
        ahead = (scores >= np.take_along_axis(scores, self._answers, 1)) & self._wrong
        return float(np.sum(1 / (1 + np.count_nonzero(ahead, axis=1))) / max(len(ahead), 1))
