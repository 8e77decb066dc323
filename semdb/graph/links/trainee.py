"""A scorer in training: a softmax over tails, and a cubic penalty."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from semdb.graph.links.adagrad import Adagrad
from semdb.graph.links.batches import Batch
from semdb.graph.links.scorers import SCORERS, SLICES, Embedding, halves
from semdb.space.device import best_device

RATE, RELATION_RATE, SHARED_RATE = 0.12, 0.1, 0.03
# More entities are more to overfit, so beyond a few the penalty grows with them.
FEW_ENTITIES, MOST_GROWTH = 2500, 8
RELATION_PENALTY = 3
# Smaller products gain nothing from half precision.
FEWEST_FOR_HALF = 1 << 26


def untrained(model: str, entity_count: int, relation_count: int, width: int) -> Embedding:
    scorer, random = SCORERS[model], np.random.default_rng(0)
    lengths = {"d": width, "k": SLICES}

    def weights(name: str, letters: str, *leading: int) -> np.ndarray:
        shape = [lengths[letter] for letter in letters]
        size = scorer.start if name == "vector" else shape[-1] ** -0.5
        return size * random.standard_normal((*leading, *shape), np.float32)

    return Embedding(
        model,
        weights("vector", "d", entity_count),
        {name: weights(name, letters, relation_count) for name, letters in scorer.own.items()},
        {name: weights(name, letters) for name, letters in scorer.shared.items()},
    )


class Trainee:
    """Keeps the running average of its weights in `embedding`."""

    def __init__(self, embedding: Embedding) -> None:
        self._scorer = SCORERS[embedding.model]
        self._entities = Adagrad(embedding.entities, RATE)
        self._own = {name: Adagrad(w, RELATION_RATE) for name, w in embedding.own.items()}
        self._shared = {name: Adagrad(w, SHARED_RATE) for name, w in embedding.shared.items()}
        growth = np.clip(len(embedding.entities) / FEW_ENTITIES, 1, MOST_GROWTH)
        self._penalty = self._scorer.penalty * float(growth)
        self._half = best_device()[1] == torch.bfloat16

    @torch.enable_grad()
    def step(self, batch: Batch) -> None:
        rows = None if batch.candidates is None else torch.from_numpy(batch.candidates)
        heads, relations, runs, tails, weights = map(
            torch.from_numpy, (batch.heads, batch.relations, batch.runs, batch.tails, batch.weights)
        )
        vectors = self._entities.leaf(rows)
        own = {name: table.leaf() for name, table in self._own.items()}
        shared = {name: table.leaf() for name, table in self._shared.items()}
        totals = torch.bincount(runs, weights)

        half = self._half and len(heads) * vectors.numel() >= FEWEST_FOR_HALF
        with torch.autocast("cpu", torch.bfloat16, half):
            r = {name: table.index_select(0, relations) for name, table in own.items()}
            scores = self._scorer.formula(torch, vectors.index_select(0, heads), r, vectors, shared)

        # The slope of the cross-entropy, by hand, since a run has several answers.
        shifted = scores.detach()
        if batch.offsets is not None:
            exact = shifted[runs, tails]
            shifted += torch.from_numpy(batch.offsets).to(scores.dtype)
            shifted[runs, tails] = exact
        shifted[batch.irreflexive, heads[batch.irreflexive]] = -torch.inf
        slope = shifted.softmax(1).mul_(totals.to(scores.dtype)[:, None])
        slope[runs, tails] -= weights.to(scores.dtype)
        scores.backward(slope)

        # An entity with few edges is the easiest to overfit, so each use of it costs more.
        used, rarities = torch.cat([heads, tails]), torch.from_numpy(batch.rarities)
        self._penalise(vectors, used, torch.cat([totals, weights]) * rarities[used])
        if "vector" in own:
            self._penalise(own["vector"], relations, RELATION_PENALTY * totals)
        self._entities.step(vectors, rows)
        for tables, leaves in (self._own, own), (self._shared, shared):
            for name, leaf in leaves.items():
                tables[name].step(leaf)

    def settle(self) -> None:
        for table in self._entities, *self._own.values(), *self._shared.values():
            table.settle()

    @torch.no_grad()
    def _penalise(self, vectors: Tensor, used: Tensor, weights: Tensor) -> None:
        """Adds the slope of the cubed moduli, for each use. Lacroix and others, 2018."""
        uses = torch.bincount(used, weights, len(vectors))[:, None]
        real, imaginary = halves(vectors)
        pull = (real * real).addcmul_(imaginary, imaginary).sqrt_()
        pull *= 3 * self._penalty * uses
        for slope, part in zip(halves(vectors.grad), (real, imaginary), strict=True):
            slope.addcmul_(pull, part)
