"""The figures of a column, as a user reads them before deciding to fill it."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa

from semdb.relations.evaluation import Figures
from semdb.result import Result
from semdb.result.text import harmless


@dataclass(frozen=True, repr=False)
class Evaluation(Figures):
    def by_confidence(self) -> Result:
        """For each bar of confidence, the share of rows that reach it and their accuracy."""
        names = ("confidence", "coverage", "accuracy")
        rows = [
            dict(zip(names, (bar, *found), strict=True)) for bar, found in self.coverage.items()
        ]
        return Result(pa.Table.from_pylist(rows))

    def __repr__(self) -> str:
        lines = [f"{self.column}: learned from {self.examples:,} rows, holding out {self.held_out}"]
        if self.error is not None:
            lines.append(
                f"mean error   {self.error:,.4g} (a constant guess: {self.constant_error:,.4g})"
            )
        within = "" if self.tolerance is None else f" within {self.tolerance:,.4g}"
        lines += [
            f"accuracy     {self.accuracy:.1%}{within}"
            f" (a constant guess: {self.constant_accuracy:.1%})",
            f"calibration  confidence is off by {self.calibration:.3f} on average",
        ]
        if self.beats_constant:
            shares = ", ".join(f"{name} {share:.0%}" for name, share in self.relies_on.items())
            lines.append(f"relies on    {shares}")
        else:
            lines.append("no better than a constant guess, so backfill will leave it")
        shift = f"differ most in {self.differs_in}, by {self.shift:.0%}"
        lines += [
            f"empty rows   {shift if self.shift >= 0.05 else 'look like the filled ones'}",
            "confidence   rows   right",
        ]
        for bar, (share, right) in self.coverage.items():
            if right is not None:
                lines.append(f"  >= {bar:.2f}   {share:5.0%}  {right:6.1%}")
        return "\n".join(map(harmless, lines))
