"""Weights that were tuned on a database, and that stand in for the pretrained ones."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

WARM_UP = 0.1


@dataclass
class Tuning:
    weights: dict[str, np.ndarray]
    """By their names in the transformer."""

    @property
    def digest(self) -> str:
        content = b"".join(name.encode() + array.tobytes() for name, array in self.weights.items())
        return blake2b(content, digest_size=16).hexdigest()

    def tensors(self) -> dict[str, Tensor]:
        import torch

        return {name: torch.tensor(array) for name, array in self.weights.items()}


def pace(step: int, steps: int) -> float:
    """The share of the learning rate to use: it rises briefly, then falls to nothing."""
    return min((step + 1) / (WARM_UP * steps), 1 - step / steps)
