"""From the judge's shares to the chance that a link is true though unrecorded.

Each link has a chance on its own evidence. But whoever asks for a head's tails suspects a gap, so
then one is assumed too, as far as the head has room for it, and the judge shares it out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from semdb.graph.links.witnesses import Case

PULL = 2.0
SUREST = 0.999
FEWEST_HITS, CAUTION = 60, 5.0
# For each recorded link, no more than this many are taken to be missing.
MOST_MISSING = 1 / 3
# Good evidence leads to certainty sooner than a logistic curve does.
SHARPNESS = 1.25
# A question is so much more of a sign of a gap if the head has no tail at all.
BARE = 10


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
        `right` is how much each candidate counts as a hit.

        Even a certain link counts as wrong here if it was never recorded. So the hit rate levels
        off at a ceiling, which the surest links reveal. Elkan and Noto, 2008.
        """
        logs, summary = np.log(shares + 1e-30), _summary(case, shares)
        counts, room = stands_for[:, None] * case.present, case.feature("room")
        usual = np.append(np.zeros(summary.shape[1]), 1.0)

        def scores(values: np.ndarray) -> np.ndarray:
            return values[-1] * logs + (summary @ values[:-1])[:, None] + room

        def cost(values: np.ndarray, ceiling: float) -> tuple[float, np.ndarray]:
            true = _curve(scores(values))
            hit = (ceiling * true).clip(1e-12, 1 - 1e-6)
            loss = -(counts * (right * np.log(hit) + (1 - right) * np.log1p(-hit))).sum()
            errors = counts * (hit - right) * (1 - true**SHARPNESS) / (1 - hit)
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

    def in_passing(self, case: Case, shares: np.ndarray, all_shares: np.ndarray) -> np.ndarray:
        """For `all_shares`, heads by entities, of which `shares` are the shortlisted."""
        true = self._alone(case, shares, all_shares)
        # The links that were held out are recorded again. At least as many are taken to be missing.
        back = min(self.ceiling, 0.5)
        return SUREST * (1 - back) * true / (1 - back * true)

    def when_asked(
        self, case: Case, shares: np.ndarray, all_shares: np.ndarray, is_bare: np.ndarray
    ) -> np.ndarray:
        """Likewise, for heads that are suspected of a gap."""
        # A gap is certain if one would be expected with as many edges held out as recorded.
        expected = self._alone(case, shares, shares).sum(axis=1) / shares.sum(axis=1).clip(min=1e-9)
        gap = (expected * self.ceiling / self.held * np.where(is_bare, BARE, 1)).clip(1e-6, 1)
        first = gap.astype(np.float32)[:, None] * all_shares
        # Where heads have several tails, more than one may be missing.
        more = (2 * case.feature("several")[:, :1]).clip(max=1)
        return SUREST * (first + (1 - first) * more * self._alone(case, shares, all_shares))

    def _alone(self, case: Case, shares: np.ndarray, of: np.ndarray) -> np.ndarray:
        usual = (_summary(case, shares) @ self.weights + case.feature("room")[:, 0]).clip(-30, 30)
        with np.errstate(divide="ignore"):
            return _curve(self.power * np.log(of) + usual.astype(of.dtype)[:, None])


def _curve(scores: np.ndarray) -> np.ndarray:
    """Like a logistic curve where it is low."""
    odds = np.exp(scores.clip(max=30))
    return odds / (1 + odds**SHARPNESS) ** (1 / SHARPNESS)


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
