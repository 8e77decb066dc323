"""The examples as neighbours: how much each has to say about a head."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from semdb.relations.taught.texts import Texts, around, overlap

RIDGE = 0.7
MOST_EXAMPLES = 2_000
# Enough to weigh a dozen witnesses; each costs a question to the language model.
MOST_JUDGED = 300
# The cosine between a text and the nearest of some unrelated ones: its mean and its spread.
STRANGE, SPREAD = 0.25, 0.1
STRANGERS = 0.05


@dataclass
class Voices:
    """Heads by examples. An example that is held out has no voice on itself."""

    heard: np.ndarray
    by_meaning: np.ndarray
    """Kernel ridge weights, which sum to 0: they say how a head departs from the mean."""
    by_letters: np.ndarray
    likeness: np.ndarray

    @cached_property
    def count(self) -> int:
        return int(self.heard[0].sum())

    @cached_property
    def even(self) -> np.ndarray:
        return self.heard / max(self.count, 1)

    def by_nearness(self, heads: np.ndarray, examples: np.ndarray) -> np.ndarray:
        """From points on the globe: weights that favour the nearest, and also sum to 0."""
        heard = self.heard * np.outer(heads.any(axis=1), examples.any(axis=1))
        weights = heard / (2 - 2 * heads @ examples.T + 1e-5) ** 1.5
        near, even = (w / w.sum(axis=1, keepdims=True).clip(min=1e-9) for w in (weights, heard))
        return near - even


@dataclass
class Neighbours:
    heads: Texts

    @cached_property
    def centre(self) -> np.ndarray:
        # Drawn in, or each of two examples would be the very opposite of the other.
        return self.heads.vectors.sum(axis=0) / (len(self.heads) + 2)

    def on(self, heads: Texts) -> Voices:
        kernels = self._kernels(heads)
        ridges = [kernel @ inverse for kernel, inverse in zip(kernels, self._inverses, strict=True)]
        return _voices(np.ones_like(kernels[0]), ridges, kernels[0])

    def held_out(self, count: int) -> Voices:
        """On the first examples themselves, each left out in turn, in closed form."""
        ridges = [-inverse[:count] / inverse.diagonal()[:count, None] for inverse in self._inverses]
        heard = 1 - np.eye(count, len(self.heads))
        return _voices(heard, ridges, self._kernels(self.heads.first(count))[0])

    def belonging(self, heads: Texts, labels: Texts | None = None) -> np.ndarray:
        """The chance that each head is of the examples' kind, by how near it comes to any."""
        if len(self.heads) < 2:
            return np.ones(len(heads))
        known = (self.heads + labels if labels else self.heads).vectors
        usual, spread = self._closeness
        nearest = (heads.vectors @ known.T).max(axis=1)
        as_stranger = ((nearest - STRANGE).clip(min=0) / SPREAD) ** 2 / 2 + np.log(SPREAD)
        as_fellow = ((nearest - usual) / spread) ** 2 / 2 + np.log(spread)
        odds = STRANGERS * np.expm1((as_fellow - as_stranger).clip(0, 20))
        return np.where((nearest < usual) & heads.vectors.any(axis=1), 1 / (1 + odds), 1)

    @cached_property
    def _closeness(self) -> tuple[float, float]:
        """How near an example comes to another: the mean and the spread."""
        count, vectors = len(self.heads), self.heads.vectors
        nearest = (vectors @ vectors.T - 2 * np.eye(count)).max(axis=1)
        return nearest.mean(), np.sqrt((count * nearest.var() + 3 * SPREAD**2) / (count + 3))

    def _kernels(self, heads: Texts) -> list[np.ndarray]:
        meaning = around(heads.vectors, self.centre) @ around(self.heads.vectors, self.centre).T
        return [meaning, overlap(heads.letters, self.heads.letters)]

    @cached_property
    def _inverses(self) -> list[np.ndarray]:
        damping = RIDGE * np.eye(len(self.heads))
        return [np.linalg.inv(kernel + damping) for kernel in self._kernels(self.heads)]


def _voices(heard: np.ndarray, ridges: list[np.ndarray], likeness: np.ndarray) -> Voices:
    even = heard / heard.sum(axis=1, keepdims=True).clip(min=1)
    meaning, letters = (r * heard - (r * heard).sum(axis=1, keepdims=True) * even for r in ridges)
    return Voices(heard, meaning, letters, np.where(heard, likeness, -1))
