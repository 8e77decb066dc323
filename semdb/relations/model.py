"""A learned column: a pure function from a batch of clues to answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from semdb.relations.categories import CategoryModel
from semdb.relations.evidence import Wording
from semdb.relations.examples import Examples
from semdb.relations.features.views import Encode, Rows
from semdb.relations.lesson import Lesson
from semdb.relations.numbers import NumberModel
from semdb.relations.record import Record


@dataclass
class Model:
    kind: CategoryModel | NumberModel
    wording: Wording

    @classmethod
    def learn(
        cls, lesson: Lesson, encode: Encode, may_encode: Callable[[], bool]
    ) -> tuple[Model, Record]:
        examples, order = Examples.arrange(lesson, encode, may_encode)
        answers = lesson.crowd.answers.take(order)
        kind: CategoryModel | NumberModel
        if pa.types.is_floating(answers.type):
            kind, record = NumberModel.learn(examples, answers)
        else:
            kind, record = CategoryModel.learn(examples, answers, lesson.listed)
        dates = [clue.name for clue in lesson.clues if clue.kind == "date"]
        return cls(kind, Wording(lesson.table, lesson.is_date, dates)), record

    def predict(self, clues: pa.Table, encode: Encode) -> pa.Table:
        """One row of answers for each row of clues. It reads no database and changes nothing."""
        return self.kind.predict(Rows(clues, encode), self.wording)
