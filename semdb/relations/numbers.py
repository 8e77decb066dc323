"""The model of a column of numbers or dates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.evidence import Wording
from semdb.relations.examples import Examples
from semdb.relations.features.views import Rows
from semdb.relations.judges.doubt import Doubt
from semdb.relations.judges.number import Case, NumberJudge, Spread
from semdb.relations.record import Record, Scale
from semdb.relations.witnesses.kin import kin_mean
from semdb.relations.witnesses.line import Line
from semdb.relations.witnesses.panel import Panel
from semdb.relations.witnesses.testimony import Target, Testimony

FEW_VALUES = 20
MOST_DECIMALS = 6


@dataclass
class Numbers:
    """The recorded numbers' range and precision, and a squash that tames their outliers."""

    centre: float
    width: float
    low: float
    high: float
    decimals: int
    values: np.ndarray
    """All of them, where they are so few that anything between would be wrong."""

    @classmethod
    def of(cls, answers: np.ndarray) -> Numbers:
        low, centre, high = np.quantile(answers, [0.05, 0.5, 0.95])
        exact = (d for d in range(MOST_DECIMALS) if np.mean(answers.round(d) == answers) > 0.98)
        width, values = (high - low) or np.abs(answers - centre).max() or 1, np.unique(answers)
        decimals = next(exact, max(MOST_DECIMALS, 4 - int(np.log10(width))))
        few = len(values) <= min(FEW_VALUES, len(answers) / 5)
        # New rows may break a record, but amounts that were never negative stay so.
        span = values[-1] - values[0]
        floor = max(values[0] - span, 0) if values[0] >= 0 else values[0] - span
        return cls(
            float(centre),
            float(width),
            float(floor),
            float(values[-1] + span),
            decimals,
            values if few else values[:0],
        )

    def squash(self, numbers: np.ndarray) -> np.ndarray:
        return np.arcsinh((numbers - self.centre) / self.width)

    def restore(self, squashed: np.ndarray) -> np.ndarray:
        numbers = np.sinh(squashed.astype(float).clip(-50, 50)) * self.width + self.centre
        return numbers.clip(self.low, self.high).round(self.decimals)

    def settle(self, squashed: np.ndarray) -> np.ndarray:
        numbers = self.restore(squashed)
        if not len(self.values):
            return numbers
        return self.values[np.searchsorted((self.values[1:] + self.values[:-1]) / 2, numbers)]

    def stretch(self, squashed: np.ndarray) -> np.ndarray:
        """How much a small step grows on the way back."""
        return np.cosh(squashed.clip(-50, 50)) * self.width


@dataclass
class Hearing:
    numbers: Numbers
    panel: Panel
    kin: list[str]
    line: Line

    def hear(self, rows: Rows) -> Case:
        return self.case(rows, *self.panel.hear(rows), self.line.hear(rows.values))

    def case(self, rows: Rows, said: Testimony, measures: np.ndarray, line: np.ndarray) -> Case:
        squash = self.numbers.squash
        kin = [kin_mean(clue, rows.column(clue), squash) for clue in self.kin]
        straight = squash(line.clip(self.numbers.low, self.numbers.high))
        lined = Testimony({"line": sparse.csr_array(straight[:, None])})
        return Case(Testimony.of_all([said, *kin, lined]), measures)


@dataclass
class NumberModel:
    hearing: Hearing
    judge: NumberJudge
    spread: Spread

    @classmethod
    def learn(cls, examples: Examples) -> tuple[NumberModel, Record]:
        answers, rows = examples.answers.to_numpy(), examples.rows
        numbers, quartiles = Numbers.of(answers), np.quantile(answers, [0.25, 0.75])
        everyone = Target(numbers.squash(answers), 0, examples.folds)
        panel, judged, said, measures = Panel.learn(examples, everyone)
        inputs = [view.clue for view in panel.measures.ranks if view.way == "value"]
        line, lined = Line.learn(
            inputs, rows.values, answers[: len(rows)], examples.folds[: len(rows)]
        )
        hearing = Hearing(numbers, panel, [c.name for c in examples.clues if c.kind == "kin"], line)

        case = hearing.case(rows.take(judged), said, measures, lined[judged])
        checking, truths = examples.checking(judged), answers[judged]
        judge, estimates = NumberJudge.learn(case, everyone.answers[judged], checking)
        misses, stretch = truths - numbers.settle(estimates), numbers.stretch(estimates)
        spread, spreads = Spread.learn(case, estimates, misses / stretch, checking)
        spreads, misses, truths = (
            a[checking.like_gaps] for a in (spreads * stretch, misses, truths)
        )

        doubt, tolerance = Doubt.learn(spreads, misses), float(np.ptp(quartiles) / 4)
        scale = Scale(numbers.low, numbers.high, numbers.decimals, tolerance, doubt, spreads)
        record = Record(
            len(answers),
            np.abs(misses),
            np.abs(truths - numbers.centre),
            doubt.confidence(spreads, tolerance),
            panel.reliance(),
            scale,
        )
        return cls(hearing, judge, spread), record

    def predict(self, rows: Rows, wording: Wording) -> pa.Table:
        """Value and evidence, and the `spread` from which confidence and ranges follow."""
        numbers, case = self.hearing.numbers, self.hearing.hear(rows)
        estimates = self.judge.weigh(case)
        return pa.table(
            {
                "value": numbers.settle(estimates),
                "spread": self.spread.of(case, estimates) * numbers.stretch(estimates),
                "evidence": wording.of_number(
                    self.hearing.panel, rows.values, case.testimony, numbers.restore
                ),
            }
        )
