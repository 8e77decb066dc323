"""From the judge's shares to the chance that a link is true though unrecorded.

Whoever asks about a head suspects a gap. So one is assumed, as far as the head has room for it,
and the judge shares it out. Where heads have several tails, more than one may be missing, so each
also has a chance on its own evidence.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from semdb.graph.links.witnesses import Case

PULL = 2.0
SUREST = 0.999
FEWEST_HITS, CAUTION = 60, 5.0
# For each recorded link, no more than this many are taken to be missing.
MOST_MISSING = 1 / 3


@dataclass
class Confidence:
    weights: np.ndarray
    power: float
    ceiling: float
    """Of the true links that the witnesses never saw, the share that were held out."""
    held: float
    """The share of the recorded edges that were held out."""

    @classmethod
    def learn(
        cls, case: Case, shares: np.ndarray, right: np.ndarray, stands_for: np.ndarray, held: float
    ) -> Confidence:
        """From heads with and without a held-out tail, each standing for some number of heads.

        Even a certain link counts as wrong here if it was never recorded. So the hit rate levels
        off at a ceiling, which the surest links reveal. Elkan and Noto, 2008.
        """
        logs, summary = np.log(shares + 1e-30), _summary(case, shares)
        counts, room = stands_for[:, None] * case.present, case.feature("room")
        usual = np.append(np.zeros(summary.shape[1]), 1.0)

        def scores(values: np.ndarray) -> np.ndarray:
            return values[-1] * logs + (summary @ values[:-1])[:, None] + room

        def cost(values: np.ndarray, ceiling: float) -> tuple[float, np.ndarray]:
            true = expit(scores(values))
            hit = (ceiling * true).clip(1e-12, 1 - 1e-6)
            loss = -(counts * np.log(np.where(right, hit, 1 - hit))).sum()
            errors = counts * (hit - right) * (1 - true) / (1 - hit)
            slope = np.append(errors.sum(axis=1) @ summary, (errors * logs).sum())
            away = values - usual
            return loss + PULL / 2 * away @ away, slope + PULL * away

        def fit(start: np.ndarray, ceiling: float) -> np.ndarray:
            bounds = [(None, None)] * summary.shape[1] + [(0.5, 3.0)]
            limit = {"maxiter": 50}
            return minimize(cost, start, (ceiling,), jac=True, bounds=bounds, options=limit).x

        first = fit(usual, 1.0)
        ceiling = max(
            _hit_rate_of_surest(scores(first), right, counts), held / (held + MOST_MISSING)
        )
        found = fit(first, ceiling)
        return cls(found[:-1], float(found[-1]), ceiling, held)

    def chances(self, case: Case, shares: np.ndarray, all_shares: np.ndarray) -> np.ndarray:
        """For `all_shares`, heads by entities, of which `shares` are the shortlisted."""
        room, several = case.feature("room")[:, 0], case.feature("several")[:, :1]
        odds = np.exp((_summary(case, shares) @ self.weights + room).clip(-30, 30))

        def alone(of: np.ndarray) -> np.ndarray:
            raised = of**self.power * odds.astype(of.dtype)[:, None]
            return raised / (1 + raised)

        # A gap is certain if one would be expected with as many edges held out as recorded.
        expected = self.ceiling * alone(shares).sum(axis=1) / shares.sum(axis=1).clip(min=1e-9)
        first = (expected / self.held).clip(1e-6, 1).astype(np.float32)[:, None] * all_shares
        return SUREST * (first + (1 - first) * (2 * several).clip(max=1) * alone(all_shares))


def _summary(case: Case, shares: np.ndarray) -> np.ndarray:
    """For each head: how many candidates are likely, and their mean features."""
    within = shares / shares.sum(axis=1, keepdims=True).clip(min=1e-30)
    spread = -np.log(np.square(shares).sum(axis=1) + 1e-4)
    return np.column_stack([spread, (within[:, None].astype(np.float32) @ case.features)[:, 0]])


def _hit_rate_of_surest(scores: np.ndarray, right: np.ndarray, counts: np.ndarray) -> float:
    order = np.argsort(-scores, axis=None, kind="stable")
    hits, tries = np.cumsum(right.ravel()[order]), np.cumsum(counts.ravel()[order])
    if hits[-1] < FEWEST_HITS:
        return 1.0
    rates = hits / tries.clip(min=1)
    # The first few may have been lucky, so the number to take is chosen by a cautious bound.
    return float(rates[np.argmax(rates * (1 - CAUTION / np.sqrt(hits.clip(min=1))))])
