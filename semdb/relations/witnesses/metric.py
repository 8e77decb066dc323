"""How much each view counts when rows are compared, and how well a choice of weights does."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from semdb.relations.features.distances import pairs_of, square_of, within
from semdb.relations.features.views import Meaning, Rows, View
from semdb.relations.witnesses.testimony import Target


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
    floor: float
    """The squared distance that the views left out would usually add."""
    usual: float
    """The mean squared distance between two rows, without that."""

    def likeness_at(self, squared: float) -> float:
        return float(np.exp(-np.sqrt(self.floor + squared)))


@dataclass
class Trial:
    """A batch of examples in the order of their folds, and their distances in every view."""

    rows: np.ndarray
    answers: np.ndarray
    folds: list[slice]
    distances: np.ndarray
    """Views by pairs of rows, each pair once."""

    @classmethod
    def of(cls, rows: np.ndarray, target: Target) -> Trial:
        rows = rows[np.argsort(target.folds[rows], kind="stable")]
        answers = target.matrix[rows]
        answers = answers[:, np.unique(answers.indices)].toarray()
        none = np.zeros((0, 0), np.float32)
        return cls(rows, answers - answers.mean(axis=0), runs_of(target.folds[rows]), none)

    def measure(self, view: View, examples: Rows) -> np.ndarray:
        if isinstance(view, Meaning):  # too dear to work out for every row
            return within(examples.take(self.rows).vectors(view))
        return within(examples.vectors(view)[self.rows])

    def in_views(self, views: list[View], examples: Rows) -> Trial:
        pairs = np.dtype((np.float32, len(self.rows) * (len(self.rows) - 1) // 2))
        measured = (self.measure(view, examples) for view in views)
        return replace(self, distances=np.fromiter(measured, pairs, len(views)))

    def error(self, weights: np.ndarray, noise: float, floor: float = 0) -> float:
        """The held-out squared error, as a share of a constant guess's."""
        return float(np.square(self._fit(weights, noise, floor)[-1]).sum()) / self._total

    def slope(self, weights: np.ndarray, noise: float) -> np.ndarray:
        """The slope of that error in each weight and, last, in the noise."""
        distance, inverse, dual, owns, misses = self._fit(weights, noise)
        pulls, folded = np.empty_like(dual), np.empty_like(inverse)
        for fold, own in zip(self.folds, owns, strict=True):
            pulls[fold] = own @ misses[fold]
            folded[fold] = pulls[fold] @ misses[fold].T @ inverse[fold]
        by_likeness = inverse @ (folded - pulls @ dual.T)
        by_square = by_likeness * np.exp(-distance) / (-2 * distance - 1e-3)
        slopes = np.append(
            self.distances @ pairs_of(by_square + by_square.T), np.trace(by_likeness)
        )
        return 2 * slopes / self._total

    def _fit(
        self, weights: np.ndarray, noise: float, floor: float = 0
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray], np.ndarray]:
        distance = square_of(np.sqrt(weights.astype(np.float32) @ self.distances + floor))
        half = inverse_factor(np.exp(-distance), noise)
        inverse = half.T @ half
        dual, owns = inverse @ self.answers, [np.linalg.inv(inverse[f, f]) for f in self.folds]
        misses = np.vstack([own @ dual[f] for f, own in zip(self.folds, owns, strict=True)])
        return distance, inverse, dual, owns, misses

    @property
    def _total(self) -> float:
        return max(float(np.square(self.answers).sum()), 1e-9)


def runs_of(values: np.ndarray) -> list[slice]:
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1), len(values)]
    return list(map(slice, edges[:-1], edges[1:]))


def inverse_factor(alike: np.ndarray, noise: float) -> np.ndarray:
    """The triangle H for which H.T @ H is the inverse of the likeness with noise. In place."""
    alike.flat[:: len(alike) + 1] = 1 + noise
    factor, failed = lapack.spotrf(alike.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("rounding has outweighed the noise")
    return lapack.strtri(factor, lower=True, overwrite_c=True)[0]
