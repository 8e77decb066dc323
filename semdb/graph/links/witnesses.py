"""A shortlist of unrecorded tails for each head, and all that the witnesses say about them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from semdb.graph.links.edges import Adjacency
from semdb.graph.links.likeness import Likeness, best
from semdb.graph.links.roles import Roles
from semdb.graph.links.rules import Rules
from semdb.graph.links.scorers import Embedding

SHORTLIST = 40
MOST_HEADS, MOST_CELLS = 64, 1 << 22
FAR = 60.0
# The features that come first, with their weights where held-out edges are too few to say.
USUAL = {"one": 0, "room": 0, "several": 0, "news": 0, "scorer": 0.5, "rest": -0.5, "rule": 3}


@dataclass
class Case:
    """Heads by candidates."""

    candidates: np.ndarray
    present: np.ndarray
    features: np.ndarray
    relations: np.ndarray

    def feature(self, name: str) -> np.ndarray:
        return self.features[..., list(USUAL).index(name)]


class Witnesses:
    def __init__(
        self, graph: Adjacency, embedding: Embedding, rules: Rules, names: np.ndarray | None
    ) -> None:
        self.graph, self.roles = graph, Roles(graph)
        self._embedding, self._rules = embedding, rules
        self._spaces = [Likeness(graph, v) for v in (embedding.entities, names) if v is not None]

    def hear(self, heads: np.ndarray, relation: int) -> Iterator[tuple[slice, Case, np.ndarray]]:
        """A few heads at a time: which, their case, and the scorer's odds on all other tails."""
        count = int(np.clip(MOST_CELLS // self.graph.entity_count, 1, MOST_HEADS))
        barred = ~self.graph.has_room(int(self.graph.inverse(relation)))
        for start in range(0, len(heads), count):
            part = slice(start, start + count)
            yield part, *self._hear(heads[part], relation, barred)

    def _hear(
        self, heads: np.ndarray, relation: int, barred: np.ndarray
    ) -> tuple[Case, np.ndarray]:
        graph, vectors = self.graph, self._embedding.entities
        inverse, relations = int(graph.inverse(relation)), np.full(len(heads), relation)
        scores = self._embedding.scores(vectors[heads], relations, vectors)
        recorded = graph.spread(graph.fans(heads, relation))
        of_recorded = np.bincount(recorded[0], scores[recorded], len(heads))
        scores[recorded] = scores[:, barred] = -np.inf
        if not graph.reflexive[relation]:
            scores[np.arange(len(heads)), heads] = -np.inf
        top = scores.max(axis=1, keepdims=True, initial=-FAR)
        odds = np.exp(np.maximum(scores - top, -FAR)) * (scores > -np.inf)
        total = odds.sum(axis=1, keepdims=True).clip(min=1)
        odds /= total

        rules = self._rules.testify(graph, heads, relation)
        cosines = [space.cosines(heads) for space in self._spaces]
        promise = odds + 0.02 * rules[0] + 0.2 * rules[2]
        for of_names in cosines[1:]:
            promise += 0.01 * np.exp(15 * (of_names - 1))
        candidates = np.sort(best(np.where(odds > 0, promise, -1), SHORTLIST), axis=1)
        at = np.arange(len(heads))[:, None], candidates
        present, share = odds[at] > 0, np.log(odds[at] + 1e-9)
        odds[at] = 0

        of_head, of_tail = self.roles.of(relation)[heads], self.roles.of(inverse)[candidates]
        known = np.expm1(of_head[:, 2:3])
        score = np.maximum(scores[at], top - 20)
        usual_score = np.where(known > 0, of_recorded[:, None] / known.clip(min=1), top)
        distinct, places = np.unique(candidates, return_inverse=True)
        backwards = np.full(len(distinct), inverse)
        back = self._embedding.scores(vectors[distinct], backwards, vectors[heads])[places, at[0]]
        surest, together, shared = (figure[at] for figure in rules)
        links = graph.links(heads, candidates)
        mirrored = graph.has(candidates, relation, heads[:, None])
        first = {
            "one": 1,
            "room": of_head[:, :1],
            "several": np.mean(graph.sizes[graph.fans_of(relation)] > 1),
            "news": 1 / (1 + links.sum(axis=0) - mirrored),
            "scorer": share,
            "rest": np.log(odds.sum(axis=1, keepdims=True) + 1e-3),
            "rule": surest,
        }
        features = [
            *(first[name] for name in USUAL),
            *(np.exp(share), score / 4, (score - usual_score) / 4, back / 4),
            *(np.log(surest + 0.01), np.log1p(together), np.log(shared + 0.001)),
            *(*(links > 0), mirrored),
            *(candidates == heads[:, None], known == 0, of_tail[..., 2] == 0),
            *of_head.T[1:, :, None],
            *np.moveaxis(of_tail, 2, 0),
        ]
        for space, near in zip(self._spaces, cosines, strict=True):
            features += space.testify(heads, relation, candidates, near)
        stacked = np.empty((*candidates.shape, len(features)), np.float32)
        for place, feature in enumerate(features):
            stacked[..., place] = feature
        return Case(candidates, present, stacked, relations), odds
