"""The judge: if a head lacks one tail, which of the shortlisted is it, or is it none of them?

A linear verdict is corrected by a small network, for as long as held-out heads gain by it.
"""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from semdb.graph.links.scorers import Array, Weights
from semdb.graph.links.witnesses import USUAL, Case
from semdb.relations.judges import softmax

PULL = 5.0
FEWEST_FOR_NETWORK = 1500
HIDDEN, BATCH, RATE = 64, 128, 0.06
MOST_EPOCHS, PATIENCE = 30, 2
# The scorer goes on learning after the trial, so it keeps a say of its own.
SCORERS_SAY = 0.15


@dataclass
class Judge:
    weights: np.ndarray
    bounds: np.ndarray
    """The lowest and highest that each feature was seen to be."""
    network: dict[str, np.ndarray] | None

    @classmethod
    def learn(
        cls, case: Case, right: np.ndarray, checked: np.ndarray, relation_count: int, until: float
    ) -> Judge:
        """`right` marks each head's held-out tails. The `checked` heads stop the network."""
        usual = np.zeros(case.features.shape[2])
        usual[: len(USUAL)] = list(USUAL.values())
        bounds = np.stack([end(case.features, (0, 1), initial=0) for end in (np.min, np.max)])
        weights = softmax.fit(case.features, case.present, right, usual, PULL)
        judge = cls(weights.astype(np.float32), bounds, None)
        if len(right) >= FEWEST_FOR_NETWORK:
            judge.network = judge._learn_network(case, right, checked, relation_count, until)
        return judge

    def shares(self, case: Case) -> np.ndarray:
        """Heads by candidates. What is left of 1 goes to the tails beyond the shortlist."""
        scores = case.features @ self.weights
        if self.network:
            own = self.network["own"][case.relations]
            scores += _correction(self._scaled(case.features), own, self.network)
        scores += SCORERS_SAY * (case.feature("scorer") - case.feature("rest") - scores)
        return softmax.chances(scores[..., None].astype(float), case.present, np.ones(1))

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        """From -2 to 2."""
        low, high = self.bounds
        return ((features - (low + high) / 2) * (4 / (high - low).clip(min=1))).clip(-2, 2)

    def _learn_network(
        self, case: Case, right: np.ndarray, checked: np.ndarray, relation_count: int, until: float
    ) -> dict[str, np.ndarray] | None:
        import torch

        from semdb.graph.links.adagrad import Adagrad

        random, count = np.random.default_rng(0), case.features.shape[2]
        network = {
            "in": random.standard_normal((count, HIDDEN), np.float32) / count**0.5,
            "own": np.zeros((relation_count, HIDDEN), np.float32),
            "bias": np.zeros((1, HIDDEN), np.float32),
            "out": np.zeros((1, HIDDEN), np.float32),
        }
        tables = {name: Adagrad(values, RATE) for name, values in network.items()}
        first = np.where(case.present, case.features @ self.weights, -np.inf)
        answers = np.where(right.any(axis=1), right.argmax(axis=1), right.shape[1])
        data = [
            *map(torch.from_numpy, (self._scaled(case.features), first, case.relations, answers))
        ]

        def loss(rows: np.ndarray, weights: Weights) -> torch.Tensor:
            features, scores, relations, truth = (part[rows] for part in data)
            own = weights["own"].index_select(0, relations)
            scores = torch.nn.functional.pad(scores + _correction(features, own, weights), (0, 1))
            return torch.nn.functional.cross_entropy(scores, truth)

        def checked_loss() -> float:
            return float(loss(np.flatnonzero(checked), {n: t.average for n, t in tables.items()}))

        best, least, waited = None, checked_loss(), 0
        for _ in range(MOST_EPOCHS):
            if waited >= PATIENCE or time.monotonic() > until:
                break
            order = random.permutation(np.flatnonzero(~checked))
            for rows in np.array_split(order, len(order) // BATCH):
                leaves = {name: table.leaf() for name, table in tables.items()}
                with torch.enable_grad():
                    loss(rows, leaves).backward()
                for name, table in tables.items():
                    table.step(leaves[name])
                    table.settle()
            waited += 1
            if (found := checked_loss()) < least:
                best, least, waited = {n: w.copy() for n, w in network.items()}, found, 0
        return best


def _correction(features: Array, own: Array, w: Weights) -> Array:
    return (features @ w["in"] + (own + w["bias"])[:, None]).clip(min=0) @ w["out"][0]
