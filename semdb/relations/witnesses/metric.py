"""Learning how much each view counts when rows are compared.

The weights follow the gradient of the hop's held-out error, on a few small batches.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from semdb.relations.features.distances import within
from semdb.relations.features.views import Meaning, Rank, Rows, View
from semdb.relations.witnesses.testimony import Target

LOG = []
BATCH = 420
MOST_BATCHES = 3
STEPS = 18
RATE = 0.45
MOST_VIEWS = 56
LEAST_NOISE = 0.01
LEAST_SHARE = 0.012
TETHER = 0.3


def kernel(squared: np.ndarray) -> np.ndarray:
    """Likeness from squared distance, in place."""
    np.sqrt(squared, out=squared)
    return np.exp(np.negative(squared, out=squared), out=squared)


@dataclass
class Metric:
    views: list[View]
    weights: np.ndarray
    shares: np.ndarray
    """Each view's part in the distance between two rows taken at random."""
    noise: float


@dataclass
class Trial:
    """A batch of examples in the order of their folds, and their distances in every view."""

    rows: np.ndarray
    answers: np.ndarray
    folds: list[slice]
    distances: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, target: Target) -> Trial:
        rows = rows[np.argsort(target.folds[rows], kind="stable")]
        answers = target.matrix[rows]
        answers = answers[:, np.unique(answers.indices)].toarray()
        none = np.zeros((0, len(rows) ** 2), np.float32)
        return cls(rows, answers - answers.mean(axis=0), runs_of(target.folds[rows]), none)

    def measure(self, view: View, examples: Rows) -> np.ndarray:
        if isinstance(view, Meaning):  # too dear to work out for every row
            return within(examples.take(self.rows).vectors(view)).ravel()
        return within(examples.vectors(view)[self.rows]).ravel()

    def error(self, weights: np.ndarray, noise: float) -> tuple[float, np.ndarray]:
        """The held-out squared error, and its slope in the weights and, last, the noise."""
        size = len(self.rows)
        distance = np.sqrt(weights.astype(np.float32) @ self.distances).reshape(size, size)
        alike = np.exp(-distance)
        inverse = _inverse(alike + np.diag(np.full(size, noise, np.float32)))
        dual = inverse @ self.answers
        misses, pulls, folded = np.empty_like(dual), np.empty_like(dual), np.empty_like(inverse)
        for fold in self.folds:
            own = np.linalg.inv(inverse[fold, fold])
            misses[fold] = own @ dual[fold]
            pulls[fold] = own @ misses[fold]
            folded[fold] = pulls[fold] @ misses[fold].T @ inverse[fold]
        slope = inverse @ (folded - pulls @ dual.T)
        by_weight = self.distances @ (slope * alike / (-2 * distance - 1e-3)).ravel()
        total = max(float(np.square(self.answers).sum()), 1e-9)
        error = float(np.square(misses).sum()) / total
        return error, 2 * np.append(by_weight, np.trace(slope)) / total


def runs_of(values: np.ndarray) -> list[slice]:
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1), len(values)]
    return list(map(slice, edges[:-1], edges[1:]))


def _inverse(matrix: np.ndarray) -> np.ndarray:
    factor, _ = lapack.spotrf(matrix.T, lower=True, overwrite_a=True)
    half, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
    return half.T @ half


