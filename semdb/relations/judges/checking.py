"""How a judge checks itself, on examples that it did not learn from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

PARTS = 4
# With this many cases, one held-out part says enough.
PLENTY = 6000
# Among fewer, trees learn the folds themselves: what one lacks, the others have more of.
FEWEST_TO_BOOST = 400


@dataclass
class Checking:
    folds: np.ndarray
    like_gaps: np.ndarray
    """The rows to measure confidence on."""
    units: int
    """How many rows, or groups of rows, were held out independently."""

    @property
    def may_boost(self) -> bool:
        return self.units >= FEWEST_TO_BOOST

    def parts(self, rows: np.ndarray | slice = slice(None), cases: int = 0) -> list[np.ndarray]:
        """Masks of the `rows` to hold out in turn."""
        masks = [self.folds[rows] % PARTS == part for part in range(PARTS)]
        masks = [mask for mask in masks if mask.any() and not mask.all()]
        return masks[:1] if cases >= PLENTY and self.like_gaps.all() else masks
