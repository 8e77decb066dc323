"""What was learned about a graph, and its answers. Nothing here needs torch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.graph.links.confidence import Confidence
from semdb.graph.links.edges import Adjacency, Edges
from semdb.graph.links.judge import Judge
from semdb.graph.links.rules import Rules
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

    def chances(self, heads: np.ndarray, relation: int) -> np.ndarray:
        """Heads by entities: 1 if recorded, else the chance that the link is true all the same.

        `relation` plus the number of relations is its inverse.
        """
        graph, judge, heads = self._graph, self.link_model.judge, np.asarray(heads)
        found = np.zeros((len(heads), graph.entity_count), np.float32)
        asked = np.flatnonzero(graph.may_head(relation)[heads])
        for part, case, others in self._witnesses.hear(heads[asked], relation):
            shares = judge.shares(case)
            left = (1 - shares.sum(axis=1)).clip(min=1e-9) / others.sum(axis=1).clip(min=1e-3)
            others *= left.astype(np.float32)[:, None]
            np.put_along_axis(others, case.candidates, shares, axis=1)
            found[asked[part]] = self.link_model.confidence.chances(case, shares, others)
        found[graph.spread(graph.fans(heads, relation))] = 1
        return found

    def reason(self, head: int, relation: int, tail: int) -> list[tuple[int, int, int]]:
        """The recorded edges along the path of the surest rule for this link, if there is one."""
        inverse = self._graph.relation_count // 2
        return [
            (start, step, end) if step < inverse else (end, step - inverse, start)
            for start, step, end in self.link_model.rules.path(self._graph, head, relation, tail)
        ]
