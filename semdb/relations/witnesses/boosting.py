"""Boosted trees, which find sharper rules than a forest does where examples are few."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from semdb.relations.judges.boosting import Boosted
from semdb.relations.judges.checking import Checking
from semdb.relations.witnesses.testimony import Target, Testimony

# Each choice needs trees of its own. From more examples, the judge's trees learn the same.
MOST_CHOICES = 5
MOST_EXAMPLES = 6000
SETTINGS = {
    "objective": "multiclass",
    "num_leaves": 12,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.5,
    "lambda_l2": 1.0,
    "max_bin": 255,
}


@dataclass
class Boosting:
    trees: Boosted | None

    @classmethod
    def learn(
        cls, measures: np.ndarray, target: Target, checking: Checking
    ) -> tuple[Boosting, Testimony]:
        pays = 1 < target.choices <= MOST_CHOICES and len(measures) <= MOST_EXAMPLES
        if not (pays and checking.may_boost):
            return cls(None), Testimony()
        start, parts = np.zeros((len(measures), target.choices)), checking.parts()
        trees, scores = Boosted.learn(
            measures, target.answers, start, parts, num_class=target.choices, **SETTINGS
        )
        return cls(trees), _testify(scores)

    def hear(self, measures: np.ndarray) -> Testimony:
        return _testify(self.trees.added(measures)) if self.trees else Testimony()


def _testify(scores: np.ndarray) -> Testimony:
    chances = special.softmax(scores, axis=1)
    return Testimony({"boosting": sparse.csr_array(chances, dtype=np.float32)})
