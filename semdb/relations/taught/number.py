"""The model of a relation whose answers are numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.judges.doubt import Doubt
from semdb.relations.taught.given import Given
from semdb.relations.taught.neighbours import MOST_EXAMPLES, Neighbours
from semdb.relations.taught.sources import Sources
from semdb.relations.taught.texts import Texts


@dataclass
class NumberModel:
    examples: Neighbours
    tails: np.ndarray
    doubt: Doubt | None

    @classmethod
    def learn(cls, given: Given, sources: Sources) -> NumberModel:
        examples = Neighbours(Texts.of(given.heads[:MOST_EXAMPLES], sources.space))
        tails = np.array(given.tails[:MOST_EXAMPLES], float)
        voices = examples.held_out(len(tails))
        misses = tails - (voices.even + voices.by_meaning) @ tails
        return cls(
            examples, tails, Doubt.learn(np.ones(len(tails)), misses) if len(tails) > 1 else None
        )

    def predict(self, texts: list[str], hints: pa.Table | None, sources: Sources) -> pa.Table:
        voices = self.examples.on(Texts.of(texts, sources.space))
        nearest = [self.examples.heads.texts[i] for i in voices.likeness.argmax(axis=1)]
        return pa.table(
            {
                "value": (voices.even + voices.by_meaning) @ self.tails,
                "spread": np.ones(len(texts)),
                "evidence": [f"like the example {head!r}" for head in nearest],
            }
        )
