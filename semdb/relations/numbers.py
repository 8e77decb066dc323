"""The model of a column of numbers or dates."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.evidence import Wording
from semdb.relations.examples import Examples
from semdb.relations.features.views import Rows
from semdb.relations.judges.number import Case, NumberJudge, Spread
from semdb.relations.record import Record
from semdb.relations.scale import Scale
from semdb.relations.witnesses.kin import kin_mean
from semdb.relations.witnesses.line import Line
from semdb.relations.witnesses.panel import Panel
from semdb.relations.witnesses.testimony import Target, Testimony

FEW_VALUES = 20
ATOM_SHARE = 0.1
BEARABLE_LOSS = 0.005
MOST_DECIMALS = 6


@dataclass
class Numbers:
    """The recorded numbers' range and precision, and a squash that tames their outliers."""

    centre: float
    width: float
    low: float
    high: float
    decimals: int
    atoms: np.ndarray
    """Values that recur exactly, such as 0. An estimate within `reach` of one becomes it."""
    reach: float

    @classmethod
    def of(cls, answers: np.ndarray) -> Numbers:
        low, centre, high = np.quantile(answers, [0.05, 0.5, 0.95])
        exact = (d for d in range(MOST_DECIMALS) if np.mean(answers.round(d) == answers) > 0.98)
        width = (high - low) or np.abs(answers - centre).max() or 1
        decimals = next(exact, max(MOST_DECIMALS, 4 - int(np.log10(width))))
        values, counts = np.unique(answers, return_counts=True)
        # New rows may break a record, but amounts that were never negative stay so.
        span = values[-1] - values[0]
        floor = max(values[0] - span, 0) if values[0] >= 0 else values[0] - span
        bounds = float(centre), float(width), float(floor), float(values[-1] + span)
        if len(values) <= min(FEW_VALUES, len(answers) / 5):
            return cls(*bounds, decimals, values, np.inf)
        return cls(*bounds, decimals, values[counts >= max(3, ATOM_SHARE * len(answers))], 0.0)

    def stretch_reach(self, estimates: np.ndarray, truths: np.ndarray) -> None:
        """As far as held-out estimates bear it."""
        if len(self.atoms) and not self.reach:
            plain = self.restore(estimates)
            reaches = np.quantile(np.abs(plain - self._nearest_atom(plain)), np.linspace(0, 1, 21))
            settled = (replace(self, reach=reach).settle(estimates) for reach in reaches)
            errors = np.array([np.abs(truths - numbers).mean() for numbers in settled])
            self.reach = float(reaches[errors <= (1 + BEARABLE_LOSS) * errors.min()][-1])

    def squash(self, numbers: np.ndarray) -> np.ndarray:
        return np.arcsinh((numbers - self.centre) / self.width)

    def restore(self, squashed: np.ndarray) -> np.ndarray:
        numbers = np.sinh(squashed.astype(float).clip(-50, 50)) * self.width + self.centre
        return numbers.clip(self.low, self.high).round(self.decimals)

    def settle(self, squashed: np.ndarray) -> np.ndarray:
        numbers = self.restore(squashed)
        if not len(self.atoms):
            return numbers
        nearest = self._nearest_atom(numbers)
        return np.where(np.abs(numbers - nearest) <= self.reach, nearest, numbers)

    def _nearest_atom(self, numbers: np.ndarray) -> np.ndarray:
        return self.atoms[np.searchsorted((self.atoms[1:] + self.atoms[:-1]) / 2, numbers)]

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
        panel, judged, said, measures = Panel.learn(
            examples, everyone, lambda answers: numbers.squash(answers.to_numpy())
        )
        inputs = [view.clue for view in panel.measures.ranks if view.way == "value"]
        line, lined = Line.learn(
            inputs, rows.values, answers[: len(rows)], examples.folds[: len(rows)]
        )
        hearing = Hearing(numbers, panel, [c.name for c in examples.clues if c.kind == "kin"], line)

        case = hearing.case(rows.take(judged), said, measures, lined[judged])
        checking, truths = examples.checking(judged), answers[judged]
        judge, estimates = NumberJudge.learn(case, everyone.answers[judged], checking)
        numbers.stretch_reach(estimates, truths)
        values, stretch = numbers.settle(estimates), numbers.stretch(estimates)
        spread, spreads = Spread.learn(case, estimates, (truths - values) / stretch, checking)
        values, spreads, truths = (
            each[checking.like_gaps] for each in (values, spreads * stretch, truths)
        )

        limits = numbers.low, numbers.high, numbers.decimals, float(np.ptp(quartiles) / 4)
        units = len(np.unique(examples.units[judged][checking.like_gaps]))
        scale = Scale.learn(*limits, numbers.centre, values, spreads, truths, units)
        misses = np.abs(truths - values), np.abs(truths - numbers.centre)
        confidences = scale.confidence(values, spreads, None)
        record = Record(len(answers), *misses, confidences, panel.reliance(), scale)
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
                    self.hearing.panel, rows.values, case.testimony, estimates, numbers.restore
                ),
            }
        )
