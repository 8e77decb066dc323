"""Which heads are most worth an answer from the user."""

from __future__ import annotations

import numpy as np

from semdb.relations.taught.neighbours import MOST_EXAMPLES
from semdb.relations.taught.texts import Texts, around
from semdb.space import Space

MOST_CONSIDERED = 2_000


def most_instructive(
    heads: list[str],
    doubts: np.ndarray,
    rows: np.ndarray,
    examples: list[str],
    space: Space,
    k: int,
) -> np.ndarray:
    """Greedily, the heads that come nearer than any example to the most doubtful rows."""
    at_stake = doubts * rows
    considered = np.argsort(-at_stake, kind="stable")[: max(MOST_CONSIDERED, k)]
    if not len(considered):
        return considered
    vectors = Texts.of([heads[i] for i in considered] + examples[:MOST_EXAMPLES], space).vectors
    vectors, count = around(vectors, vectors.mean(axis=0)), len(considered)
    likeness = (vectors[:count] @ vectors.T).clip(min=0) ** 2
    np.fill_diagonal(likeness, 1)
    covered, chosen = likeness[:, count:].max(axis=1, initial=0), list[int]()
    for _ in range(min(k, count)):
        gains = at_stake[considered] @ (likeness[:, :count] - covered[:, None]).clip(min=0)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[:, chosen[-1]])
    return considered[chosen]
