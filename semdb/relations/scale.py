"""From a number's estimate and spread to its confidence and range."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.judges.doubt import Doubt

FEWEST_USUAL = 10
FEWEST_UNITS = 10
SLACK = 1e-6


@dataclass
class Scale:
    low: float
    high: float
    decimals: int
    tolerance: float
    step: float
    """Every miss is a multiple of this, if the numbers are `exact` in their decimals."""
    exact: bool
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
        units: int,
    ) -> Scale:
        """`units` says how many of the held-out rows, or groups of them, are independent."""
        misses, is_usual = truths - values, values == usual
        groups = [np.ones(len(values), bool)] * 2
        if is_usual.sum() >= FEWEST_USUAL:
            others = next(rows for rows in (~is_usual, misses != 0, is_usual) if rows.any())
            groups = [others, is_usual]
        doubts = (Doubt.learn(spreads[rows], misses[rows]) for rows in groups)
        doubt, of_usual = (d if units >= FEWEST_UNITS else d.widened() for d in doubts)
        whole = np.rint((np.append(values, truths) - truths[0]) * 10.0**decimals)
        step = max(1, np.gcd.reduce(whole.clip(-1e18, 1e18).astype(np.int64))) / 10.0**decimals
        exact = bool(np.mean(truths.round(decimals) == truths) > 0.9)
        limits = low, high, decimals, tolerance, step, exact
        return cls(*limits, usual, doubt, of_usual, values, spreads)

    def confidence(
        self, values: np.ndarray, spreads: np.ndarray, tolerance: float | None
    ) -> np.ndarray:
        tolerance = self.tolerance if tolerance is None else tolerance
        # Halfway to the next miss, or about half of those that equal the tolerance would be lost.
        steps = np.floor(tolerance / self.step + SLACK)
        reach = np.sqrt(steps) * np.sqrt(steps + 1) * self.step
        chances = (d.confidence(spreads, reach) for d in (self.doubt_of_usual, self.doubt))
        return np.where(values == self.usual, *chances)

    def with_doubt(self, found: pa.Table, tolerance: float | None, level: float | None) -> pa.Table:
        """A model's answers with their `confidence`, and a range from `low` to `high`."""
        values, spreads = found["value"].to_numpy(), found["spread"].to_numpy()
        found = found.append_column("confidence", [self.confidence(values, spreads, tolerance)])
        offsets = np.zeros((2, 1))
        if level is not None:
            either = (d.offsets(spreads, level) for d in (self.doubt_of_usual, self.doubt))
            steps = np.where(values == self.usual, *either) / self.step
            offsets = np.trunc(steps + np.sign(steps) * (SLACK if self.exact else 1)) * self.step
        ends = (values + offsets).clip(self.low, self.high).round(self.decimals)
        return found.append_column("low", [ends[0]]).append_column("high", [ends[1]])
