"""The scorers are the published formulas, and learn the patterns that those can hold."""

from itertools import islice

import numpy as np
import pytest
import torch

from semdb.graph.links import MODELS, Edges
from semdb.graph.links.batches import Batches
from semdb.graph.links.edges import Adjacency
from semdb.graph.links.scorers import SCORERS
from semdb.graph.links.trainee import Trainee, untrained


def as_complex(vector):
    real, imaginary = np.split(vector, 2)
    return real + 1j * imaginary


def relu(values):
    return np.maximum(values, 0)


def naive_ntn(h, r, t, w):
    slices = [h @ matrix.T @ t for matrix in r["tensor"]]
    return 4 * r["out"] @ np.tanh(slices + r["head"] @ h + r["tail"] @ t + r["bias"])


def naive_mlp(h, r, t, w):
    layer = np.vstack([w["head"], w["relation"], w["tail"]])
    return 4 * w["out"] @ relu(np.concatenate([h, r["vector"], t]) @ layer + w["bias"])


def naive_nam(h, r, t, w):
    first = relu(h @ w["first"] + r["vector"] @ w["first relation"])
    return t @ relu(first @ w["second"] + r["vector"] @ w["second relation"])


NAIVE = {
    "complex": lambda h, r, t, w: (
        (as_complex(h) * as_complex(r["vector"]) * as_complex(t).conj()).sum().real
    ),
    "transe": lambda h, r, t, w: -np.square(h + r["vector"] - t).sum() / 2,
    "transr": lambda h, r, t, w: (
        -np.square(r["matrix"] @ h + r["vector"] - r["matrix"] @ t).sum() / 2
    ),
    "sme": lambda h, r, t, w: (
        (w["left"] @ r["vector"] @ h + w["bias"]) @ (w["right"] @ r["vector"] @ t)
    ),
    "ntn": naive_ntn,
    "mlp": naive_mlp,
    "nam": naive_nam,
}


def random_embedding(model):
    random = np.random.default_rng(1)
    embedding = untrained(model, 7, 3, 6)
    embedding.entities = random.standard_normal((7, 6), np.float32)
    if "vector" in embedding.own:
        embedding.own["vector"] = random.standard_normal((3, 6), np.float32)
    return embedding


@pytest.mark.parametrize("model", MODELS)
def test_a_scorer_is_its_formula_in_numpy_and_torch(model):
    embedding = random_embedding(model)
    vectors, relations = embedding.entities, np.array([0, 2, 1, 2])
    found = embedding.scores(vectors[:4], relations, vectors)

    for head, relation, scores in zip(vectors, relations, found, strict=False):
        own = {name: weights[relation] for name, weights in embedding.own.items()}
        naive = np.array([NAIVE[model](head, own, tail, embedding.shared) for tail in vectors])
        np.testing.assert_allclose(scores - scores[0], naive - naive[0], atol=1e-3)

    own = {name: torch.from_numpy(w[relations]) for name, w in embedding.own.items()}
    shared = {name: torch.from_numpy(w) for name, w in embedding.shared.items()}
    tensors = torch.from_numpy(vectors)
    in_torch = SCORERS[model].formula(torch, tensors[:4], own, tensors, shared)
    np.testing.assert_allclose(in_torch, found, atol=1e-3)


SIDE = 6
CELLS = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)


def pairs(heads, tails):
    return np.column_stack([np.ravel(ends) for ends in np.broadcast_arrays(heads, tails)])


def symmetry():
    """Each has a spouse and a colleague, and is theirs in turn."""
    return [pairs(CELLS, CELLS[np.arange(SIDE) ^ 1]), pairs(CELLS, CELLS[:, np.arange(SIDE) ^ 1])]


def one_to_many():
    """Each teacher teaches a row of pupils, and examines a column."""
    teachers = CELLS.size + np.arange(SIDE)[:, None]
    return [pairs(teachers, CELLS), pairs(teachers, CELLS.T)]


def inversion():
    """North, east and west on a grid."""
    east = pairs(CELLS[:, :-1], CELLS[:, 1:])
    return [pairs(CELLS[:-1], CELLS[1:]), east, east[:, ::-1]]


def composition():
    """North, east and north-east on a grid."""
    return [*inversion()[:2], pairs(CELLS[:-1, :-1], CELLS[1:, 1:])]


def share_learned(model, pattern, hide):
    """The share of edges whose tail outscores every wrong one but the head: of all edges, or of
    a third of the last relation's, hidden from training."""
    relations = np.concatenate([np.full(len(some), i) for i, some in enumerate(pattern)])
    heads, tails = np.concatenate(pattern).T
    edges = Edges(heads, relations, tails, max(heads.max(), tails.max()) + 1, len(pattern))
    hidden = hide & (relations == len(pattern) - 1) & (np.arange(len(edges)) % 3 == 0)
    asked, whole = edges.only(hidden) if hide else edges, Adjacency(edges)

    # With no more room than a plane, hidden edges cannot be learned by heart as absent.
    embedding = untrained(model, edges.entity_count, 2 * len(pattern), 2 if hide else 16)
    trainee, batches = Trainee(embedding), Batches(Adjacency(edges.only(~hidden)), 1)
    for batch in islice(batches.endless(np.random.default_rng(0)), 300):
        trainee.step(batch)
        trainee.settle()

    vectors, each = embedding.entities, np.arange(len(asked))
    scores = embedding.scores(vectors[asked.heads], asked.relations, vectors)
    right = scores[each, asked.tails]
    scores[whole.spread(whole.fans(asked.heads, asked.relations))] = -np.inf
    scores[each, asked.heads] = -np.inf
    return np.mean(right > scores.max(axis=1))


@pytest.mark.parametrize("pattern", [symmetry, one_to_many])
def test_transe_cannot_hold_what_transr_can(pattern):
    # One translation leaves the likeness of a head and a tail the same under every relation.
    assert share_learned("transe", pattern(), hide=False) <= 0.75
    assert share_learned("transr", pattern(), hide=False) >= 0.95


@pytest.mark.parametrize("pattern", [inversion, composition])
@pytest.mark.parametrize("model", ["transe", "transr"])
def test_both_infer_hidden_edges_by(pattern, model):
    assert share_learned(model, pattern(), hide=True) >= 0.85
