"""What a row has in common with its nearest examples, and which rows are like none."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.features.views import Rank, Vectors
from semdb.relations.witnesses.metric import Metric

MOST_CLUES = 3
SAMPLE = 500
# The most that neighbours may differ in a clue, as a share of what two rows usually do.
ALIKE = 0.6
# No row is a stranger within this share of the usual squared distance.
STRANGE = 0.25


@dataclass
class Nearness:
    clues: list[str]
    """Those in which neighbours are most alike. A clue may count for much and be none of them."""
    ranks: list[Rank]
    """The views of those that are numbers."""
    least_likeness: float
    """A row less like its nearest example is a stranger, of which held-out rows say nothing."""

    @classmethod
    def of(
        cls, metric: Metric, blocks: list[Vectors], nearest: np.ndarray, likeness: np.ndarray
    ) -> Nearness:
        """From the examples in each view, and the `nearest` others of each."""
        some = np.arange(0, len(nearest), 1 + len(nearest) // SAMPLE)
        rows, neighbours = np.repeat(some, nearest.shape[1]), nearest[some].ravel()
        strangers = np.random.default_rng(0).integers(len(nearest), size=len(rows))
        near: dict[str, float] = defaultdict(float)
        usual: dict[str, float] = defaultdict(float)
        for view, block, weight in zip(metric.views, blocks, metric.weights, strict=True):
            near[view.clue] += weight * _apart(block, rows, neighbours)
            usual[view.clue] += weight * _apart(block, rows, strangers)
        ranked = sorted(usual, key=lambda clue: near[clue] - usual[clue])
        clues = [c for c in ranked if near[c] <= ALIKE * usual[c]][:MOST_CLUES] or ranked[:1]
        ranks = [v for v in metric.views if isinstance(v, Rank) and v.way == "value"]
        loneliest = np.log(np.quantile(likeness[:, 0], 0.01) + 1e-30) ** 2 - metric.floor
        least = metric.likeness_at(max(2 * loneliest, STRANGE * metric.usual))
        return cls(clues, [view for view in ranks if view.clue in clues], least)

    def far_beyond(self, rows: pa.Table) -> dict[str, np.ndarray]:
        """For each of those numbers, the rows in which it lies far beyond the examples'."""
        return {v.clue: v.is_far_beyond(rows[v.clue].combine_chunks()) for v in self.ranks}

    def is_far(self, rows: pa.Table) -> np.ndarray:
        return np.any([np.zeros(len(rows), bool), *self.far_beyond(rows).values()], axis=0)

    def is_stranger(self, likeness: np.ndarray) -> np.ndarray:
        return likeness < self.least_likeness


def _apart(block: Vectors, rows: np.ndarray, others: np.ndarray) -> float:
    differences = block[rows] - block[others]
    return float(np.square(differences.data if sparse.issparse(block) else differences).sum())
