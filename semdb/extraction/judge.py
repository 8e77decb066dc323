"""From the witnesses' scores to the chance of each label. With few examples it does as is usual."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from semdb.extraction.grammar import DOUBTS
from semdb.extraction.witnesses import Scores
from semdb.relations.judges import softmax

# Each weight where examples are too few to say, and how far they may be expected to move it.
USUAL = {
    "grammar": (2.1, 0.3),
    "like verbs": (2.1, 0.6),
    "same verb": (2.1, 0.6),
    "same wording": (2.1, 0.6),
    "no support": (-3.0, 0.4),
    "doubts": (-0.5, 0.12),
    "words": (0.0, 0.12),
    "encoder": (0.5, 0.5),
    "long sentence": (-0.5, 0.15),
    "other stance": (-2.0, 0.4),
    "other direction": (-2.0, 0.4),
    **{doubt: (-weight, weight / 5) for doubt, weight in DOUBTS.items()},
}
LABEL_SPREAD = 0.3
# Where more of the examples than this are facts, they were picked for it.
USUAL_SHARE = 0.2
FEWEST_TO_MEASURE = 10


@dataclass
class Judge:
    weights: np.ndarray

    @classmethod
    def learn(cls, scores: Scores, answers: np.ndarray, picking: float) -> Judge:
        """`scores` must come from witnesses that had not seen these examples."""
        features = _features(scores)
        count = features.shape[1]
        usual, spread = np.array([*map(USUAL.get, scores), *[(0, LABEL_SPREAD)] * count]).T
        right = answers[:, None] == np.arange(count)
        if not len(answers):
            return cls(usual)
        # A weight of its own takes up the picking, and is then dropped.
        features = np.dstack([features, np.ones(right.shape)])
        # Support never counts against a label, though leaving a fold out can make it seem to.
        least = np.append(np.where(usual > 0, 0, -np.inf), 0)
        # In units of each weight's spread, one pull suits all.
        start, spread = np.append(usual / spread, 0), np.append(spread, picking)
        everyone = np.ones_like(right)
        weights = softmax.fit(features * spread, everyone, right, start, 1.0, least=least)
        return cls((weights * spread)[:-1])

    def weigh(self, scores: Scores) -> np.ndarray:
        """Pairs by labels. What is left to 1 is the chance of no fact."""
        features = _features(scores)
        return softmax.chances(features, np.ones(features.shape[:2], bool), self.weights)


def picking_of(is_fact: np.ndarray) -> float:
    """By what log odds the examples may make facts seem commoner than they are.

    If all are facts, so are the pairs that were given, and only their labels are asked.
    """
    share = (is_fact.sum() + 0.5) / (len(is_fact) + 1)
    return max(0 if is_fact.all() else logit(share) - logit(USUAL_SHARE), 1e-3)


def _features(scores: Scores) -> np.ndarray:
    pairs, labels = scores["grammar"].shape
    which = np.broadcast_to(np.eye(labels), (pairs, labels, labels))
    return np.dstack([*scores.values(), which])
