"""A forest of randomised trees, for thresholds and interactions that a smooth hop misses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from semdb.relations.threads import side_by_side
from semdb.relations.witnesses.testimony import Target, Testimony, one_hot, scaled, shortlist

TREES = 56
SEEN_SHARE = 0.625
CODE_WIDTH = 8
FEATURE_SHARE = 0.6
MOST_TRIED = 12
LEAF = 2


@dataclass
class Forest:
    """All trees in flat arrays. A node's children are `children[node]`; a leaf has -1 for both."""

    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    means: sparse.csr_array
    is_numeric: bool

    @classmethod
    def learn(
        cls, measures: np.ndarray, target: Target, judged: np.ndarray
    ) -> tuple[Forest, Testimony]:
        """The forest, and its testimony on the `judged` examples."""
        folds = target.folds.max() + 1
        rng = np.random.default_rng(0)
        # Each fold is kept from the same number of trees, and those speak for it.
        kept_from = rng.permuted(np.tile(np.arange(TREES), (folds, 1)), axis=1)
        unseen = (kept_from >= SEEN_SHARE * TREES)[target.folds]
        measures = np.asfortranarray(measures)
        grown = side_by_side(lambda i: _grow(measures, target, ~unseen[:, i], i), range(TREES))
        trees, leaves, means = zip(*grown, strict=True)
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
        forest = cls(
            roots,
            np.concatenate([tree.feature for tree in trees]).astype(np.int16),
            np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
            np.vstack(
                [np.where(c < 0, -1, c + r) for c, r in zip(children, roots, strict=True)]
            ).astype(np.int32),
            sparse.vstack(means, format="csr"),
            target.is_numeric,
        )
        reached = (np.column_stack(leaves)[judged] + roots)[unseen[judged]]
        return forest, forest._testify(reached.reshape(len(judged), -1))

    def hear(self, measures: np.ndarray) -> Testimony:
        # A tree at a time, so that its nodes stay in the processor's cache.
        cells, starts = measures.ravel(), np.arange(len(measures)) * measures.shape[1]
        at_once = max(1, 16_384 // len(measures))
        groups = [self.roots[i : i + at_once] for i in range(0, len(self.roots), at_once)]
        leaves = side_by_side(lambda roots: self._descend(roots, cells, starts), groups)
        return self._testify(np.hstack(leaves))

    def _descend(self, roots: np.ndarray, cells: np.ndarray, starts: np.ndarray) -> np.ndarray:
        leaves = np.tile(roots, len(starts))
        walking, nodes, starts = np.arange(len(leaves)), leaves, np.repeat(starts, len(roots))
        children = self.children.ravel()
        while len(walking):
            right = cells[starts + self.features[nodes].clip(min=0)] > self.thresholds[nodes]
            leaves[walking], nodes = nodes, children[2 * nodes + right]
            going = np.flatnonzero(nodes >= 0)
            walking, nodes, starts = walking[going], nodes[going], starts[going]
        return leaves.reshape(-1, len(roots))

    def _testify(self, leaves: np.ndarray) -> Testimony:
        rows, trees = leaves.shape
        weights = np.full(leaves.size, 1 / trees, np.float32)
        reached = (weights, leaves.ravel(), np.arange(rows + 1) * trees)
        mean = sparse.csr_array(reached, (rows, self.means.shape[0])) @ self.means
        if not self.is_numeric:
            return Testimony({"forest": shortlist(mean)})
        guesses = self.means[leaves.ravel()].toarray().reshape(leaves.shape)
        # Fewer trees speak of an example than of a new row. These positions allow for that.
        low, middle, high = np.quantile(guesses, [0.2, 0.5, 0.8], axis=1, method="weibull")
        return Testimony(
            {"forest": mean, "forest's median": sparse.csr_array(middle[:, None])},
            {"forest's low": low, "forest's high": high},
        )


def _grow(
    measures: np.ndarray, target: Target, seen: np.ndarray, seed: int
) -> tuple[Any, np.ndarray, sparse.csr_array]:
    from sklearn.tree import ExtraTreeRegressor

    seen = seen if seen.any() else np.arange(len(seen)) == seed % len(seen)
    width = target.matrix.shape[1]
    # A short random code for each choice keeps the cost of a split from growing with their number.
    codes = np.random.default_rng(seed).choice([-1.0, 1.0], (width, CODE_WIDTH))
    outputs = target.matrix @ (codes if width > CODE_WIDTH else np.eye(width))
    tree = ExtraTreeRegressor(
        max_features=min(MOST_TRIED, round(FEATURE_SHARE * measures.shape[1])),
        min_samples_leaf=LEAF,
        random_state=seed,
    )
    tree.fit(measures, outputs, sample_weight=seen.astype(float), check_input=False)
    leaves = tree.apply(measures, check_input=False)
    members = one_hot(np.where(seen, leaves, -1), tree.tree_.node_count).T.tocsr()
    means = scaled(members, 1 / np.maximum(np.diff(members.indptr), 1)) @ target.matrix
    return tree.tree_, leaves, means
