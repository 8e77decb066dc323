"""Heads and answers in the forms that witnesses compare."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.features import tokens
from semdb.space import Space
from semdb.space.model import unit

BUCKETS = 2**20


@dataclass
class Texts:
    texts: list[str]
    vectors: np.ndarray

    @classmethod
    def of(cls, texts: list[str], space: Space) -> Texts:
        if not space.available():
            return cls(texts, np.zeros((len(texts), 1)))
        return cls(texts, space.encode(pa.array(texts, pa.string())).astype(float))

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Texts) -> Texts:
        return Texts(self.texts + other.texts, np.vstack([self.vectors, other.vectors]))

    def first(self, count: int) -> Texts:
        return Texts(self.texts[:count], self.vectors[:count])

    @cached_property
    def letters(self) -> sparse.csr_array:
        return self._bags(tokens.letters)

    @cached_property
    def words(self) -> sparse.csr_array:
        return self._bags(tokens.words)

    def _bags(self, split: Callable[[pa.Array], tokens.Found]) -> sparse.csr_array:
        """A row of length 1 for each text, with equal parts for its distinct tokens."""
        owners, hashes, counts = split(pa.array(self.texts, pa.string()))
        buckets = (hashes >> np.uint64(44)).astype(int)
        bags = sparse.csr_array((counts, (owners, buckets)), (len(self), BUCKETS), dtype=float)
        sizes = np.diff(bags.indptr)
        bags.data = np.repeat(sizes, sizes) ** -0.5
        return bags


def overlap(first: sparse.csr_array, second: sparse.csr_array) -> np.ndarray:
    return (first @ second.T).toarray()


def around(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Directions from a centre, which leaves out what all have in common. Zeros stay zeros."""
    return unit(vectors - centre) * vectors.any(axis=-1, keepdims=True)
