"""The judge of a taught relation. Examples are few, so it starts from what usually holds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from semdb.relations.judges import softmax
from semdb.relations.taught.weights import usual_weights
from semdb.relations.taught.witnesses import Scores

PARTS = 10
# In learning, the right answer is weighed against this many of its strongest rivals.
RIVALS = 48
# A few held-out examples are a noisy record, so they move confidence only part of the way.
CALIBRATION_PULL = 8.0
# The usual weights suit relations that small models know, and a few examples cannot show that
# this is one. Log odds above 0 are cut to n / (n + HALVED_AT), and start DOUBT / (n + 2) lower.
HALVED_AT, DOUBT = 4, 3.0
# Among labels, "none of these" is no answer.
CERTAIN = 1_000.0


@dataclass
class Case:
    """Heads by candidates."""

    scores: Scores
    present: np.ndarray


@dataclass
class Judge:
    weights: dict[str, float]
    is_open: bool
    shift: float | None
    """What calibration adds to the logit of the best chance; None if nothing was held out."""
    examples: int

    @classmethod
    def unchecked(cls, case: Case, is_open: bool) -> Judge:
        usual, _ = usual_weights(list(case.scores))
        return cls(dict(zip(case.scores, usual.tolist(), strict=True)), is_open, None, 0)

    @classmethod
    def learn(cls, case: Case, right: np.ndarray, is_open: bool) -> Judge:
        usual, spread = usual_weights(list(case.scores))
        features = _features(case)
        strength = np.where(case.present, features[..., :-1] @ usual, -np.inf)
        kept = np.argsort(-np.where(right, np.inf, strength), axis=1)[:, : RIVALS + 1]
        # In units of each weight's spread, one pull suits all.
        scale = np.append(spread, 1e-3)
        start = np.append(usual, 0 if is_open else CERTAIN) / scale
        rivals = np.take_along_axis(features, kept[..., None], axis=1) * scale
        present, rightly = (np.take_along_axis(a, kept, axis=1) for a in (case.present, right))

        def fit(rows: np.ndarray | slice) -> np.ndarray:
            return softmax.fit(rivals[rows], present[rows], rightly[rows], start, 1.0) * scale

        chances, parts = np.zeros(right.shape), np.arange(len(right)) % PARTS
        for part in np.unique(parts):
            held = parts == part
            chances[held] = softmax.chances(features[held], case.present[held], fit(~held))
        wins = right[np.arange(len(right)), chances.argmax(axis=1)]
        weights = dict(zip(case.scores, fit(slice(None)).tolist(), strict=False))
        return cls(weights, is_open, _shift(chances.max(axis=1), wins), len(right))

    def weigh(self, case: Case, belonging: np.ndarray) -> np.ndarray:
        """`belonging` is the chance that each head is of the examples' kind."""
        weights = np.array([*map(self.weights.get, case.scores), 0 if self.is_open else CERTAIN])
        chances = softmax.chances(_features(case), case.present, weights)
        if self.shift is None:
            return chances
        best = chances.argmax(axis=1)[:, None]
        top = np.take_along_axis(chances, best, axis=1)
        moved = expit(_tempered(top, self.examples) + self.shift)
        moved = np.minimum(moved, 1 - 1 / (self.examples + 2))
        guess = 0 if self.is_open else np.minimum(moved, 1 / case.present.shape[1])
        moved = guess + (moved - guess) * belonging[:, None]
        # The others share what the best leaves, and none outranks it.
        others = chances.copy()
        np.put_along_axis(others, best, 0, axis=1)
        share = (1 - top) if self.is_open else others.sum(axis=1, keepdims=True)
        others = np.minimum(others * (1 - moved) / share.clip(min=1e-12), 0.999 * moved)
        np.put_along_axis(others, best, moved, axis=1)
        return others

    def support(self, case: Case, chosen: np.ndarray, rival: np.ndarray) -> Scores:
        """How far each witness puts the chosen candidate ahead of its rival."""
        rows = np.arange(len(chosen))
        return {
            name: max(self.weights[name], 0) * (score[rows, chosen] - score[rows, rival])
            for name, score in case.scores.items()
        }


def _features(case: Case) -> np.ndarray:
    return np.stack([*case.scores.values(), np.ones(case.present.shape)], axis=2)


def _shift(tops: np.ndarray, wins: np.ndarray) -> float:
    features = np.stack([_tempered(tops, len(tops)) * 1e-3, np.ones(len(tops))], axis=1)[:, None]
    everyone = np.ones((len(tops), 1), bool)
    usual = np.array([1e3, -DOUBT / (len(tops) + 2)])
    return float(softmax.fit(features, everyone, wins[:, None], usual, CALIBRATION_PULL)[1])


def _tempered(chances: np.ndarray, examples: int) -> np.ndarray:
    odds = logit(chances.clip(1e-6, 1 - 1e-6))
    return np.minimum(odds, odds * examples / (examples + HALVED_AT))
