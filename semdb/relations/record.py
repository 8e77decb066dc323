"""How a relation did on examples that were held out from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.judges.doubt import Doubt

# In standard errors: a smaller lead over the constant guess may be luck.
SURE_LEAD = 2.3


@dataclass
class Scale:
    """What the recorded numbers are like."""

    low: float
    high: float
    decimals: int
    tolerance: float
    doubt: Doubt
    spreads: np.ndarray
    """The expected size of each held-out miss."""

    def with_doubt(self, found: pa.Table, tolerance: float | None, level: float | None) -> pa.Table:
        """A model's answers with their `confidence`, and a range from `low` to `high`."""
        values, spreads = found["value"].to_numpy(), found["spread"].to_numpy()
        confidence = self.doubt.confidence(
            spreads, self.tolerance if tolerance is None else tolerance
        )
        found = found.append_column("confidence", pa.array(confidence))
        offsets = (0, 0) if level is None else self.doubt.offsets(spreads, level)
        for name, offset in zip(("low", "high"), offsets, strict=True):
            end = (values + offset).clip(self.low, self.high).round(self.decimals)
            found = found.append_column(name, pa.array(end))
        return found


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
