"""The figures of a column, as a user reads them before deciding to fill it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.column import ColumnRelation
from semdb.relations.evaluation import BINS, Figures, figures
from semdb.result import Result, charts, markup
from semdb.result.text import harmless

_NAME = "display: inline-block; width: 7em"


@dataclass(frozen=True, repr=False)
class Evaluation(Figures):
    reliability: list[tuple[float, float, int]]
    """For each tenth of confidence that has rows: their mean confidence, accuracy and number."""

    @classmethod
    def of(cls, relation: ColumnRelation, tolerance: float | None) -> Evaluation:
        found, record = figures(relation, tolerance), relation.record
        sure, right = record.confidences, record.misses <= (found.tolerance or 0) * (1 + 1e-9)
        if scale := record.scale:
            sure = scale.confidence(scale.values, scale.spreads, found.tolerance)
        bins = np.minimum(sure * BINS, BINS - 1).astype(int)
        groups = (bins == each for each in np.unique(bins))
        reliability = [
            (float(sure[g].mean()), float(right[g].mean()), int(g.sum())) for g in groups
        ]
        return cls(**vars(found), reliability=reliability)

    def by_confidence(self) -> Result:
        """For each bar of confidence, the share of rows that reach it and their accuracy."""
        names = ("confidence", "coverage", "accuracy")
        rows = [
            dict(zip(names, (bar, *found), strict=True)) for bar, found in self.coverage.items()
        ]
        return Result(pa.Table.from_pylist(rows))

    def __repr__(self) -> str:
        lines = [f"{self.column}: {self._method()}"]
        lines += [f"{name:12} {words}" if name else words for name, words in self._findings()]
        lines.append("confidence   rows   right")
        for bar, (share, right) in self.coverage.items():
            if right is not None:
                lines.append(f"  >= {bar:.2f}   {share:5.0%}  {right:6.1%}")
        return "\n".join(map(harmless, lines))

    def _repr_html_(self) -> str:
        most = max(count for _, _, count in self.reliability)
        calibration = [
            charts.Dot(sure, right, f"{count:,} rows near {sure:.2f}: {right:.0%} right", radius)
            for sure, right, count in self.reliability
            for radius in [1.5 + 5 * (count / most) ** 0.5]
        ]
        coverage = [
            charts.Dot(share, right, f"min_confidence={bar}: {share:.0%} filled, {right:.1%} right")
            for bar, (share, right) in self.coverage.items()
            if right is not None
        ]
        ideal = "as right as it is sure", (0, 0), (1, 1)
        constant = "a constant guess", (0, self.constant_accuracy), (1, self.constant_accuracy)
        findings = (
            markup.tag("div", markup.tag("span", markup.faint(name), style=_NAME), words)
            for name, words in self._findings()
            if name != "relies on"
        )
        return markup.page(
            markup.heading(self.column, self._method()),
            *findings,
            markup.side_by_side(
                charts.plot("Calibration", ("confidence", "right"), calibration, ideal),
                charts.plot("Coverage", ("rows filled, surest first", "right"), coverage, constant),
                *[charts.bars("Relies on", self.relies_on)] * self.beats_constant,
            ),
        )

    def _method(self) -> str:
        return f"learned from {self.examples:,} rows, holding out {self.held_out}"

    def _findings(self) -> Iterator[tuple[str, str]]:
        if self.error is not None:
            yield "mean error", f"{self.error:,.4g} (a constant guess: {self.constant_error:,.4g})"
        within = "" if self.tolerance is None else f" within {self.tolerance:,.4g}"
        constant = f"(a constant guess: {self.constant_accuracy:.1%})"
        yield "accuracy", f"{self.accuracy:.1%}{within} {constant}"
        yield "calibration", f"confidence is off by {self.calibration:.3f} on average"
        if self.beats_constant:
            yield "relies on", ", ".join(f"{n} {share:.0%}" for n, share in self.relies_on.items())
        else:
            yield "", "no better than a constant guess, so backfill will leave it"
        shift = f"differ most in {self.differs_in}, by {self.shift:.0%}"
        yield "empty rows", shift if self.shift >= 0.05 else "look like the filled ones"
