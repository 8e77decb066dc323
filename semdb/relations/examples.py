"""The filled rows, arranged for learning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.relations.context.clues import Clue
from semdb.relations.features.hashing import distinct, ranges
from semdb.relations.features.places import Places
from semdb.relations.features.views import Encode, Rows, Tokens, View, cheap_views
from semdb.relations.holdout import FOLDS, folds_of
from semdb.relations.judges.checking import Checking
from semdb.relations.lesson import Lesson, NoClues
from semdb.relations.threads import side_by_side

FIRST_ROWS = 4000
MOST_JUDGED = 12_000
OFTEN_NEW = 0.2


@dataclass
class Examples:
    clues: list[Clue]
    rows: Rows
    first_rows: Rows
    views: list[View]
    """Their tokens are those of the first rows, which is enough to tell what they are worth."""
    crowd: pa.Table
    """The same rows and then more, in the clues that have too many values for a sample."""
    answers: pa.Array
    folds: np.ndarray
    """An answer and a fold for each of the crowd."""
    census: dict[str, pa.Table]
    units: np.ndarray
    """For each row, a key shared by those held out together. One of each unit comes first."""
    like_gaps: np.ndarray
    """Which rows to measure confidence on."""
    unfamiliar: list[str]
    """The clues whose words are often new, so that knowledge from elsewhere may help."""
    places: Places
    may_encode: Callable[[], bool]

    @classmethod
    def of(cls, lesson: Lesson, encode: Encode, may_encode: Callable[[], bool]) -> Examples:
        holdout, sample, crowd = lesson.holdout, lesson.sample.values, lesson.crowd
        # Without the grouping clue, the crowd's other rows would give held-out groups away.
        if holdout.group not in (None, *crowd.values.column_names):
            crowd = lesson.sample
        units = holdout.units(crowd.values if holdout.group else pa.table({"": crowd.answers}))
        first = _one_of_each_first(units[: len(sample)])
        order = np.append(first, np.arange(len(sample), len(units)))
        folds = folds_of(units)[order]

        rows, voters = holdout.hide(sample).take(first), holdout.hide(crowd.values)
        strings = (clue.name for clue in lesson.clues if clue.is_string)
        unfamiliar = [c for c in strings if _is_unfamiliar(rows[c].combine_chunks(), folds)]
        places = Places.among(unfamiliar if lesson.world else [], rows)
        clues, seen = lesson.clues + places.clues(), Rows(places.added_to(rows), encode)
        head = seen if len(seen) <= FIRST_ROWS else Rows(seen.values[:FIRST_ROWS], encode)
        found = side_by_side(lambda c: cheap_views(c, seen, head, c.name in unfamiliar), clues)
        if not (views := [view for views in found for view in views]):
            raise NoClues(lesson.table, lesson.column)
        return cls(
            clues,
            seen,
            head,
            views,
            voters.take(order) if voters.num_columns else voters,
            crowd.answers.take(order),
            folds,
            lesson.census,
            units[first],
            holdout.like_gaps(sample)[first],
            unfamiliar,
            places,
            may_encode,
        )

    def in_full(self, views: list[View]) -> dict[tuple[str, str], View]:
        """Those views, by clue and way, with the tokens of all the rows."""

        def again(view: View) -> View:
            if isinstance(view, Tokens) and self.first_rows is not self.rows:
                return Tokens.learn(view.clue, view.way, self.rows) or view
            return view

        named = {(view.clue, view.way): view for view in views}
        return dict(zip(named, side_by_side(again, list(named.values())), strict=True))

    def judged(self, anchors: int) -> np.ndarray:
        """The rows that a hop from the first `anchors` can speak of as if it had not seen them."""
        unseen = ~np.isin(self.units, self.units[:anchors])
        return np.flatnonzero(unseen | (np.arange(len(unseen)) < anchors))[:MOST_JUDGED]

    def checking(self, judged: np.ndarray) -> Checking:
        units = len(np.unique(self.units[judged]))
        return Checking(self.folds[judged], self.like_gaps[judged], units)


def _one_of_each_first(units: np.ndarray) -> np.ndarray:
    """An order with one row of each unit, then a second of each, and so on."""
    turns = np.empty(len(units), int)
    turns[np.argsort(units, kind="stable")] = ranges(np.unique(units, return_counts=True)[1])[1]
    return np.argsort(turns, kind="stable")


def _is_unfamiliar(texts: pa.Array, folds: np.ndarray) -> bool:
    values, which = distinct(texts)
    wordy = pc.match_substring_regex(values, r"\pL{3}").to_numpy(zero_copy_only=False)
    in_fold = np.zeros((len(values), FOLDS), bool)
    in_fold[which, folds[: len(which)]] = True
    # Two folds are few, unless they are half of all there are.
    rare = in_fold.sum(axis=1) <= (2 if folds.max() > 4 else 1)
    return bool(np.mean((wordy & rare)[which]) > OFTEN_NEW)
