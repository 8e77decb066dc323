"""Boosted trees that correct a simple first verdict, for as long as held-out rows gain by it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

SETTINGS = {
    "learning_rate": 0.16,
    "num_leaves": 24,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.4,
    "lambda_l2": 10.0,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
LEAST_GAIN = 0.005
MOST_ROUNDS = 300
PATIENCE = 10


@dataclass
class Boosted:
    models: list[str]
    """In LightGBM's text format."""

    @classmethod
    def learn(
        cls,
        features: np.ndarray,
        labels: np.ndarray,
        start: np.ndarray,
        parts: list[np.ndarray],
        **settings: Any,
    ) -> tuple[Boosted, np.ndarray]:
        """The trees, and what they add to `start` in each held-out part."""
        import lightgbm

        settings = SETTINGS | settings
        found: dict[str, Any] = lightgbm.cv(
            settings,
            lightgbm.Dataset(features, labels, init_score=start, params=settings),
            MOST_ROUNDS,
            folds=[(np.flatnonzero(~part), np.flatnonzero(part)) for part in parts],
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
            return_cvbooster=True,
        )
        rounds = len(next(iter(found.values())))
        boosters = found["cvbooster"].boosters
        added = np.zeros(start.shape)
        for booster, part in zip(boosters, parts, strict=True):
            added[part] = booster.predict(features[part], raw_score=True, num_iteration=rounds)
        return cls([booster.model_to_string(num_iteration=rounds) for booster in boosters]), added

    @cached_property
    def _boosters(self) -> list[Any]:
        import lightgbm

        return [lightgbm.Booster(model_str=model) for model in self.models]

    def added(self, features: np.ndarray) -> np.ndarray:
        if not len(features):
            return np.zeros(0)
        return np.mean([b.predict(features, raw_score=True) for b in self._boosters], axis=0)
