"""The witnesses on trial: asked about edges that they never saw, and about arbitrary heads."""

from __future__ import annotations

import time
from dataclasses import dataclass, fields

import numpy as np

from semdb.graph.links.confidence import Confidence
from semdb.graph.links.edges import Adjacency, Edges
from semdb.graph.links.judge import Judge
from semdb.graph.links.witnesses import Case, Witnesses

OTHERS = 0.5
CHECKED_EVERY = 5


@dataclass
class Trial(Case):
    right: np.ndarray
    """The candidates that are held-out tails."""
    hidden: np.ndarray
    """How many held-out tails each head has, shortlisted or not."""
    stands_for: np.ndarray

    @classmethod
    def hold(cls, witnesses: Witnesses, held: Edges, deadline: float) -> list[Trial]:
        random, truth, trials = np.random.default_rng(0), Adjacency(held), []
        for relation in random.permutation(np.unique(witnesses.graph.relations)):
            if trials and time.monotonic() > deadline:
                break
            may_head = witnesses.graph.may_head(relation)
            lacking = truth.heads[truth.fans_of(relation)]
            # Most heads could not have the relation at all, and a few of those are enough.
            _, fit, tails, _ = witnesses.roles.of(relation).T
            chances = (np.exp(fit) + tails + 0.02) * may_head
            chances = (chances * (OTHERS * len(lacking) + 2) / chances.sum()).clip(max=1)
            chances[lacking] = chances[chances.argmax()] = 1
            heads = np.flatnonzero(may_head & (random.random(len(chances)) < chances))
            for part, case, _ in witnesses.hear(heads, relation):
                right = truth.has(heads[part, None], relation, case.candidates) & case.present
                hidden = truth.sizes[truth.fans(heads[part], relation)]
                trials.append(cls(*vars(case).values(), right, hidden, 1 / chances[heads[part]]))
        return trials

    @classmethod
    def joined(cls, trials: list[Trial]) -> Trial:
        return cls(*(np.concatenate([getattr(t, f.name) for t in trials]) for f in fields(cls)))

    def verdict(
        self, held: float, relation_count: int, deadline: float
    ) -> tuple[Judge, Confidence, float]:
        """The judge, its confidence, and its filtered MRR. Beyond the shortlist counts as 0."""
        found, places = np.nonzero(self.right)
        beyond = np.repeat(np.arange(len(self.right)), self.hidden - self.right.sum(axis=1))
        rows = np.concatenate([found, beyond])
        right = np.zeros((len(rows), self.right.shape[1]), bool)
        right[np.arange(len(found)), places] = True
        each = Case(*(getattr(self, field.name)[rows] for field in fields(Case)))
        judge = Judge.learn(each, right, rows % CHECKED_EVERY == 0, relation_count, deadline)

        shares = judge.shares(self)
        scaled, room = judge.scaled(self.features), self.features[:, 0, 1]
        confidence = Confidence.learn(shares, scaled, room, self.right, self.stands_for, held)
        ahead = (shares[found] >= shares[found, places, None]) & ~self.right[found]
        return judge, confidence, float(np.sum(1 / (1 + ahead.sum(axis=1))) / max(len(rows), 1))
