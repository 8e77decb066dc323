"""Boxes: moving and widening them, intersecting them, and how far a point is from one."""

from __future__ import annotations

import torch
from torch import Tensor

from semdb.graph.boxes.queries import Projection, Query

Weights = dict[str, Tensor]
INSIDE = 0.2
"""What a step within the box costs, beside one outside it."""


def untrained(entities: int, relations: int, width: int) -> Weights:
    random = torch.Generator().manual_seed(0)

    def drawn(rows: int, size: float) -> Tensor:
        return (2 * torch.rand(rows, width, generator=random) - 1) * size

    layers = ("attend", "attention", "gather", "shrink")
    return {
        "entities": drawn(entities, 0.05),
        "moves": drawn(relations, 0.05),
        "widenings": drawn(relations, 0.05).abs(),
        **{name: drawn(width, (3 / width) ** 0.5) for name in layers},
    }


def box_of(w: Weights, query: Query) -> tuple[Tensor, Tensor]:
    """The centre and the half-widths for each query of the batch."""
    if isinstance(query, Projection):
        centre, offset = box_of(w, query.start)
        relations = torch.from_numpy(query.relations).long()
        return centre + w["moves"][relations], offset + w["widenings"][relations].abs()
    if isinstance(query, list):
        centres, offsets = map(torch.stack, zip(*(box_of(w, part) for part in query), strict=True))
        attention = ((centres @ w["attend"]).relu() @ w["attention"]).softmax(0)
        shrinkage = ((offsets @ w["gather"]).relu().mean(0) @ w["shrink"]).sigmoid()
        return (attention * centres).sum(0), offsets.amin(0) * shrinkage
    centre = w["entities"][torch.from_numpy(query).long()]
    return centre, torch.zeros_like(centre)


def distance(centre: Tensor, offset: Tensor, points: Tensor) -> Tensor:
    """Along the last axis, of tensors that broadcast."""
    away = (points - centre).abs()
    return INSIDE * away.sum(-1) + (1 - INSIDE) * (away - offset).relu().sum(-1)


def distances(centres: Tensor, offsets: Tensor, points: Tensor) -> Tensor:
    """Boxes by points. Only outside a box is a point farther from its two sides than it is wide."""
    sides = torch.cdist(centres - offsets, points, 1) + torch.cdist(centres + offsets, points, 1)
    outside = sides / 2 - offsets.sum(1, keepdim=True)
    return INSIDE * torch.cdist(centres, points, 1) + (1 - INSIDE) * outside
