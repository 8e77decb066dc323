"""Fits that a stray example cannot tilt, each with its misses on held-out examples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from semdb.relations.taught.judge import PARTS

# Of like meaning, of like spelling, nearby, and the line.
USUAL_WEIGHTS = np.array([0.6, 0.2, 0.3, 0.0])
FEWEST_FOR_MEDIAN = 5


@dataclass
class Line:
    """The tail as a linear function of a measure of the head."""

    measure: str
    slope: float
    level: float
    least: float
    most: float
    """The measure's ends among the examples."""

    @classmethod
    def learn(cls, measure: str, xs: np.ndarray, tails: np.ndarray) -> tuple[Line, np.ndarray]:
        """The line, and its estimate for each example if held out; NaN where there is none."""
        known, estimates = ~np.isnan(xs), np.full(len(xs), np.nan)
        x, y = xs[known], tails[known]
        parts = np.arange(len(x)) % PARTS
        estimates[known] = np.choose(
            parts, [np.polyval(_fit(x[parts != p], y[parts != p]), x) for p in range(PARTS)]
        )
        return cls(measure, *_fit(x, y), x.min(), x.max()), estimates

    def belonging(self, xs: np.ndarray) -> np.ndarray:
        """The line is believed less and less beyond the examples."""
        beyond = np.maximum(self.least - xs, xs - self.most).clip(min=0)
        return 1 / (1 + (beyond / (self.most - self.least)) ** 2)


@dataclass
class Blend:
    """Weights for the witnesses' departures from the mean, and the way on to the median."""

    weights: np.ndarray
    level: float

    @classmethod
    def learn(cls, departures: np.ndarray, goals: np.ndarray) -> tuple[Blend, np.ndarray]:
        """The blend, and its held-out misses."""
        misses, parts = np.zeros(len(goals)), np.arange(len(goals)) % PARTS
        for part in np.unique(parts):
            held = parts == part
            blend = cls._fitted(departures[~held], goals[~held])
            misses[held] = goals[held] - departures[held] @ blend.weights - blend.level
        return cls._fitted(departures, goals), misses

    @classmethod
    def _fitted(cls, departures: np.ndarray, goals: np.ndarray) -> Blend:
        weights = _weights(departures, goals)
        is_few = len(goals) < FEWEST_FOR_MEDIAN
        return cls(weights, 0.0 if is_few else float(np.median(goals - departures @ weights)))


def _fit(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The line with the least absolute error, so that one namesake cannot tilt it."""
    trust = np.ones(len(x))
    for _ in range(10):
        dx, dy = x - np.average(x, weights=trust), y - np.average(y, weights=trust)
        slope = trust @ (dx * dy) / (trust @ dx**2 + 1e-300)
        sizes = np.abs(dy - slope * dx)
        level, trust = (
            np.average(y - slope * x, weights=trust),
            1 / (sizes + 0.01 * sizes.mean() + 1e-12),
        )
    return float(slope), float(level)


def _weights(departures: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """None negative, and drawn towards the usual ones by as much as the best witness misses."""
    usual = USUAL_WEIGHTS * departures.any(axis=0)
    if not len(goals):
        return usual
    pull = 2 * np.median(np.abs(goals[:, None] - departures), axis=0).min() + 1e-12
    trust = np.ones(len(goals))
    for _ in range(5):
        rows = np.vstack([departures * trust[:, None], pull * np.eye(len(usual))])
        weights = nnls(rows, np.append(goals * trust, pull * usual), maxiter=1000)[0]
        trust = np.sqrt(pull / np.abs(goals - departures @ weights).clip(min=pull))
    return weights
