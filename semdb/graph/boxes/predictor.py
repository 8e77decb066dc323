"""Trained boxes, and the chances that they give."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

from semdb.graph.boxes.queries import Projection, Query, answers_in, hops_in
from semdb.graph.links.edges import Adjacency, Edges
from semdb.tables.recorded import MOST_MARKED

QUERY2BOX = "query2box"


@dataclass
class BoxModel:
    weights: dict[str, np.ndarray]
    curve: np.ndarray
    """The weights of a logistic curve from `features` to a chance."""
    held_out_mrr: float
    steps: int
    seconds: float

    @property
    def model(self) -> str:
        return QUERY2BOX


def nearness(weights: dict[str, np.ndarray], query: Query) -> np.ndarray:
    """Queries by entities: the distance from the box, negated."""
    import torch

    from semdb.graph.boxes.geometry import box_of, distances

    tensors = {name: torch.tensor(values) for name, values in weights.items()}
    near = -distances(*box_of(tensors, query), tensors["entities"]).numpy()
    # An anchor lies close to the box of its own hop, though it is hardly ever its own tail.
    for part in query if isinstance(query, list) else [query]:
        if isinstance(part, Projection) and isinstance(part.start, np.ndarray):
            near[np.arange(len(near)), part.start] = near.min(axis=1)
    return near


def features(near: np.ndarray, recorded: np.ndarray, hops: int) -> tuple[np.ndarray, ...]:
    """Within one query they keep the order of the distances."""
    known = np.log1p(recorded.sum(axis=-1, keepdims=True))
    return np.broadcast_arrays(log_softmax(near, axis=-1), known, np.log(hops), 1.0)


class BoxPredictor:
    def __init__(self, model: BoxModel, edges: Edges) -> None:
        self._model, self._graph = model, Adjacency(edges)

    def answers(self, alternatives: list[Query], recorded: np.ndarray) -> np.ndarray:
        """Each entity's chance of answering any of the queries: that of the nearest box."""
        near = np.max([nearness(self._model.weights, query)[0] for query in alternatives], axis=0)
        could = np.any([answers_in(self._graph, query, True) for query in alternatives], axis=0)
        return could * self._chances(near, recorded, max(map(hops_in, alternatives)))

    def chances(self, heads: np.ndarray, relation: int, suspected: bool) -> np.ndarray:
        """For one hop, as a link predictor gives them, but the same for `suspected` heads."""
        graph = self._graph
        recorded = np.zeros((len(heads), graph.entity_count), bool)
        recorded[graph.spread(graph.fans(heads, relation))] = True
        could = graph.has_room(relation)[heads, None] & graph.has_room(int(graph.inverse(relation)))
        near = nearness(self._model.weights, Projection(heads, np.full(len(heads), relation)))
        return np.where(recorded, 1, could * self._chances(near, recorded, 1))

    def reasons(self, heads: np.ndarray, relations: np.ndarray, tails: np.ndarray) -> list[list]:
        return [[] for _ in heads]

    def _chances(self, near: np.ndarray, recorded: np.ndarray, hops: int) -> np.ndarray:
        terms = zip(self._model.curve, features(near, recorded, hops), strict=True)
        return MOST_MARKED * expit(sum(weight * feature for weight, feature in terms))
