"""A learned column: a pure function from a batch of clues to answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from semdb.relations.categories import CategoryModel
from semdb.relations.evidence import Wording
from semdb.relations.examples import Examples
from semdb.relations.features.places import Places
from semdb.relations.features.views import Encode, Rows
from semdb.relations.lesson import Lesson
from semdb.relations.numbers import NumberModel
from semdb.relations.record import Record
from semdb.relations.threads import blas_threads


@dataclass
class Model:
    places: Places
    kind: CategoryModel | NumberModel
    wording: Wording

    @classmethod
    def learn(
        cls, lesson: Lesson, encode: Encode, may_encode: Callable[[], bool]
    ) -> tuple[Model, Record]:
        kind: CategoryModel | NumberModel
        with blas_threads(1):
            examples = Examples.of(lesson, encode, may_encode)
            if pa.types.is_floating(examples.answers.type):
                kind, record = NumberModel.learn(examples)
            else:
                kind, record = CategoryModel.learn(examples, lesson.listed)
        rows = lesson.table if lesson.table.lower().endswith("s") else "rows"
        clues = {clue.name: clue for clue in examples.clues}
        is_sampled = len(kind.hearing.panel.hop.answers) < record.examples
        return cls(examples.places, kind, Wording(rows, lesson.is_date, clues, is_sampled)), record

    def predict(self, clues: pa.Table, encode: Encode) -> pa.Table:
        """One row of answers for each row of clues. It reads no database and changes nothing."""
        with blas_threads(1):
            return self.kind.predict(Rows(self.places.added_to(clues), encode), self.wording)
