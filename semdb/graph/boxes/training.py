"""Training boxes on sampled queries, and measuring them on edges that were held out."""

from __future__ import annotations

import time

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from semdb import progress
from semdb.graph.boxes.predictor import BoxModel, features, nearness
from semdb.graph.boxes.queries import Projection, Sampler, Shape, answers_in, hops_in
from semdb.graph.links.edges import Adjacency, Edges

# With each shape's queries in a batch.
SHAPES: list[tuple[Shape, int]] = [(1, 256), (2, 64), (3, 64), ([1, 1], 64), ([1, 1, 1], 64)]
WIDTH, NEGATIVES, RATE = 128, 64, 0.006
STEPS_AN_EDGE, FEWEST_STEPS, MOST_STEPS = 0.12, 100, 20_000
HELD_SHARE, MOST_HELD = 0.05, 500
# The share of the training after which the held-out edges are used up, and join the others.
MEASURED_AT = 0.8
CHECKS, SHORTLIST = 40, 100


def learn_boxes(edges: Edges, seconds: float | None) -> BoxModel:
    import torch

    from semdb.graph.boxes.geometry import box_of, distance, distances, untrained

    began, whole = time.monotonic(), Adjacency(edges)
    is_held = np.random.default_rng(0).permutation(len(edges)) <= HELD_SHARE * len(edges)
    partial = Adjacency(edges.only(~is_held))
    sampler, measured = Sampler(partial, 1), None
    w = untrained(edges.entity_count, whole.relation_count, WIDTH)
    arrays = {name: weights.numpy() for name, weights in w.items()}
    optimiser = torch.optim.Adam([weights.requires_grad_() for weights in w.values()], fused=True)
    most, steps = int(np.clip(STEPS_AN_EDGE * len(edges), FEWEST_STEPS, MOST_STEPS)), 0
    with progress.task("Learning the graph", most) as advance:
        while True:
            done = max(steps / most, (time.monotonic() - began) / seconds if seconds else 0)
            if done >= MEASURED_AT and measured is None:
                measured = _curve(arrays, partial, whole), _mrr(arrays, edges.only(is_held), whole)
                sampler = Sampler(whole, 2)
            if done >= 1:
                break
            queries, answers = zip(*(sampler.sample(*shape) for shape in SHAPES), strict=True)
            centres, offsets = map(torch.cat, zip(*(box_of(w, q) for q in queries), strict=True))
            right = w["entities"][torch.from_numpy(np.concatenate(answers)).long()]
            wrong = w["entities"][
                torch.from_numpy(sampler.random.choice(edges.entity_count, NEGATIVES))
            ]
            far = [distance(centres, offsets, right)[:, None], distances(centres, offsets, wrong)]
            optimiser.zero_grad()
            (-(-torch.cat(far, 1)).log_softmax(1)[:, 0].mean()).backward()
            optimiser.param_groups[0]["lr"] = RATE * (1 - done)
            optimiser.step()
            steps += 1
            advance(1)
    assert measured is not None
    return BoxModel(arrays, *measured, steps, time.monotonic() - began)


def _mrr(weights: dict[str, np.ndarray], held: Edges, whole: Adjacency) -> float:
    """Filtered, in both directions, with ties counted against the model."""
    chosen = np.random.default_rng(0).permutation(len(held))[: MOST_HELD // 2]
    heads, relations, tails = held.only(chosen).both_ways()
    near = nearness(weights, Projection(heads, relations))
    own = near[np.arange(len(tails)), tails]
    near[whole.spread(whole.fans(heads, relations))] = -np.inf
    return float(np.mean(1 / (1 + (near >= own[:, None]).sum(axis=1))))


def _curve(weights: dict[str, np.ndarray], partial: Adjacency, whole: Adjacency) -> np.ndarray:
    """Fitted to whether the nearest of the entities that `partial` lacks are answers."""
    sampler, rows, truths = Sampler(whole, 3), [], []
    for shape, _ in SHAPES * CHECKS:
        query, _ = sampler.sample(shape, 1)
        near, recorded = nearness(weights, query)[0], answers_in(partial, query)
        best = np.flatnonzero(~recorded)[np.argsort(-near[~recorded])[:SHORTLIST]]
        rows.append(np.column_stack(features(near, recorded, hops_in(query)))[best])
        truths.append(answers_in(whole, query)[best])
    x, y, usual = np.concatenate(rows), np.concatenate(truths), np.array([1.0, 0, 0, 0])

    def cost(curve: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ curve
        loss = np.logaddexp(0, logits).sum() - logits[y].sum() + np.square(curve - usual).sum() / 2
        return loss, (expit(logits) - y) @ x + curve - usual

    return minimize(cost, usual, jac=True, bounds=[(0.1, None), *[(None, None)] * 3]).x
