"""The pairs of unit vectors whose difference lies closest to a direction, each vector used once.

With `height` the dot product with the direction, the cosine of the pair (i, j) is
(height[j] - height[i]) / sqrt(2 - 2 v[i] . v[j]), so no difference is ever formed.
"""

from collections.abc import Iterator

import numpy as np

from semdb import progress

# A tile of scores stays in the processor's cache.
HEADS_AT_ONCE = 512
TAILS_AT_ONCE = 1_024
HEADS_RENEWED_AT_ONCE = 32
# Below these, a squared distance or a cosine is rounding error.
LEAST_DISTANCE = 1e-5
LEAST_COSINE = 1e-3


def matches(vectors: np.ndarray, direction: np.ndarray) -> Iterator[tuple[int, int, float]]:
    """Head, tail and cosine: the best pair, then the best of the vectors left, and so on."""
    heights = vectors @ (direction / np.linalg.norm(direction))
    order = np.argsort(heights, kind="stable")
    vectors, heights = vectors[order], heights[order]
    cosines, tails = np.zeros(len(order), np.float32), np.zeros(len(order), int)
    used = np.zeros(len(order), bool)

    def choose_tails(heads: np.ndarray) -> None:
        cosines[heads], tails[heads] = _best_tails(vectors, heights, heads, used)

    with progress.task("Comparing pairs", len(order)) as advance:
        for first in range(0, len(order), HEADS_AT_ONCE):
            heads = np.arange(first, min(first + HEADS_AT_ONCE, len(order)))
            choose_tails(heads)
            advance(len(heads))

    # A head whose tail is taken can only do worse, so it is renewed only when it is in the lead.
    while cosines.max(initial=0) > LEAST_COSINE:
        head = cosines.argmax()
        if used[tails[head]]:
            stale = np.flatnonzero(used[tails] & (cosines > 0))
            choose_tails(stale[np.argsort(-cosines[stale], kind="stable")[:HEADS_RENEWED_AT_ONCE]])
        else:
            pair = [head, tails[head]]
            yield order[head], order[tails[head]], min(float(cosines[head]), 1.0)
            used[pair], cosines[pair] = True, 0


def _best_tails(
    vectors: np.ndarray, heights: np.ndarray, heads: np.ndarray, used: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The vectors are in order of height, and only a tail above its head has a positive cosine."""
    best, tails = np.zeros(len(heads), np.float32), np.zeros(len(heads), int)
    doubled, floors = -2 * vectors[heads], heights[heads, None]
    open_heights = np.where(used, -np.inf, heights)
    for first in range(heads.min(), len(vectors), TAILS_AT_ONCE):
        tile = slice(first, first + TAILS_AT_ONCE)
        distances = doubled @ vectors[tile].T
        distances += 2
        np.sqrt(distances.clip(LEAST_DISTANCE, 4, out=distances), out=distances)
        cosines = np.divide(open_heights[tile] - floors, distances, out=distances)
        winners = cosines.argmax(axis=1)
        found = cosines[np.arange(len(heads)), winners]
        better = found > best
        best[better], tails[better] = found[better], first + winners[better]
    return best, tails
