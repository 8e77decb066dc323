"""What witnesses learn from, and what they say."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from semdb.relations.features.hashing import ranges

MOST_NAMED = 12


@dataclass
class Target:
    """The examples' answers: numbers, or places among `choices` possible answers."""

    answers: np.ndarray
    choices: int
    folds: np.ndarray

    @property
    def is_numeric(self) -> bool:
        return not self.choices

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """A row for each example, such that sums and means of rows make sense."""
        if self.is_numeric:
            return sparse.csr_array(self.answers[:, None], dtype=np.float32)
        return one_hot(self.answers, self.choices)

    def take(self, rows: np.ndarray | slice) -> Target:
        return Target(self.answers[rows], self.choices, self.folds[rows])


@dataclass
class Testimony:
    scores: dict[str, sparse.csr_array] = field(default_factory=dict)
    """Rows by choices: the support for each. For a number, one column: an estimate."""
    facts: dict[str, np.ndarray] = field(default_factory=dict)
    """One figure for each row, such as how much there was to go on."""
    near: np.ndarray | None = None
    """For evidence alone: the answers of each row's nearest examples, NaN for any not near."""

    @classmethod
    def of_all(cls, parts: Iterable[Testimony]) -> Testimony:
        whole = cls()
        for part in parts:
            whole.scores |= part.scores
            whole.facts |= part.facts
            whole.near = whole.near if part.near is None else part.near
        return whole

    @classmethod
    def stacked(cls, parts: list[Testimony]) -> Testimony:
        near = [part.near for part in parts if part.near is not None]
        return cls(
            {name: sparse.vstack([p.scores[name] for p in parts]) for name in parts[0].scores},
            {name: np.concatenate([p.facts[name] for p in parts]) for name in parts[0].facts},
            np.vstack(near) if len(near) == len(parts) else None,
        )

    def take(self, rows: np.ndarray) -> Testimony:
        scores = {name: scores[rows] for name, scores in self.scores.items()}
        return Testimony(scores, {name: fact[rows] for name, fact in self.facts.items()})


def one_hot(places: np.ndarray, width: int) -> sparse.csr_array:
    """A 1 in each row at its place, or nothing where the place is -1."""
    rows = np.flatnonzero(places >= 0)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, places[rows])), (len(places), width))


def scaled(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr)).astype(np.float32)
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def leading(matrix: sparse.csr_array, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's greatest entries, in order, padded with -1 and 0."""
    rows, places = ranges(np.diff(matrix.indptr))
    # The bits of a positive float sort as it does, so one integer sort orders every row.
    bits = np.maximum(matrix.data, 0).astype(np.float32).view(np.int32)
    order = np.argsort((rows << 32) - bits, kind="stable")[places < most]
    columns = np.full((matrix.shape[0], most), -1)
    values = np.zeros(columns.shape, np.float32)
    at = rows[places < most], places[places < most]
    columns[at], values[at] = matrix.indices[order], matrix.data[order]
    return columns, values


def shortlist(scores: np.ndarray | sparse.csr_array) -> sparse.csr_array:
    """Each row's best few scores, so that memory does not grow with the number of choices."""
    if scores.shape[1] <= MOST_NAMED:
        return sparse.csr_array(scores, dtype=np.float32)
    if isinstance(scores, np.ndarray):
        columns = np.argpartition(scores, -MOST_NAMED, axis=1)[:, -MOST_NAMED:]
        values = np.take_along_axis(scores, columns, axis=1)
    else:
        columns, values = leading(scores, MOST_NAMED)
    rows, places = np.nonzero(values > 0)
    entries = values[rows, places], (rows, columns[rows, places])
    return sparse.csr_array(entries, scores.shape, dtype=np.float32)


def at(matrix: sparse.csr_array, columns: np.ndarray) -> np.ndarray:
    """Each row's entries at its own columns; 0 for a column that the matrix lacks."""
    rows, places = np.nonzero((columns >= 0) & (columns < matrix.shape[1]))
    found = np.zeros(columns.shape, np.float32)
    if len(rows):
        found[rows, places] = matrix[rows, columns[rows, places]]
    return found
