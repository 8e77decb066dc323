"""The witness of neighbours: like heads have the same tails, and a head's tails are alike."""

from __future__ import annotations

import numpy as np

from semdb.graph.links.edges import Adjacency

VOTERS = 16
MOST_SIBLINGS = 32
SHARPNESS = 10.0


class Likeness:
    def __init__(self, graph: Adjacency, vectors: np.ndarray) -> None:
        self._graph = graph
        vectors = vectors.astype(np.float32, copy=False)
        self._units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)

    def cosines(self, heads: np.ndarray) -> np.ndarray:
        return self._units[heads] @ self._units.T

    def testify(
        self, heads: np.ndarray, relation: int, candidates: np.ndarray, cosines: np.ndarray
    ) -> list[np.ndarray]:
        """Five arrays, heads by candidates."""
        return [
            np.take_along_axis(cosines, candidates, 1),
            *self._votes(heads, relation, candidates, cosines),
            *self._siblings(heads, relation, candidates),
        ]

    def _votes(
        self, heads: np.ndarray, relation: int, candidates: np.ndarray, cosines: np.ndarray
    ) -> list[np.ndarray]:
        """The share of the nearest other heads with that tail, and the nearest of them."""
        others = self._graph.heads[self._graph.fans_of(relation)]
        near = np.where(others == heads[:, None], -1, cosines[:, others])
        nearest = best(near, VOTERS)
        near = np.take_along_axis(near, nearest, 1)[:, :, None]
        votes = self._graph.has(others[nearest][:, :, None], relation, candidates[:, None])
        weights = np.exp(SHARPNESS * near)
        return [np.sqrt((weights * votes).sum(1) / weights.sum(1)), (near * votes).max(1)]

    def _siblings(
        self, heads: np.ndarray, relation: int, candidates: np.ndarray
    ) -> list[np.ndarray]:
        """The highest and the mean cosine with the head's recorded tails, or an even sample."""
        graph = self._graph
        fans = graph.fans(heads, relation)
        sizes = graph.sizes[fans][:, None]
        turns = np.arange(min(MOST_SIBLINGS, sizes.max() + 1))
        places = (
            graph.starts[fans][:, None] + turns * np.maximum(sizes, MOST_SIBLINGS) // MOST_SIBLINGS
        )
        siblings = self._units[graph.tails.take(places, mode="clip")]
        cosines = (siblings @ self._units[candidates].mT) * (turns < sizes)[:, :, None]
        return [cosines.max(1).clip(min=0), cosines.sum(1) / sizes.clip(1, MOST_SIBLINGS)]


def best(values: np.ndarray, count: int) -> np.ndarray:
    """The places of each row's `count` highest values, or of all, in no order."""
    count = min(count, values.shape[1])
    return np.argpartition(values, -count, axis=1)[:, -count:]
