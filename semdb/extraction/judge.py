"""From the witnesses' scores to the chance of each label. With few examples it does as is usual."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.extraction.grammar import DOUBTS
from semdb.extraction.witnesses import Scores
from semdb.relations.judges import softmax

# Each weight where examples are too few to say, and how far they may be expected to move it.
USUAL = {
    "grammar": (1.7, 0.5),
    "like verbs": (1.7, 1.0),
    "same verb": (1.7, 1.0),
    "same wording": (1.7, 1.0),
    "no support": (-3.0, 0.7),
    "doubts": (-0.5, 0.2),
    "words": (0.0, 0.2),
    "encoder": (0.5, 0.5),
    "other stance": (-2.0, 0.7),
    "other direction": (-2.0, 0.7),
    **{doubt: (-weight, weight / 3) for doubt, weight in DOUBTS.items()},
}
LABEL_SPREAD = 0.3
FEWEST_TO_MEASURE = 10


@dataclass
class Judge:
    weights: np.ndarray

    @classmethod
    def learn(cls, scores: Scores, answers: np.ndarray) -> Judge:
        """`scores` must come from witnesses that had not seen these examples."""
        features = _features(scores)
        count = features.shape[1]
        usual, spread = np.array([*map(USUAL.get, scores), *[(0, LABEL_SPREAD)] * count]).T
        right = answers[:, None] == np.arange(count)
        if not len(answers):
            return cls(usual)
        # In units of each weight's spread, one pull suits all.
        # Support never counts against a label, though leaving a fold out can make it seem to.
        least = np.where(usual > 0, 0, -np.inf)
        everyone = np.ones_like(right)
        weights = softmax.fit(features * spread, everyone, right, usual / spread, 1.0, least=least)
        return cls(weights * spread)

    def weigh(self, scores: Scores) -> np.ndarray:
        """Pairs by labels. What is left to 1 is the chance of no fact."""
        features = _features(scores)
        return softmax.chances(features, np.ones(features.shape[:2], bool), self.weights)


def _features(scores: Scores) -> np.ndarray:
    pairs, labels = scores["grammar"].shape
    which = np.broadcast_to(np.eye(labels), (pairs, labels, labels))
    return np.dstack([*scores.values(), which])
