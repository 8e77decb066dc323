"""Squared distances between rows, over weighted views."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform

from semdb.relations.features.views import Vectors

# A dense product is far quicker for each cell, but pays for the zeros as well.
DENSE_FROM = 0.025


@dataclass
class Points:
    dense: np.ndarray
    rare: sparse.csr_array
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, rows: slice) -> Points:
        return Points(self.dense[rows], self.rare[rows], self.lengths[rows])


@dataclass
class Anchors:
    """Fixed rows, laid out so that the distance from any other row to them is quick."""

    weights: np.ndarray
    common: np.ndarray
    dense: np.ndarray
    rare_by_token: sparse.csr_array
    lengths: np.ndarray

    @classmethod
    def at(cls, blocks: list[Vectors], weights: np.ndarray, floor: float) -> tuple[Anchors, Points]:
        """`floor` is added to every squared distance."""
        dense, tokens, lengths = _join(blocks, weights)
        holders = np.bincount(tokens.indices, minlength=tokens.shape[1])
        common = holders >= max(2, DENSE_FROM * len(lengths))
        points = _lay_out(dense, tokens, lengths, common)
        return cls(weights, common, points.dense, points.rare.T.tocsr(), lengths + floor), points

    def place(self, blocks: list[Vectors]) -> Points:
        return _lay_out(*_join(blocks, self.weights), self.common)

    def distances(self, points: Points) -> np.ndarray:
        squared = (points.dense * np.float32(-2)) @ self.dense.T
        if points.rare.nnz:
            shared = (points.rare @ self.rare_by_token).tocoo()
            squared.ravel()[shared.row * np.int64(len(self.lengths)) + shared.col] -= (
                2 * shared.data
            )
        squared += points.lengths[:, None]
        squared += self.lengths
        return np.maximum(squared, 0, out=squared)


def pairs_of(square: np.ndarray) -> np.ndarray:
    """The entries above the diagonal."""
    return squareform(square, "tovector", checks=False)


def square_of(pairs: np.ndarray) -> np.ndarray:
    return squareform(pairs, "tomatrix", checks=False)


def within(block: Vectors) -> np.ndarray:
    """The squared distance between each pair of rows in one view."""
    if isinstance(block, np.ndarray):
        lengths = np.square(block).sum(axis=1)
        return pairs_of(lengths[:, None] + lengths - 2 * block @ block.T).clip(min=0)
    if np.all(np.diff(block.indptr) == 1):
        return pairs_of(block.indices[:, None] != block.indices) * np.float32(2)
    _, places, holders = np.unique(block.indices, return_inverse=True, return_counts=True)
    common, owners = holders >= DENSE_FROM * block.shape[0], block.tocoo().row
    among = common[places]
    dense = np.zeros((block.shape[0], common.sum()), np.float32)
    dense[owners[among], (np.cumsum(common) - 1)[places[among]]] = block.data[among]
    rare = (block.data[~among], (owners[~among], places[~among]))
    rest = sparse.csr_array(rare, (block.shape[0], len(holders)))
    return (2 - 2 * pairs_of(dense @ dense.T + (rest @ rest.T).toarray())).clip(min=0)


def _join(
    blocks: list[Vectors], weights: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
    rows = blocks[0].shape[0]
    dense, tokens = [np.zeros((rows, 0), np.float32)], [sparse.csr_array((rows, 0))]
    length_of_tokens = 0.0
    for block, weight in zip(blocks, weights, strict=True):
        if isinstance(block, np.ndarray):
            dense.append(block * np.float32(weight**0.5))
        else:
            tokens.append(block * np.float32(weight**0.5))
            length_of_tokens += weight  # a unit vector, counting its unknown tokens
    joined = np.hstack(dense)
    lengths = (np.square(joined).sum(axis=1) + length_of_tokens).astype(np.float32)
    return joined, sparse.hstack(tokens, format="csr", dtype=np.float32), lengths


def _lay_out(
    dense: np.ndarray, tokens: sparse.csr_array, lengths: np.ndarray, common: np.ndarray
) -> Points:
    dense = np.hstack([dense, tokens[:, np.flatnonzero(common)].toarray()])
    tokens.data[common[tokens.indices]] = 0
    tokens.eliminate_zeros()
    return Points(dense, tokens, lengths)
