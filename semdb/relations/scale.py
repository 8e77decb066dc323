"""From a number's estimate and spread to its confidence and range."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.judges.doubt import Doubt

FEWEST_USUAL = 10


@dataclass
class Scale:
    low: float
    high: float
    decimals: int
    tolerance: float
    usual: float
    """The median. Where it is predicted often, as 0 may be, it has a doubt of its own."""
    doubt: Doubt
    doubt_of_usual: Doubt
    values: np.ndarray
    spreads: np.ndarray
    """The estimate and the expected size of the miss for each held-out row."""

    @classmethod
    def learn(
        cls,
        low: float,
        high: float,
        decimals: int,
        tolerance: float,
        usual: float,
        values: np.ndarray,
        spreads: np.ndarray,
        truths: np.ndarray,
    ) -> Scale:
        misses, is_usual = truths - values, values == usual
        groups = [np.ones(len(values), bool)] * 2
        if is_usual.sum() >= FEWEST_USUAL:
            others = next(rows for rows in (~is_usual, misses != 0, is_usual) if rows.any())
            groups = [others, is_usual]
        doubt, of_usual = (Doubt.learn(spreads[rows], misses[rows]) for rows in groups)
        return cls(low, high, decimals, tolerance, usual, doubt, of_usual, values, spreads)

    def confidence(
        self, values: np.ndarray, spreads: np.ndarray, tolerance: float | None
    ) -> np.ndarray:
        tolerance = self.tolerance if tolerance is None else tolerance
        chances = (d.confidence(spreads, tolerance) for d in (self.doubt_of_usual, self.doubt))
        return np.where(values == self.usual, *chances)

    def with_doubt(self, found: pa.Table, tolerance: float | None, level: float | None) -> pa.Table:
        """A model's answers with their `confidence`, and a range from `low` to `high`."""
        values, spreads = found["value"].to_numpy(), found["spread"].to_numpy()
        found = found.append_column("confidence", [self.confidence(values, spreads, tolerance)])
        offsets = np.zeros((2, 1))
        if level is not None:
            either = (d.offsets(spreads, level) for d in (self.doubt_of_usual, self.doubt))
            offsets = np.where(values == self.usual, *either)
        ends = (values + offsets).clip(self.low, self.high).round(self.decimals)
        return found.append_column("low", [ends[0]]).append_column("high", [ends[1]])
