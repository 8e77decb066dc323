"""Weights that were tuned on a database, and that stand in for the pretrained ones."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np


@dataclass
class Tuning:
    weights: dict[str, np.ndarray]
    """By their names in the transformer."""

    @property
    def digest(self) -> str:
        content = b"".join(name.encode() + array.tobytes() for name, array in self.weights.items())
        return blake2b(content, digest_size=16).hexdigest()
