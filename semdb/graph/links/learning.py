"""Learning a graph: hold some edges out, learn the rest, judge, then catch up on those held out."""

from __future__ import annotations

import time
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from semdb.graph.links import names as naming
from semdb.graph.links.edges import Adjacency, Edges
from semdb.graph.links.mining import mine
from semdb.graph.links.names import NameVectors
from semdb.graph.links.predictor import LinkModel
from semdb.graph.links.scorers import MODELS, SCORERS
from semdb.graph.links.trial import Trial
from semdb.graph.links.witnesses import Witnesses
from semdb.relations.threads import blas_threads, one_torch_thread

HELD_SHARE, MOST_HELD, FEWEST_HELD, MOST_ROUNDS = 0.1, 12_000, 300, 5
MOST_TRIAL_CELLS = 3e8
# The width falls as the root of the number of entities, from this.
WIDTH_OF_ONE = 32_000
# The shares of a time budget by which the rules, scorer, trial and judge are done.
RULES_BY, SCORER_BY, TRIAL_BY, JUDGE_BY = 0.1, 0.6, 0.8, 0.87
# On small steps torch's threads gain nothing, and on a busy machine they wait for each other.
FEWEST_CELLS_FOR_THREADS = 50_000_000


def learn(
    edges: Edges,
    model: str = MODELS[0],
    *,
    seconds: float | None = None,
    name_vectors: NameVectors | None = None,
) -> LinkModel:
    """`name_vectors` gives the pretrained vector of each entity's name, or zeros."""
    is_small = len(edges) * edges.entity_count < FEWEST_CELLS_FOR_THREADS
    with blas_threads(1), one_torch_thread() if is_small else nullcontext():
        return _learn(edges, model, seconds, name_vectors)


def _learn(
    edges: Edges, model: str, seconds: float | None, name_vectors: NameVectors | None
) -> LinkModel:
    from semdb.graph.links.trainee import untrained
    from semdb.graph.links.training import Training

    began, whole = time.monotonic(), Adjacency(edges)
    names = naming.condensed(name_vectors) if naming.would_help(whole) else None
    most_held = np.clip(MOST_TRIAL_CELLS // edges.entity_count, FEWEST_HELD, MOST_HELD)
    count = int(np.clip(HELD_SHARE * len(edges), 1, most_held))
    rounds = min(MOST_ROUNDS, -(-FEWEST_HELD // count), len(edges))
    width = _width(edges, SCORERS[model].width)

    def by(share: float, round_: int = rounds - 1) -> float:
        return np.inf if seconds is None else began + seconds * (round_ + share) / rounds

    turns = np.random.default_rng(0).permutation(len(edges)) // count
    # Each relation keeps an edge, and a loop if it has one.
    turns[np.unique(2 * edges.relations + (edges.heads == edges.tails), return_index=True)[1]] = -1
    trials = []
    for round_ in range(rounds):
        held, graph = edges.only(turns == round_), Adjacency(edges.only(turns != round_))
        rules = mine(graph, by(RULES_BY, round_))
        embedding = untrained(model, edges.entity_count, whole.relation_count, width)
        training = Training(embedding)
        training.fit(graph, held, whole, by(SCORER_BY, round_))
        naming.guess(embedding.entities, graph.degrees > 0, graph, names)
        trials += Trial.hold(Witnesses(graph, embedding, rules, names), held, by(TRIAL_BY, round_))
    judge, confidence, mrr = Trial.joined(trials).verdict(
        count / len(edges), whole.relation_count, by(JUDGE_BY)
    )
    training.catch_up(whole, graph, by(1))
    naming.guess(embedding.entities, whole.degrees > 0, whole, names)
    if rounds > 1:
        rules = mine(whole, np.inf)
    spent = time.monotonic() - began
    return LinkModel(embedding, rules, names, judge, confidence, mrr, training.steps, spent)


def _width(edges: Edges, full: int) -> int:
    """Few edges fill only short vectors, and many entities make long ones too slow."""
    affordable = WIDTH_OF_ONE / edges.entity_count**0.5
    return int(np.clip(min(affordable, 32 + len(edges) / 20) // 32 * 32, 32, full))


def extended(
    link_model: LinkModel, edges: Edges, old_to_new: np.ndarray, name_vectors: NameVectors | None
) -> LinkModel:
    """The model for a graph that has changed a little. `old_to_new` is -1 for an entity gone."""
    old, kept = link_model.embedding.entities, old_to_new >= 0
    vectors = np.zeros((edges.entity_count, old.shape[1]), np.float32)
    known = np.zeros(edges.entity_count, bool)
    vectors[old_to_new[kept]], known[old_to_new[kept]] = old[kept], True

    wanted = link_model.names is not None or (not known.all() and len(known) <= naming.MOST_NAMED)
    names = naming.condensed(name_vectors) if wanted else None
    naming.guess(vectors, known, Adjacency(edges), names)
    if link_model.names is None:
        names = None  # the judge was not taught to hear them
    elif names is None:
        names = np.zeros((len(known), link_model.names.shape[1]), np.float16)
        names[old_to_new[kept]] = link_model.names[kept]
    embedding = replace(link_model.embedding, entities=vectors)
    return replace(link_model, embedding=embedding, names=names)
