"""A measure as a witness for categories: examples of like size tend to share their answer."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from semdb.relations.taught.measures import Measures
from semdb.relations.taught.told import Chances, Record, Told

# An example's voice fades over this share of all examples, in the order of the measure.
REACH = 0.025
LEAST_REACH = 0.5
FAINTEST = 0.01


@dataclass
class Bands:
    measure: str
    values: np.ndarray
    """Of the examples; NaN for one that has none."""
    tails: list[str]
    record: Record = field(default_factory=Record)

    @classmethod
    def learn(cls, measures: Measures, tails: list[str], judged: int) -> list[Bands]:
        """A witness for each measure, with its record on the first examples."""
        witnesses = [cls(name, measures[name], tails) for name in measures.usable()]
        for witness in witnesses:
            witness.record = witness.held_out(judged).record(tails)
        return witnesses

    def held_out(self, count: int) -> Told:
        return self._tell(self.values[:count], held_out=True)

    def hear(self, measures: Measures) -> Told:
        return self._tell(measures[self.measure], held_out=False)

    def _tell(self, values: np.ndarray, held_out: bool) -> Told:
        known = np.flatnonzero(~np.isnan(self.values))
        known = known[np.argsort(self.values[known], kind="stable")]
        answers: list[Chances] = [{} for _ in values]
        for row in np.flatnonzero(~np.isnan(values)):
            answers[row] = self._votes(values[row], known[known != row] if held_out else known)
        return Told(answers, [f"its {self.measure} is {value:,.10g}" for value in values])

    def _votes(self, value: float, examples: np.ndarray) -> Chances:
        # Between examples, the scale is nearly logarithmic, as suits sizes and distances.
        steps, which, counts = np.unique(np.arcsinh(self.values[examples]), False, True, True)
        ranks = counts.cumsum() - counts / 2
        apart = np.abs(ranks[which] - np.interp(np.arcsinh(value), steps, ranks))
        voices = np.exp((apart.min() - apart) / max(REACH * len(examples), LEAST_REACH))
        heard = voices >= FAINTEST
        votes: Chances = defaultdict(float)
        for example, share in zip(examples[heard], voices[heard] / voices.sum(), strict=True):
            votes[self.tails[example]] += self.record.trust * share * (1 - FAINTEST)
        return dict(votes)
