"""The vector hop: a kernel ridge from a row's vector to its answer, and its nearest examples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from semdb.relations.features.distances import Anchors, Points
from semdb.relations.features.hashing import ranges
from semdb.relations.features.views import Rows
from semdb.relations.threads import CORES, blas_threads, side_by_side
from semdb.relations.witnesses.metric import Metric, inverse_factor, kernel, runs_of
from semdb.relations.witnesses.nearness import Nearness
from semdb.relations.witnesses.testimony import Target, Testimony, shortlist

NEIGHBOURS = 10
CLOSEST = 3
# As a share of the usual squared distance.
NEAR = 0.75
CHUNK = 256
GROUP = 16
WORTH_THREADS = 2000


@dataclass
class Hop:
    metric: Metric
    anchors: Anchors
    answers: np.ndarray
    """The answer of each anchor."""
    choices: int
    reached: np.ndarray
    """The choices that some anchor has: the columns of `dual`."""
    dual: np.ndarray
    nearness: Nearness

    @classmethod
    def learn(
        cls, metric: Metric, examples: Rows, target: Target, most: int
    ) -> tuple[Hop, Testimony]:
        """The first examples become anchors. The others are heard as new rows are."""
        order = np.argsort(target.folds[:most], kind="stable")
        target, folds = target.take(order), runs_of(target.folds[order])
        blocks = [examples.vectors(view)[order] for view in metric.views]
        anchors, points = Anchors.at(blocks, metric.weights, metric.floor)

        alike = np.empty((len(order), len(order)), np.float32)

        def compare(fold: slice) -> tuple[np.ndarray, np.ndarray]:
            alike[fold] = likeness = kernel(anchors.distances(points[fold]))
            likeness[:, fold] = 0
            return _nearest(likeness)

        nearest, likeness = map(np.vstack, zip(*side_by_side(compare, folds), strict=True))
        reached = np.zeros(1, int) if target.is_numeric else np.unique(target.answers)
        answers = target.matrix[:, reached].toarray()
        with blas_threads(CORES if len(order) > WORTH_THREADS else 1):
            half = inverse_factor(alike, metric.noise)
        dual, held_out = _solve(half, answers, folds)
        nearness = Nearness.of(metric, blocks, nearest[:, :CLOSEST], likeness)
        hop = cls(metric, anchors, target.answers, target.choices, reached, dual, nearness)
        said = [hop._testify(held_out, nearest, likeness).take(np.argsort(order))]
        if len(examples) > most:
            said.append(hop.hear(examples.take(np.arange(most, len(examples)), metric.views)))
        return hop, Testimony.stacked(said)

    def hear(self, rows: Rows) -> Testimony:
        parts = []
        for start in range(0, len(rows), 32 * CHUNK):
            some = slice(start, start + 32 * CHUNK)
            points = self.anchors.place([rows.vectors(view)[some] for view in self.metric.views])
            chunks = [points[i : i + CHUNK] for i in range(0, len(points), CHUNK)]
            found = side_by_side(self._land, chunks)
            parts.append(self._testify(*map(np.vstack, zip(*found, strict=True))))
        return Testimony.stacked(parts)

    def _land(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        likeness = kernel(self.anchors.distances(points))
        return likeness @ self.dual, *_nearest(likeness)

    def _testify(self, scores: np.ndarray, nearest: np.ndarray, likeness: np.ndarray) -> Testimony:
        answers = self.answers[nearest]
        are_near = likeness > self.metric.likeness_at(NEAR * self.metric.usual)
        near = np.where(are_near & ~self.nearness.is_stranger(likeness[:, :1]), answers, np.nan)
        facts = {"likeness": likeness[:, 0], "likeness of the furthest": likeness[:, -1]}
        if not self.choices:
            low, middle, high = np.quantile(answers, [0.25, 0.5, 0.75], axis=1)
            estimates = {"hop": scores[:, 0], "nearest": answers[:, 0], "neighbours": middle}
            estimates["three nearest"] = np.median(answers[:, :CLOSEST], axis=1)
            facts |= {"neighbours' low": low, "neighbours' high": high}
            columns = {name: sparse.csr_array(e[:, None]) for name, e in estimates.items()}
            return Testimony(columns, facts, near)
        shape, rows = (len(scores), self.choices), ranges(np.full(len(scores), answers.shape[1]))[0]

        def by_answer(values: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((values.ravel(), (rows, answers.ravel())), shape, np.float32)

        best = shortlist(np.where(scores > 1e-3, scores, 0))
        repeated = np.tril(answers[:, :, None] == answers[:, None, :], -1).any(axis=2)
        return Testimony(
            {
                "hop": sparse.csr_array(
                    (best.data, self.reached[best.indices], best.indptr), shape
                ),
                "neighbours": by_answer((likeness > 0) / NEIGHBOURS),
                "nearest": by_answer(~repeated * (likeness / (likeness[:, :1] + 1e-9)) ** 8),
            },
            facts,
            near,
        )


def _nearest(likeness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, width = likeness.shape
    among, groups = np.broadcast_to(np.arange(width), likeness.shape), width // GROUP
    if groups > 2 * NEIGHBOURS:
        # The best lie in the groups with the best maxima, and those are far quicker to find.
        maxima = likeness[:, : groups * GROUP].reshape(rows, GROUP, groups).max(axis=1)
        members = _greatest(maxima)[:, :, None] + groups * np.arange(GROUP)
        among = np.hstack([members.reshape(rows, -1), among[:, groups * GROUP :]])
        likeness = np.take_along_axis(likeness, among, axis=1)
    best = _greatest(likeness)
    return np.take_along_axis(among, best, axis=1), np.take_along_axis(likeness, best, axis=1)


def _greatest(values: np.ndarray) -> np.ndarray:
    count = min(NEIGHBOURS, values.shape[1])
    best = np.argpartition(values, -count, axis=1)[:, -count:]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(values, best, 1), 1), 1)


def _solve(
    half: np.ndarray, answers: np.ndarray, folds: list[slice]
) -> tuple[np.ndarray, np.ndarray]:
    """The ridge's coefficients, and from the same factors what it says of each fold unseen."""
    dual = blas.strmm(1, half, blas.strmm(1, half, answers, lower=True), lower=True, trans_a=True)

    def unseen(fold: slice) -> np.ndarray:
        part = half[fold.start :, fold]
        return answers[fold] - np.linalg.solve(part.T @ part, dual[fold])

    return np.ascontiguousarray(dual), np.vstack(side_by_side(unseen, folds))
