"""The filled rows, arranged for learning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.context.clues import Clue
from semdb.relations.features.hashing import ranges
from semdb.relations.features.views import Encode, Rows
from semdb.relations.holdout import folds_of
from semdb.relations.lesson import Lesson

MOST_ANCHORS = 6000
MOST_JUDGED = 16_000


@dataclass
class Examples:
    clues: list[Clue]
    rows: Rows
    anchors: int
    """How many of the first rows the hop keeps."""
    judged: np.ndarray
    """The rows of which every witness can speak as if it had never seen them."""
    crowd: pa.Table
    """The same rows and then more, in the clues that have too many values for a sample."""
    folds: np.ndarray
    """One for each of the crowd."""
    may_encode: Callable[[], bool]

    @classmethod
    def arrange(
        cls, lesson: Lesson, encode: Encode, may_encode: Callable[[], bool]
    ) -> tuple[Examples, np.ndarray]:
        """The examples, and the order in which they took the crowd's rows."""
        holdout, sample, crowd = lesson.holdout, lesson.sample.values, lesson.crowd
        # Without the grouping clue, the crowd's other rows would give held-out groups away.
        if holdout.group not in (None, *crowd.values.column_names):
            crowd = lesson.sample
        units = holdout.units(crowd.values if holdout.group else pa.table({"": crowd.answers}))
        # One row of each held-out group comes first, then a second of each, and so on.
        by_unit = np.argsort(units[: len(sample)], kind="stable")
        turns = np.empty(len(sample), int)
        turns[by_unit] = ranges(np.unique(units[: len(sample)], return_counts=True)[1])[1]
        first = np.argsort(turns, kind="stable")
        order = np.append(first, np.arange(len(sample), len(units)))

        anchors, in_order = min(MOST_ANCHORS, len(sample)), units[first]
        unseen = ~np.isin(in_order, in_order[:anchors])
        judged = np.flatnonzero(unseen | (np.arange(len(sample)) < anchors))[:MOST_JUDGED]
        rows = Rows(holdout.hide(sample).take(first), encode)
        voters, folds = holdout.hide(crowd.values), folds_of(units)[order]
        voters = voters.take(order) if voters.num_columns else voters
        return cls(lesson.clues, rows, anchors, judged, voters, folds, may_encode), order
