"""A linear choice among each row's candidates, or none of them."""

from __future__ import annotations

import numpy as np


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
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The likeliest weights, drawn towards the `usual` ones, by Newton's method."""
    flat, missed = features.reshape(-1, len(usual)), ~right.any(axis=1)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        p = chances(features, present, weights)
        of_truth = np.where(missed, 1 - p.sum(axis=1), (p * right).sum(axis=1))
        loss = -np.log(of_truth.clip(min=1e-7), dtype=float).sum()
        return loss + pull / 2 * np.square(weights - usual).sum(), p

    weights = (usual if start is None else start).astype(float)
    loss, p = cost(weights)
    for _ in range(20):
        weighted = features * p[..., None]
        means = weighted.sum(axis=1)
        slope = (p - right).ravel() @ flat + pull * (weights - usual)
        curve = weighted.reshape(flat.shape).T @ flat - means.T @ means
        step = np.linalg.solve(curve + pull * np.eye(len(usual)), slope)
        while (tried := cost(weights - step))[0] > loss and np.abs(step).max() > 1e-4:
            step /= 2
        weights, gain, (loss, p) = weights - step, loss - tried[0], tried
        if gain < 1e-3 * loss:
            break
    return weights
