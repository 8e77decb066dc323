"""A column as a relation from rows to values: learned on first use, then kept in the store."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from semdb import progress
from semdb.relations.context import Batch, Context
from semdb.relations.features.hashing import positions
from semdb.relations.lesson import MOST_GAPS, Lesson
from semdb.relations.record import Record
from semdb.relations.streams import as_stream, as_table
from semdb.space import Space
from semdb.store import Store

if TYPE_CHECKING:
    from semdb.relations.model import Model

# Part of every stored relation's version: raise it when a change alters what is learned.
RECIPE = 4
BATCH = 25_000
FEWEST_KEPT = 1000
MOST_BATCHES_KEPT = 20


@dataclass
class Learned:
    """What can be said without the model, and so without importing its libraries."""

    record: Record
    space: str | None
    """The identity of the space, if learning asked anything of it."""
    digests: np.ndarray
    answers: np.ndarray
    """The answers for the gaps with those digests, as an Arrow stream."""

    @cached_property
    def table(self) -> pa.Table:
        return as_table(self.answers)

    @cached_property
    def batches(self) -> list[tuple[np.ndarray, pa.Table]]:
        """Those digests and answers, then the batches predicted since, which stay in memory."""
        return [(self.digests, self.table)]


class ColumnRelation:
    """Valid while the database does not change."""

    def __init__(self, context: Context, space: Space, store: Store, world: bool) -> None:
        self._context, self._space, self._store = context, space, store
        self._name = f"{context.table.name}.{context.target.name}"
        gap_rows = context.gaps(MOST_GAPS)
        self.gaps = context.batch(gap_rows)
        self.lesson = Lesson.of(context, self.gaps, world)
        self._version = f"{RECIPE}:{self.lesson.digest()}"
        learned = store.get(f"answers for {self._name}", self._version, Learned)
        if learned is None or (learned.space and learned.space != space.identity):
            learned = self._learn()
        self._learned = learned
        order = np.argsort(gap_rows)
        self._gap_rows, self._gap_digests = gap_rows[order], self.gaps.digests[order]

    @property
    def record(self) -> Record:
        return self._learned.record

    def predict(self, rows: np.ndarray) -> pa.Table:
        """The model's answers for these rows, in their order, with `row` beside them."""
        parts = [self._learned.table[:0]]
        with progress.task(f"Predicting {self._name}", len(rows)) as advance:
            for start in range(0, len(rows), BATCH):
                parts.append(self._answers(rows[start : start + BATCH]))
                advance(len(parts[-1]))
        return pa.concat_tables(parts).append_column("row", pa.array(rows, pa.int64()))

    def _answers(self, rows: np.ndarray) -> pa.Table:
        learned, among_gaps = self._learned, positions(self._gap_rows, rows)
        if np.all(among_gaps >= 0):
            places = positions(learned.digests, self._gap_digests[among_gaps])
            if np.all(places >= 0):
                return learned.table.take(places)
        batch, left = self._context.batch(rows), np.arange(len(rows))
        found, answered = [], []
        for digests, answers in learned.batches:
            places = positions(digests, batch.digests[left])
            if (known := places >= 0).any():
                found.append(answers.take(places[known]))
                answered.append(left[known])
                left = left[~known]
        if len(left):
            digests, firsts, places = np.unique(batch.digests[left], True, True)
            answers = self._model().predict(batch.values.take(left[firsts]), self._space.encode)
            if len(digests) >= FEWEST_KEPT and len(learned.batches) < MOST_BATCHES_KEPT:
                learned.batches.append((digests, answers))
            found.append(answers.take(places))
        return pa.concat_tables(found).take(np.argsort(np.concatenate([*answered, left])))

    def _model(self) -> Model:
        from semdb.relations.model import Model

        name = f"model of {self._name}"
        if self._store.get(name, self._version, Model) is None:
            self._learned = self._learn()
        model = self._store.get(name, self._version, Model)
        assert model is not None
        return model

    def _learn(self) -> Learned:
        from semdb.relations.model import Model

        consulted = []

        def may_encode() -> bool:
            consulted.append(True)
            return self._space.available()

        with progress.task(f"Learning {self._name}", 2) as advance:
            model, record = Model.learn(self.lesson, self._space.encode, may_encode)
            advance(1)
            # One example stands in where there are no gaps, to give the answers their types.
            asked: Batch = self.gaps if len(self.gaps.digests) else self.lesson.sample.head(1)
            digests, firsts = np.unique(asked.digests, return_index=True)
            answers = model.predict(asked.values.take(firsts), self._space.encode)
        identity = self._space.identity if consulted else None
        learned = Learned(record, identity, digests, as_stream(answers))
        self._store.put(f"model of {self._name}", self._version, model)
        self._store.put(f"answers for {self._name}", self._version, learned)
        return learned
