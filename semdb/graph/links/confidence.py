"""From the judge's shares to the chance that a link is true though unrecorded.

A link can be missing in two ways. Whoever asks about a head usually suspects a gap, so one is
assumed as far as the head has room for it, and the judge shares it out. And any link may be missing
on its own evidence, as several of one head's may be.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

PULL = 2.0
SUREST = 0.999
# For each recorded link, no more than this many are taken to be missing on their own evidence.
MOST_MISSING = 0.5


@dataclass
class Confidence:
    weights: np.ndarray
    power: float
    ceiling: float
    """The share of the true links unknown to the scorer that were held out, not missing."""
    held: float
    """The share of the recorded edges that were held out."""

    @classmethod
    def learn(
        cls,
        shares: np.ndarray,
        features: np.ndarray,
        room: np.ndarray,
        right: np.ndarray,
        stands_for: np.ndarray,
        held: float,
    ) -> Confidence:
        """From heads with and without a held-out tail, each standing for some number of heads.

        Even a certain link counts as wrong here if it was never recorded. So the hit rate levels
        off at a ceiling, which is fitted along with the curve and then left out.
        """
        logs, summary = np.log(shares + 1e-30), _summary(shares, features)
        counts = stands_for[:, None] * (shares > 0)
        usual = np.append(np.zeros(summary.shape[1]), [1.0, 0.0])

        def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
            true = expit(values[-2] * logs + (summary @ values[:-2] + room)[:, None])
            hit = (np.exp(values[-1]) * true).clip(1e-12, 1 - 1e-6)
            by_ceiling = counts * (hit - right) / (1 - hit)
            by_score = by_ceiling * (1 - true)
            slope = [*by_score.sum(axis=1) @ summary, (by_score * logs).sum(), by_ceiling.sum()]
            loss = -(counts * np.log(np.where(right, hit, 1 - hit))).sum()
            return loss + PULL / 2 * np.square(values - usual).sum(), slope + PULL * (
                values - usual
            )

        lowest = np.log(held / (held + MOST_MISSING))
        bounds = [(None, None)] * summary.shape[1] + [(0.5, 3.0), (lowest, 0.0)]
        start = np.append(usual[:-1], lowest / 2)
        found = minimize(cost, start, jac=True, bounds=bounds, options={"maxiter": 80}).x
        return cls(found[:-2], float(found[-2]), float(np.exp(found[-1])), held)

    def chances(
        self, shares: np.ndarray, features: np.ndarray, room: np.ndarray, all_shares: np.ndarray
    ) -> np.ndarray:
        """For `all_shares`, heads by entities, of which `shares` are the shortlisted."""
        odds = np.exp((_summary(shares, features) @ self.weights + room).clip(-30, 30))[:, None]

        def alone(of: np.ndarray) -> np.ndarray:
            raised = of**self.power * odds.astype(of.dtype)
            return raised / (1 + raised)

        expected = self.ceiling * alone(shares).sum(axis=1) / shares.sum(axis=1).clip(min=1e-9)
        gap = (expected / self.held).clip(1e-6, 1).astype(np.float32)[:, None] * all_shares
        return SUREST * (gap + (1 - gap) * alone(all_shares))


def _summary(shares: np.ndarray, features: np.ndarray) -> np.ndarray:
    """For each head: its likely candidates' features, and how many are likely."""
    within = shares / shares.sum(axis=1, keepdims=True).clip(min=1e-30)
    spread = -np.log(np.square(shares).sum(axis=1) + 1e-4)
    means = (within[:, None].astype(np.float32) @ features)[:, 0]
    return np.column_stack([np.ones(len(shares)), spread, means])
