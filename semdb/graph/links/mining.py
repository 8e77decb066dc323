"""Finding rules: random walks from both ends of an edge meet, and the path is tried on others."""

from __future__ import annotations

import time

import numpy as np

from semdb.graph.links.edges import Adjacency, find
from semdb.graph.links.rules import LONGEST, NO_STEP, Rules, follow
from semdb.relations.threads import side_by_side

WALKS = 48
MOST_SAMPLES, FEWEST_OF_RELATION, MOST_OF_RELATION = 30_000, 24, 1500
MOST_CELLS = 1 << 26
FEWEST_TRIED, MOST_TRIED = 24, 96
FIRST_TRIED_ON, ENOUGH_REACHED = 32, 2000
FEWEST_HITS = 2
DOUBT = 3.0
LEAST_PRECISION = 0.005


def mine(graph: Adjacency, deadline: float) -> Rules:
    sizes = np.bincount(graph.relations, graph.sizes[:-1], graph.relation_count)
    samples = min(MOST_SAMPLES, len(graph.tails) / 4) * np.sqrt(sizes) / np.sqrt(sizes).sum()
    samples = samples.clip(FEWEST_OF_RELATION, MOST_OF_RELATION).astype(int)

    def rules_of(relation: int) -> tuple[np.ndarray, np.ndarray]:
        if sizes[relation] < FEWEST_HITS or time.monotonic() > deadline:
            return np.zeros((0, LONGEST), int), np.zeros(0)
        random, count = np.random.default_rng(relation), samples[relation]
        bodies = _proposed(graph, relation, *_sample(graph, relation, count, random), random)
        bodies = bodies[: np.clip(count // 2, FEWEST_TRIED, MOST_TRIED)]
        precisions = _precisions(graph, relation, bodies, *_sample(graph, relation, count, random))
        kept = np.argsort(-precisions, kind="stable")[: np.sum(precisions >= LEAST_PRECISION)]
        return bodies[kept], precisions[kept]

    bodies, precisions = zip(*side_by_side(rules_of, range(graph.relation_count)), strict=True)
    relations = np.repeat(np.arange(graph.relation_count), list(map(len, bodies)))
    return Rules(relations, np.concatenate(bodies), np.concatenate(precisions, dtype=np.float32))


def _sample(
    graph: Adjacency, relation: int, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    fans = graph.fans_of(relation)
    owners, tails = graph.spread(fans)
    chosen = random.choice(len(tails), min(count, len(tails)), replace=False)
    return graph.heads[fans[owners[chosen]]], tails[chosen]


def _proposed(
    graph: Adjacency,
    relation: int,
    heads: np.ndarray,
    tails: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Bodies of other paths from heads to their tails. Common and narrow ones come first."""
    edge = np.repeat(np.arange(len(heads)), WALKS)
    (out, out_steps), (back, back_steps) = (_walks(graph, e[edge], random) for e in (heads, tails))
    found = []
    for length in range(1, LONGEST + 1):
        far, near = (length + 1) // 2, length // 2
        keys = edge * graph.entity_count + back[:, near]
        order = np.argsort(keys, kind="stable")
        places, met = find(keys[order], edge * graph.entity_count + out[:, far])
        partners = order[places[met]]
        stops = np.hstack([out[met, : far + 1], back[partners, :near][:, ::-1]])
        steps = np.hstack(
            [out_steps[met, :far], graph.inverse(back_steps[partners, :near])[:, ::-1]]
        )
        simple = np.diff(np.sort(stops, axis=1), axis=1).all(axis=1)
        simple &= (length > 1) | (steps[:, 0] != relation)
        stops, steps = stops[simple], steps[simple]
        narrow = graph.sizes[graph.fans(stops[:, :-1], steps)].prod(axis=1, dtype=float) ** -0.5
        padded = np.full((len(steps), LONGEST), NO_STEP)
        padded[:, :length] = steps
        found.append((padded, edge[met][simple], narrow))
    bodies, edge, narrow = map(np.concatenate, zip(*found, strict=True))
    codes = (bodies + 1) @ (graph.relation_count + 1) ** np.arange(LONGEST)
    _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
    _, once = np.unique(which * len(heads) + edge, return_index=True)
    worth, hits = np.bincount(which[once], narrow[once]), np.bincount(which[once])
    order = np.argsort(-worth, kind="stable")
    return bodies[firsts[order[hits[order] >= FEWEST_HITS]]]


def _walks(
    graph: Adjacency, starts: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The entities and relations of a walk from each start. Every fan is as likely as another."""
    stops, steps = [starts], []
    for _ in range((LONGEST + 1) // 2):
        fans = random.integers(graph.first_fans[stops[-1]], graph.first_fans[stops[-1] + 1])
        stops.append(graph.tails[random.integers(graph.starts[fans], graph.starts[fans + 1])])
        steps.append(graph.relations[fans])
    return np.column_stack(stops), np.column_stack(steps)


def _precisions(
    graph: Adjacency, relation: int, bodies: np.ndarray, heads: np.ndarray, tails: np.ndarray
) -> np.ndarray:
    """How often each body's end is a tail, with the edge to that tail left out."""
    hits, misses, reached = np.zeros((3, len(bodies)))
    done = 0
    # A body that reaches far is costly to try, and soon known well enough.
    while done < len(heads) and len(open_ := np.flatnonzero(reached < ENOUGH_REACHED)):
        count = min(max(done, FIRST_TRIED_ON), 1 + MOST_CELLS // graph.entity_count)
        some_heads, some_tails = heads[done : done + count], tails[done : done + count]
        edge = np.repeat(np.arange(len(some_heads)), len(open_))
        rule = np.tile(open_, len(some_heads))
        barred = np.where(bodies[rule, 0] == relation, some_tails[edge], -1)
        rows, ends, _ = follow(graph, some_heads[edge], bodies[rule], barred)
        fans, owners = graph.fans(some_heads, relation), edge[rows]
        recorded = np.zeros((len(fans), graph.entity_count), bool)
        recorded[graph.spread(fans)] = True
        hits += np.bincount(rule[rows[ends == some_tails[owners]]], minlength=len(bodies))
        # A head is sampled once for each of its tails, but its misses are the same each time.
        wrong = np.bincount(rows[~recorded[owners, ends]], minlength=len(edge))
        misses += np.bincount(rule, wrong / graph.sizes[fans][edge], len(bodies))
        reached += np.bincount(rule[rows], minlength=len(bodies))
        done += count
    return np.where(hits >= FEWEST_HITS, hits / (hits + misses + DOUBT), 0)
