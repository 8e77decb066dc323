"""How a relation did on examples that were held out from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.relations.scale import Scale

# In standard errors: a smaller lead over the constant guess may be luck.
SURE_LEAD = 2.3


@dataclass
class Record:
    examples: int
    misses: np.ndarray
    """For each held-out row, the size of the error; for a category, 1 if wrong and 0 if right."""
    constant_misses: np.ndarray
    confidences: np.ndarray
    reliance: dict[str, float]
    scale: Scale | None = None

    @property
    def beats_constant(self) -> bool:
        gains = self.constant_misses - self.misses
        return bool(gains.mean() > SURE_LEAD * gains.std() / np.sqrt(len(gains)))
