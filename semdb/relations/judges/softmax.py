"""A linear choice among each row's candidates, or none of them."""

from __future__ import annotations

import numpy as np
from scipy.optimize import lsq_linear


def chances(features: np.ndarray, present: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows by candidates, from features of rows by candidates by kinds. "None" scores 0."""
    scores = np.where(present, features @ weights.astype(features.dtype), -np.inf)
    top = scores.max(axis=1, keepdims=True, initial=0)
    odds = np.exp(scores - top)
    return odds / (odds.sum(axis=1, keepdims=True) + np.exp(-top))


def fit(
    features: np.ndarray,
    present: np.ndarray,
    right: np.ndarray,
    usual: np.ndarray,
    pull: float,
    *,
    start: np.ndarray | None = None,
    least: np.ndarray | float = -np.inf,
) -> np.ndarray:
    """The likeliest weights, drawn towards the `usual` ones and no less than `least`."""
    flat, missed = features.reshape(-1, len(usual)), ~right.any(axis=1)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        p = chances(features, present, weights)
        of_truth = np.where(missed, 1 - p.sum(axis=1), (p * right).sum(axis=1))
        loss = -np.log(of_truth.clip(min=1e-7), dtype=float).sum()
        return loss + pull / 2 * np.square(weights - usual).sum(), p

    weights = (usual if start is None else start).astype(float)
    loss, p = cost(weights)
    for _ in range(20):  # Newton's method
        weighted = features * p[..., None]
        means = weighted.sum(axis=1)
        slope = (p - right).ravel() @ flat + pull * (weights - usual)
        curve = weighted.reshape(flat.shape).T @ flat - means.T @ means
        step = _step(curve, slope, pull, least - weights)
        while (tried := cost(weights + step))[0] > loss and np.abs(step).max() > 1e-4:
            step /= 2
        weights, gain, (loss, p) = weights + step, loss - tried[0], tried
        if gain < 1e-3 * loss and abs(slope @ step) < 1e-2 * loss:
            break
    return weights


def _step(curve: np.ndarray, slope: np.ndarray, pull: float, least: np.ndarray) -> np.ndarray:
    """To the lowest point of the parabola that goes no further down than `least`."""
    sizes, axes = np.linalg.eigh(curve.astype(float))
    roots = np.sqrt(sizes.clip(min=0) + pull)
    bounds = np.minimum(least, 0), np.inf
    return lsq_linear(roots[:, None] * axes.T, -slope @ axes / roots, bounds, method="bvls").x
