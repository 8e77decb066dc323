"""The model of a relation whose answers are categories or names."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.taught.answers import with_caveats
from semdb.relations.taught.evidence import reasons
from semdb.relations.taught.given import Given
from semdb.relations.taught.hearing import Hearing
from semdb.relations.taught.judge import Judge
from semdb.relations.taught.sources import Sources

CANDIDATES = 32


@dataclass
class ChoiceModel:
    hearing: Hearing
    judge: Judge | None
    """None where the examples can measure nothing."""

    @classmethod
    def learn(cls, given: Given, sources: Sources) -> ChoiceModel:
        hearing, held_out = Hearing.learn(given, sources)
        if held_out is None or not given.varies:
            return cls(hearing, None)
        case, candidates = hearing.case(held_out, sources)
        right = case.present & (candidates.places == hearing.tails[: len(case.present), None])
        return cls(hearing, Judge.learn(case, right, hearing.is_open))

    @property
    def uses_hints(self) -> bool:
        return self.hearing.atlas is not None

    def predict(self, texts: list[str], hints: pa.Table | None, sources: Sources) -> pa.Table:
        heard = self.hearing.hear(texts, hints, sources)
        case, candidates = self.hearing.case(heard, sources)
        judge = self.judge or Judge.unchecked(case, self.hearing.is_open)
        is_told = np.array([bool(told) for told in heard.told.answers] if heard.told else False)
        labels = None if self.hearing.is_open else self.hearing.fixed
        belonging = np.maximum(self.hearing.examples.belonging(heard.heads, labels), is_told)
        # The last digits vary with the shape of a batch.
        chances = judge.weigh(case, belonging).round(9)
        order = np.argsort(np.where(case.present, -chances, 1), axis=1, kind="stable")
        present, chances, places = (
            np.take_along_axis(each, order[:, :CANDIDATES], axis=1)
            for each in (case.present, chances, candidates.places)
        )
        answers = pa.array(candidates.answers.texts, pa.string())
        bounds = pa.array(np.append(0, present.sum(axis=1).cumsum()), pa.int32())
        rival = order[np.arange(len(texts)), present[:, :2].sum(axis=1) - 1]
        support = judge.support(case, order[:, 0], rival)
        why = reasons(support, self.hearing, heard, places[:, 0])

        def measured(chances: np.ndarray) -> pa.Array:
            return pa.array(chances) if self.judge else pa.nulls(len(chances), pa.float64())

        return pa.table(
            {
                "value": answers.take(places[:, 0]),
                "confidence": measured(chances[:, 0]),
                "evidence": with_caveats(why, belonging),
                "candidates": pa.ListArray.from_arrays(bounds, answers.take(places[present])),
                "chances": pa.ListArray.from_arrays(bounds, measured(chances[present])),
                "known": heard.heads.vectors.any(axis=1) | is_told,
            }
        )
