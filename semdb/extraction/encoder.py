"""The witness that many examples can afford: the space's encoder, tuned on them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb import progress
from semdb.extraction.grammar import Reading
from semdb.extraction.witnesses import Readings, Scores
from semdb.extraction.words import kinds_of
from semdb.space import Space
from semdb.space.tuning import Tuning

FEWEST_TO_TUNE = 1_500
PASSES = 3
MOST_STEPS = 700
AROUND = 6
MARKS = {"HEAD": "x", "TAIL": "y", "OTHER": "z"}


@dataclass
class Encoder:
    tuning: Tuning

    @classmethod
    def learn(
        cls, readings: Readings, answers: np.ndarray, labels: int, space: Space
    ) -> Encoder | None:
        """None if the examples are too few or all alike, or the space has no such encoder."""
        if len(answers) < FEWEST_TO_TUNE or len(set(answers)) < 2:
            return None
        if not (folder := space.bert_folder()):
            return None
        from semdb.space.classifier import TEXTS_PER_STEP, Classifier

        steps = min(MOST_STEPS, PASSES * len(answers) // TEXTS_PER_STEP)
        with progress.task("Learning from the examples", steps) as advance:
            classifier = Classifier(folder, (MARKS["HEAD"], MARKS["TAIL"]))
            texts = list(map(_passage, readings))
            return cls(classifier.learn(texts, answers, labels + 1, steps, advance))

    def hear(self, readings: Readings, space: Space) -> Scores:
        from semdb.space.classifier import Classifier

        marks = MARKS["HEAD"], MARKS["TAIL"]
        with progress.task("Reading sentences", len(readings)) as advance:
            classifier = Classifier(space.folder_to_tune(), marks, self.tuning)
            scores = classifier.scores(list(map(_passage, readings)), advance)
        return {"encoder": scores[:, :-1] - scores[:, -1:]}


def _passage(reading: Reading) -> str:
    kinds = kinds_of(reading.words)
    words = reading.words[max(0, kinds.index("A") - AROUND) : kinds.index("B") + AROUND + 1]
    return " ".join(MARKS.get(w.text, w.text) for w in words if w.text not in MARKS.values())
