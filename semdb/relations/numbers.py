"""The model of a column of numbers or dates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.amounts import Amounts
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

# In expected misses, and as a share of the way from the median.
AGREES = 2
AGREES_SHARE = 0.1


@dataclass
class Hearing:
    amounts: Amounts
    panel: Panel
    kin: list[str]
    line: Line

    def hear(self, rows: Rows) -> Case:
        return self.case(rows, *self.panel.hear(rows), self.line.hear(rows.values))

    def case(self, rows: Rows, said: Testimony, measures: np.ndarray, line: np.ndarray) -> Case:
        squash = self.amounts.squash
        kin = [kin_mean(clue, rows.column(clue), squash) for clue in self.kin]
        straight = squash(line.clip(self.amounts.low, self.amounts.high))
        lined = Testimony({"line": sparse.csr_array(straight[:, None])})
        return Case(Testimony.of_all([said, *kin, lined]), measures)


@dataclass
class NumberModel:
    hearing: Hearing
    judge: NumberJudge
    spread: Spread
    constant_spread: float
    """The spread of the constant guess, which is the least for a row like no example."""

    @classmethod
    def learn(cls, examples: Examples) -> tuple[NumberModel, Record]:
        answers, rows = examples.answers.to_numpy(), examples.rows
        amounts, quartiles = Amounts.of(answers), np.quantile(answers, [0.25, 0.75])
        everyone = Target(amounts.squash(answers), 0, examples.folds)
        panel, judged, said, measures = Panel.learn(
            examples, everyone, lambda answers: amounts.squash(answers.to_numpy())
        )
        inputs = [view.clue for view in panel.measures.ranks if view.way == "value"]
        line, lined = Line.learn(
            inputs, rows.values, answers[: len(rows)], examples.folds[: len(rows)]
        )
        hearing = Hearing(amounts, panel, [c.name for c in examples.clues if c.kind == "kin"], line)

        case = hearing.case(rows.take(judged), said, measures, lined[judged])
        checking, truths = examples.checking(judged), answers[judged]
        judge, estimates = NumberJudge.learn(case, everyone.answers[judged], checking)
        amounts.stretch_reach(estimates, truths)
        values, stretch = amounts.settle(estimates), amounts.stretch(estimates)
        spread, spreads = Spread.learn(case, estimates, (truths - values) / stretch, checking)
        values, spreads, truths = (
            each[checking.like_gaps] for each in (values, spreads * stretch, truths)
        )

        limits = amounts.low, amounts.high, amounts.decimals, float(f"{np.ptp(quartiles) / 4:.12g}")
        units = len(np.unique(examples.units[judged][checking.like_gaps]))
        scale = Scale.learn(*limits, amounts.centre, values, spreads, truths, units)
        misses = np.abs(truths - values), np.abs(truths - amounts.centre)
        confidences = scale.confidence(values, spreads, None)
        record = Record(len(answers), *misses, confidences, panel.reliance(), scale)
        misses_a_spread = np.mean(misses[0] / spreads) or np.inf
        return cls(hearing, judge, spread, float(misses[1].mean() / misses_a_spread)), record

    def predict(self, rows: Rows, wording: Wording) -> pa.Table:
        """Value and evidence, and the `spread` from which confidence and ranges follow."""
        panel, amounts, case = self.hearing.panel, self.hearing.amounts, self.hearing.hear(rows)
        estimates, said = self.judge.weigh(case), case.testimony
        spreads = self.spread.of(case, estimates)
        reach = np.maximum(AGREES * spreads, AGREES_SHARE * np.abs(estimates))
        is_straight = dict(zip(said.scores, self.judge.weights, strict=True))["line"] > 0.5
        evidence = wording.of_number(
            panel,
            rows.values,
            said,
            self.hearing.line.steepest() if is_straight else [],
            lambda guesses: np.abs(guesses - estimates) <= reach,
            amounts.restore,
        )
        least = self.constant_spread * panel.hop.nearness.is_stranger(said.facts["likeness"])
        spreads = np.maximum(spreads * amounts.stretch(estimates), least)
        return pa.table(
            {"value": amounts.settle(estimates), "spread": spreads, "evidence": evidence}
        )
