"""A scorer in training: a softmax over tails, a second over relations, and a cubic penalty."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from semdb.graph.links.adagrad import Adagrad
from semdb.graph.links.batches import Batch
from semdb.graph.links.scorers import SCORERS, SLICES, Embedding, halves
from semdb.space.device import best_device

RATE, RELATION_RATE, SHARED_RATE = 0.2, 0.1, 0.03
RELATION_WEIGHT = 0.05
# Smaller products gain nothing from half precision.
FEWEST_FOR_HALF = 1 << 26


def untrained(model: str, entities: np.ndarray, relation_count: int) -> Embedding:
    """`entities` is where their vectors start, before some noise."""
    scorer, random = SCORERS[model], np.random.default_rng(0)
    lengths = {"d": entities.shape[1], "k": SLICES}

    def weights(name: str, letters: str, *leading: int) -> np.ndarray:
        shape = [lengths[letter] for letter in letters]
        size = scorer.start if name == "vector" else shape[-1] ** -0.5
        return size * random.standard_normal((*leading, *shape), np.float32)

    return Embedding(
        model,
        entities + weights("vector", "d", len(entities)),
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
        self._random = np.random.default_rng(0)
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

        # Asking which relation joins a pair teaches what tails alone do not. A sample serves.
        pairs = torch.from_numpy(self._random.choice(len(runs), len(heads), replace=False))
        h, t = vectors.index_select(0, torch.cat([heads, tails[pairs]])).chunk(2)
        half = self._half and len(heads) * vectors.numel() >= FEWEST_FOR_HALF
        with torch.autocast("cpu", torch.bfloat16, half):
            r = {name: table.index_select(0, relations) for name, table in own.items()}
            outputs = [self._scorer.formula(torch, h, r, vectors, shared)]
            if between := self._scorer.between:
                outputs.append(between(torch, h.index_select(0, runs[pairs]), t, own["vector"]))

        scores = outputs[0].detach()
        if batch.offsets is not None:
            exact = scores[runs, tails]
            scores += torch.from_numpy(batch.offsets).to(scores.dtype)
            scores[runs, tails] = exact
        scores[batch.irreflexive, heads[batch.irreflexive]] = -torch.inf
        slopes = [_slope(scores, runs, tails, weights)]
        if between:
            share = weights[pairs] * RELATION_WEIGHT * len(runs) / len(pairs)
            each = torch.arange(len(pairs))
            slopes.append(_slope(outputs[1].detach(), each, relations[runs[pairs]], share))
        torch.autograd.backward(outputs, slopes)

        self._penalise(vectors, torch.cat([heads, tails]), torch.cat([totals, weights]))
        if "vector" in own:
            self._penalise(own["vector"], relations, totals)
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
        pull *= 3 * self._scorer.penalty * uses
        for slope, part in zip(halves(vectors.grad), (real, imaginary), strict=True):
            slope.addcmul_(pull, part)


def _slope(scores: Tensor, rows: Tensor, answers: Tensor, weights: Tensor) -> Tensor:
    """Of the weighted cross-entropy. A row may have several answers, each once."""
    slope = scores.softmax(1)
    slope *= torch.bincount(rows, weights).to(slope.dtype)[:, None]
    slope[rows, answers] -= weights.to(slope.dtype)
    return slope
