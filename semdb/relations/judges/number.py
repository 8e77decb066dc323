"""The judge of numbers and dates: one estimate, and how far off it may be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from semdb.relations.judges.boosting import LEAST_GAIN, Boosted
from semdb.relations.judges.checking import Checking
from semdb.relations.witnesses.testimony import Testimony

SPREAD_SETTINGS = {"objective": "l2", "learning_rate": 0.25, "num_leaves": 12}


@dataclass
class Case:
    """The witnesses' estimates side by side, and all else that was said about the rows."""

    testimony: Testimony
    measures: np.ndarray

    def __post_init__(self) -> None:
        estimates = {name: s.toarray()[:, 0] for name, s in self.testimony.scores.items()}
        for name, estimate in estimates.items():
            if name.startswith("votes "):
                silent = self.testimony.facts[name.replace("votes", "voters", 1)] == 0
                estimate[silent] = estimates["hop"][silent]
        self.estimates = np.column_stack(list(estimates.values()))

    def detailed(self, first: np.ndarray) -> np.ndarray:
        facts = [
            fact - first if name.endswith(("low", "high")) else fact
            for name, fact in self.testimony.facts.items()
        ]
        columns = [
            first,
            self.disagreement(),
            self.estimates - first[:, None],
            *facts,
            self.measures,
        ]
        return np.column_stack(columns).astype(np.float32)

    def disagreement(self) -> np.ndarray:
        facts = self.testimony.facts
        widths = [facts[f"{who} high"] - facts[f"{who} low"] for who in ("forest's", "neighbours'")]
        return np.column_stack([self.estimates.std(axis=1), *widths])


@dataclass
class NumberJudge:
    weights: np.ndarray
    boosted: Boosted | None

    @classmethod
    def learn(
        cls, case: Case, answers: np.ndarray, checking: Checking
    ) -> tuple[NumberJudge, np.ndarray]:
        """The judge, and its held-out estimates."""
        weights = _blend(case.estimates, answers)
        judge, parts, estimates = cls(weights, None), checking.parts(), case.estimates @ weights
        for part in parts:
            estimates[part] = case.estimates[part] @ _blend(case.estimates[~part], answers[~part])
        if checking.may_boost and (error := np.abs(answers - estimates).mean()) > 1e-6:
            detailed = case.detailed(estimates)
            trees, added = Boosted.learn(detailed, answers, estimates, parts, objective="l1")
            if np.abs(answers - estimates - added).mean() < (1 - LEAST_GAIN) * error:
                judge.boosted, estimates = trees, estimates + added
        return judge, estimates

    def weigh(self, case: Case) -> np.ndarray:
        estimates = case.estimates @ self.weights
        return (
            estimates + self.boosted.added(case.detailed(estimates)) if self.boosted else estimates
        )


@dataclass
class Spread:
    """The size of the miss to expect, up to a factor that calibration finds."""

    floor: float
    weights: np.ndarray
    boosted: Boosted | None

    @classmethod
    def learn(
        cls, case: Case, estimates: np.ndarray, misses: np.ndarray, checking: Checking
    ) -> tuple[Spread, np.ndarray]:
        floor = 0.05 * float(np.abs(misses).mean()) + 1e-9
        spread, sizes = cls(floor, np.zeros(0), None), np.log(np.abs(misses) + floor)
        inputs = spread._inputs(case)
        centred = inputs - inputs.mean(axis=0)
        slopes = np.linalg.solve(
            centred.T @ centred + 30 * np.eye(inputs.shape[1]), centred.T @ sizes
        )
        spread.weights = np.append(slopes, np.mean(sizes - inputs @ slopes))
        expected = inputs @ slopes + spread.weights[-1]
        if checking.may_boost:
            detailed, parts = case.detailed(estimates), checking.parts()
            spread.boosted, added = Boosted.learn(
                detailed, sizes, expected, parts, **SPREAD_SETTINGS
            )
            expected += added
        return spread, np.exp(expected)

    def of(self, case: Case, estimates: np.ndarray) -> np.ndarray:
        expected = self._inputs(case) @ self.weights[:-1] + self.weights[-1]
        return np.exp(
            expected + (self.boosted.added(case.detailed(estimates)) if self.boosted else 0)
        )

    def _inputs(self, case: Case) -> np.ndarray:
        return np.log(case.disagreement().clip(min=0) + 4 * self.floor, dtype=float)


def _blend(estimates: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Weights, none negative, with the least absolute error, by reweighted least squares."""
    estimates, trust = estimates.astype(float), np.ones(len(answers))
    count = estimates.shape[1]
    for _ in range(12):
        square = (estimates.T * trust) @ estimates
        misses = answers[:, None] - estimates
        # A pull towards equal weights, as strong as a few examples of the best witness's misses.
        pull = 4 * np.min(trust @ misses**2) / len(answers) + 1e-12 * np.trace(square) + 1e-12
        factor = np.linalg.cholesky(square + pull * np.eye(count))
        goal = np.linalg.solve(factor, (estimates.T * trust) @ answers + pull / count)
        weights = nnls(factor.T, goal, maxiter=1000)[0]
        sizes = np.abs(answers - estimates @ weights)
        trust = 1 / (sizes + 0.05 * sizes.mean() + 1e-9)
    return weights