class Search:
    """The state of the search, so that a costly view can be tried once the cheap ones are set."""

    def __init__(self, views: list[View], examples: Rows, target: Target) -> None:
        count = len(examples)
        batches = min(MOST_BATCHES, max(1, round(count / BATCH)))
        parts = np.array_split(
            np.arange(count if batches == 1 else min(count, batches * BATCH)), batches
        )
        self.examples, self.target = examples, target
        self.trials = [Trial.of(rows, target) for rows in parts]
        self.views: list[View] = []
        self.spreads, self.shares, self.noise = np.zeros(0), np.zeros(0), 0.1
        # Few examples support only a few steps away from equal weights.
        self.rate = RATE * min(1, (count / 400) ** 0.5)
        self.tether = TETHER / min(count, BATCH) * max(1, 300 / count)
        if len(views) > MOST_VIEWS:
            promise = np.array([self._alignment(view) for view in views])
            views = [views[i] for i in np.sort(np.argsort(-promise, kind="stable")[:MOST_VIEWS])]
        self.add(views, np.full(len(views), 1 / len(views)))

    def add(self, views: list[View], shares: np.ndarray) -> None:
        measured = [
            np.stack([t.measure(view, self.examples) for view in views]) for t in self.trials
        ]
        spreads = np.mean([distances.mean(axis=1) for distances in measured], axis=0)
        for trial, distances in zip(self.trials, measured, strict=True):
            trial.distances = np.vstack([trial.distances, distances]) if self.views else distances
        self.views, self.shares = self.views + views, np.append(self.shares, shares)
        self.spreads = np.append(self.spreads, np.maximum(spreads, 1e-3))

    def descend(self, part: float = 1) -> None:
        steps = round(STEPS * part)
        logs = np.log(np.append(self.shares, self.noise).clip(min=1e-9))
        drift, size = np.zeros_like(logs), np.zeros_like(logs)
        for step in range(1, steps + 1):
            weights = self.shares / self.spreads
            _, slope = self.trials[step % len(self.trials)].error(weights, self.noise)
            slope = slope * np.append(weights, self.noise)
            slope[:-1] += self.tether * (logs[:-1] - logs[:-1].mean())
            drift, size = 0.6 * drift + 0.4 * slope, 0.9 * size + 0.1 * slope**2
            typical = np.sqrt(size / (1 - 0.9**step))
            move = drift / (1 - 0.6**step) / (typical + 0.1 * typical.mean() + 1e-9)
            logs -= self.rate * min(1, 2 - 1.7 * step / steps) * move
            logs[-1] = max(logs[-1], np.log(LEAST_NOISE))
            self.shares, self.noise = np.exp(logs[:-1]), float(np.exp(logs[-1]))

    def attempt(self, view: View, least_gain: float) -> None:
        """Keeps one more view if, given a part of its clue's weight, it lessens the error."""
        before, error = self.shares, self.error(self.shares)
        same_clue = np.array([other.clue == view.clue for other in self.views])
        self.add([view], np.array([max(before[same_clue].sum(), 0.1 * before.sum()) / 2]))
        self.shares[:-1][same_clue] /= 2
        gain = 1 - self.error(self.shares) / error
        LOG.append((view.clue, round(gain, 3)))
        if gain > least_gain:
            return
        self.views, self.spreads, self.shares = self.views[:-1], self.spreads[:-1], before
        for trial in self.trials:
            trial.distances = trial.distances[:-1]

    def error(self, shares: np.ndarray) -> float:
        errors = [trial.error(shares / self.spreads, self.noise)[0] for trial in self.trials]
        return float(np.mean(errors))

    def metric(self) -> Metric:
        shares = self.shares / self.shares.sum()
        # A number costs the hop far less than tokens do.
        least = [LEAST_SHARE / (4 if isinstance(view, Rank) else 1) for view in self.views]
        kept = np.flatnonzero(np.maximum(shares, self._near_shares() / 5) >= least)
        weights = (self.shares / self.spreads)[kept]
        return Metric([self.views[i] for i in kept], weights, shares[kept], self.noise)

    def _near_shares(self) -> np.ndarray:
        """Each view's part in the distance between rows that are near each other."""
        trial, weights = self.trials[0], (self.shares / self.spreads).astype(np.float32)
        size = len(trial.rows)
        nearest = np.argsort((weights @ trial.distances).reshape(size, size), axis=1)[:, 1:4]
        pairs = (nearest + size * np.arange(size)[:, None]).ravel()
        parts = trial.distances[:, pairs] * weights[:, None]
        return (parts / (parts.sum(axis=0) + 1e-9)).mean(axis=1)

    def _alignment(self, view: View) -> float:
        """How far rows that are close in this view alone have the same answer."""
        trial = self.trials[0]
        near = -trial.measure(view, self.examples).reshape(len(trial.rows), -1)
        near -= near.mean(axis=0)
        near -= near.mean(axis=1, keepdims=True)
        for fold in trial.folds:
            near[fold, fold] = 0
        return float(np.sum(trial.answers * (near @ trial.answers)) / (np.linalg.norm(near) + 1e-9))
