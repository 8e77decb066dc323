"""The witnesses on trial: asked about edges that they never saw, and about arbitrary heads."""

from __future__ import annotations

import time
from dataclasses import dataclass, fields

import numpy as np

from semdb.graph.links.confidence import Confidence
from semdb.graph.links.edges import Adjacency, Edges
from semdb.graph.links.judge import Judge
from semdb.graph.links.witnesses import Case, Witnesses
from semdb.relations.threads import side_by_side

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
        truth = Adjacency(held)
        relations = np.random.default_rng(0).permutation(np.unique(witnesses.graph.relations))

        def ask(relation: int) -> list[Trial]:
            trials: list[Trial] = []
            if relation != relations[0] and time.monotonic() > deadline:
                return trials
            heads, stands_for = _heads(witnesses, relation, truth.heads[truth.fans_of(relation)])
            for part, case, _ in witnesses.hear(heads, relation):
                right = truth.has(heads[part, None], relation, case.candidates) & case.present
                hidden = truth.sizes[truth.fans(heads[part], relation)]
                trials.append(
                    cls(**vars(case), right=right, hidden=hidden, stands_for=stands_for[part])
                )
                if time.monotonic() > deadline:
                    break
            return trials

        return [trial for some in side_by_side(ask, relations.tolist()) for trial in some]

    @classmethod
    def joined(cls, trials: list[Trial]) -> Trial:
        return cls(*(np.concatenate([getattr(t, f.name) for t in trials]) for f in fields(cls)))

    def verdict(
        self, held: float, relation_count: int, deadline: float
    ) -> tuple[Judge, Confidence, float]:
        """The judge, its confidence, and its filtered MRR. Beyond the shortlist counts as 0."""
        judge = Judge.learn(*self._lessons(), relation_count, deadline)
        shares = judge.shares(self)
        confidence = Confidence.learn(self, shares, self._hits(), self.stands_for, held)
        heads, places = np.nonzero(self.right)
        ahead = (shares[heads] >= shares[heads, places, None]) & ~self.right[heads]
        mrr = np.sum(1 / (1 + ahead.sum(axis=1))) / max(self.hidden.sum(), 1)
        return judge, confidence, float(mrr)

    def _hits(self) -> np.ndarray:
        """How much each candidate counts as a held-out tail.

        An edge between a pair that other relations link too is easy to find, and is seldom the
        one that is really missing. So such edges count less, and each pair about once.
        """
        news = self.feature("news")
        usual = np.median(news[self.right]) if self.right.any() else 1
        return self.right * (news / usual).clip(max=1)

    def _lessons(self) -> tuple[Case, np.ndarray, np.ndarray]:
        """A case for each held-out edge, its answer, and whether it is kept for checking."""
        heads, places = np.nonzero(self.right)
        kept = np.random.default_rng(0).random(len(heads)) < self._hits()[heads, places]
        beyond = np.repeat(np.arange(len(self.right)), self.hidden - self.right.sum(axis=1))
        rows = np.concatenate([heads[kept], beyond])
        right = np.zeros((len(rows), self.right.shape[1]), bool)
        right[np.arange(kept.sum()), places[kept]] = True
        case = Case(*(getattr(self, field.name)[rows] for field in fields(Case)))
        return case, right, rows % CHECKED_EVERY == 0


def _heads(
    witnesses: Witnesses, relation: int, lacking: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The heads `lacking` a tail and a sample of the others, with how many each stands for."""
    random, may_head = np.random.default_rng(relation), witnesses.graph.may_head(relation)
    # Most heads could not have the relation at all, and a few of those are enough.
    _, fit, tails, _ = witnesses.roles.of(relation).T
    chances = (np.exp(fit) + tails + 0.02) * may_head
    chances = (chances * (OTHERS * len(lacking) + 2) / chances.sum()).clip(max=1)
    chances[lacking] = chances[chances.argmax()] = 1
    heads = random.permutation(np.flatnonzero(may_head & (random.random(len(chances)) < chances)))
    return heads, 1 / chances[heads]
