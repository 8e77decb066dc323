"""What was learned about a graph, and its answers. Nothing here needs torch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.graph.links.confidence import Confidence
from semdb.graph.links.edges import Adjacency, Edges
from semdb.graph.links.judge import Judge
from semdb.graph.links.rules import Rules, Step
from semdb.graph.links.scorers import Embedding
from semdb.graph.links.witnesses import Witnesses


@dataclass
class LinkModel:
    embedding: Embedding
    rules: Rules
    names: np.ndarray | None
    judge: Judge
    confidence: Confidence
    held_out_mrr: float
    steps: int
    seconds: float

    @property
    def model(self) -> str:
        return self.embedding.model


class Predictor:
    def __init__(self, link_model: LinkModel, edges: Edges) -> None:
        self.link_model, self._graph = link_model, Adjacency(edges)
        self._witnesses = Witnesses(
            self._graph, link_model.embedding, link_model.rules, link_model.names
        )

    def chances(self, heads: np.ndarray, relation: int, suspected: bool = True) -> np.ndarray:
        """Heads by entities: 1 if recorded, else the chance that the link is true all the same.

        `relation` plus the number of relations is its inverse. `suspected` heads are taken to
        lack a tail.
        """
        graph, judge, confidence = self._graph, self.link_model.judge, self.link_model.confidence
        found = np.zeros((len(heads), graph.entity_count), np.float32)
        fans, roomy = graph.fans(heads, relation), np.flatnonzero(graph.has_room(relation)[heads])
        for part, case, others in self._witnesses.hear(heads[roomy], relation):
            shares = judge.shares(case)
            left = (1 - shares.sum(axis=1)).clip(min=1e-9) / others.sum(axis=1).clip(min=1e-3)
            others *= left.astype(np.float32)[:, None]
            np.put_along_axis(others, case.candidates, shares, axis=1)
            asked = roomy[part]
            found[asked] = (
                confidence.when_asked(case, shares, others, graph.sizes[fans[asked]] == 0)
                if suspected
                else confidence.in_passing(case, shares, others)
            )
        found[graph.spread(fans)] = 1
        return found

    def reasons(
        self, heads: np.ndarray, relations: np.ndarray, tails: np.ndarray
    ) -> list[list[Step]]:
        """For each link, the recorded edges along the path of its surest rule, if it has one."""
        inverse = self._graph.relation_count // 2
        return [
            [(a, step, b) if step < inverse else (b, step - inverse, a) for a, step, b in path]
            for path in self.link_model.rules.paths(self._graph, heads, relations, tails)
        ]
