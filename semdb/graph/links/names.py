"""What names add: a witness where edges are few, and a vector for an entity with none."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from semdb.graph.links.edges import Adjacency

NameVectors = Callable[[], np.ndarray | None]
WIDTH = 128
FEW_EDGES = 4
MOST_NAMED = 100_000
MOST_EXAMPLES = 20_000
RIDGE = 1.0


def would_help(graph: Adjacency) -> bool:
    """Edges say more than names, so names are worth encoding only where edges are few."""
    sparse = np.median(graph.degrees) <= FEW_EDGES or not graph.degrees.all()
    return bool(sparse) and graph.entity_count <= MOST_NAMED


def condensed(name_vectors: NameVectors | None) -> np.ndarray | None:
    """Unit vectors along the names' main axes. The unnamed keep their zeros."""
    vectors = name_vectors() if name_vectors else None
    if vectors is None or not (named := np.count_nonzero(vectors, axis=1) > 0).any():
        return None
    centred = (vectors - vectors[named].mean(axis=0, dtype=np.float32)) * named[:, None]
    short = centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -WIDTH - 1 : -1]
    return (short / np.linalg.norm(short, axis=1, keepdims=True).clip(min=1e-6)).astype(np.float16)


def guess(
    vectors: np.ndarray, known: np.ndarray, graph: Adjacency, names: np.ndarray | None
) -> None:
    """Fills the vectors that are not `known`, from the known ones that are alike in kind and
    name, or that share a neighbour."""
    random = np.random.default_rng(0)
    vectors[~known] = 0
    for kind in np.unique(graph.kinds[~known]):
        examples = random.permutation(np.flatnonzero(known & (graph.kinds == kind)))[:MOST_EXAMPLES]
        if not len(examples):
            continue
        new, mean = ~known & (graph.kinds == kind), vectors[examples].mean(axis=0)
        vectors[new] = mean
        if names is not None:
            given = names[examples].astype(np.float32)
            gram = given.T @ given + RIDGE * np.eye(names.shape[1], dtype=np.float32)
            vectors[new] += names[new] @ np.linalg.solve(gram, given.T @ (vectors[examples] - mean))

    fans = np.flatnonzero(~known[graph.heads])
    owners, neighbours = graph.spread(fans)
    shared = graph.fans(neighbours, graph.inverse(graph.relations[fans[owners]]))
    shared, places = np.unique(shared, return_inverse=True)
    sharers = graph.matrix[shared].multiply(known).tocsr()
    counts = sharers.sum(axis=1)
    means = sharers @ vectors / counts.clip(min=1)[:, None]
    heads = graph.heads[fans[owners]]
    np.add.at(vectors, heads, means[places])
    vectors[~known] /= 1 + np.bincount(heads, counts[places] > 0, len(vectors))[~known, None]
