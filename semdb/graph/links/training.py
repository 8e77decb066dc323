"""The one training loop, which stops when held-out edges gain no more."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from itertools import islice

import numpy as np

from semdb import progress
from semdb.graph.links.batches import Batch, Batches
from semdb.graph.links.edges import Adjacency, Edges
from semdb.graph.links.scorers import SCORERS, Embedding
from semdb.graph.links.trainee import Trainee

# In multiplications: for all scores without a time budget, and what even a short one costs.
MOST_WORK, LEAST_WORK = 1.5e12, 256
MOST_STEPS = 4000
FEWEST_BETWEEN_CHECKS = 40
# Checks are noisy, so one without gain does not end the training.
GROWTH, LEAST_GAIN, PATIENCE = 0.35, 0.002, 2
MOST_CHECKED, MOST_RIVALS = 5000, 6000
CATCH_UP_SHARE, CATCH_UP_WEIGHT = 0.4, 1.5


class Training:
    def __init__(self, embedding: Embedding) -> None:
        self.embedding, self.steps = embedding, 0
        self._trainee, self._random = Trainee(embedding), np.random.default_rng(0)
        self._effort = SCORERS[embedding.model].effort

    def fit(self, graph: Adjacency, held: Edges, whole: Adjacency, deadline: float) -> None:
        """Learns `graph` until the `held` edges gain little. Checks grow ever further apart."""
        batches, check = Batches(graph, self._effort), _Check(held, whole)
        most = self._affordable(batches)
        limit = most if deadline == np.inf else sys.maxsize
        stream, best, waited = batches.endless(self._random), -1.0, 0
        with progress.task("Learning the graph", most) as advance:
            while waited < PATIENCE:
                steps = max(FEWEST_BETWEEN_CHECKS, batches.in_epoch, int(GROWTH * self.steps))
                self._take(islice(stream, min(steps, limit - self.steps)), deadline, advance)
                if self.steps == limit or time.monotonic() > deadline:
                    return
                found = check.mrr(self.embedding)
                best, waited = (found, 0) if found >= best + LEAST_GAIN else (best, waited + 1)

    def catch_up(self, whole: Adjacency, seen: Adjacency, deadline: float) -> None:
        """Goes on for as long again with every edge, favouring those not `seen` before."""
        heads, relations = (np.repeat(a, whole.sizes[:-1]) for a in (whole.heads, whole.relations))
        weights = np.where(seen.has(heads, relations, whole.tails), 1, CATCH_UP_WEIGHT)
        batches = Batches(whole, self._effort, weights.astype(np.float32))
        steps = min(self.steps, int(CATCH_UP_SHARE * self._affordable(batches)))
        with progress.task("Learning the links held out", steps) as advance:
            self._take(islice(batches.endless(self._random), steps), deadline, advance)

    def _affordable(self, batches: Batches) -> int:
        work = max(self.embedding.entities.shape[1] * self._effort, LEAST_WORK)
        return int(min(MOST_STEPS, MOST_WORK / (batches.runs * batches.candidates * work)))

    def _take(self, batches: Iterable[Batch], deadline: float, advance: progress.Advance) -> None:
        count = len(self.embedding.entities)
        for batch in batches:
            self._trainee.step(batch)
            self.steps += 1
            advance(1)
            if time.monotonic() > deadline:
                break
            # Averaging touches every entity, so it waits for steps that have touched as many.
            if self.steps % (2 + count // (4 * len(batch.heads))) == 0:
                self._trainee.settle()
        self._trainee.settle()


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
        self._wrong &= self._rivals != self._heads[:, None]

    def mrr(self, embedding: Embedding) -> float:
        vectors = embedding.entities
        scores = embedding.scores(vectors[self._heads], self._relations, vectors[self._rivals])
        ahead = (scores >= np.take_along_axis(scores, self._answers, 1)) & self._wrong
        return float(np.sum(1 / (1 + np.count_nonzero(ahead, axis=1))) / max(len(ahead), 1))
