"""Vectors already encoded, found by a 64-bit hash of their text. The text itself is not kept."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np


def keys_of(texts: list[str]) -> np.ndarray:
    digests = b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts])
    return np.frombuffer(digests, "<u8")


@dataclass(frozen=True)
class Run:
    keys: np.ndarray
    """In ascending order."""
    vectors: np.ndarray


@dataclass(frozen=True)
class VectorCache:
    """Runs, each under half the size of the one before, so an addition copies only small ones."""

    width: int
    runs: tuple[Run, ...] = ()

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vector of each key, zeros where there is none, and which were found."""
        vectors = np.zeros((len(keys), self.width), np.float16)
        found = np.zeros(len(keys), bool)
        for run in self.runs:
            rows = np.searchsorted(run.keys, keys).clip(max=len(run.keys) - 1)
            here = run.keys[rows] == keys
            vectors[here] = run.vectors[rows[here]]
            found |= here
        return vectors, found

    def plus(self, keys: np.ndarray, vectors: np.ndarray) -> VectorCache:
        runs = list(self.runs)
        while runs and len(runs[-1].keys) <= 2 * len(keys):
            last = runs.pop()
            keys = np.concatenate([last.keys, keys])
            vectors = np.concatenate([last.vectors, vectors])
        order = np.argsort(keys)
        return VectorCache(self.width, (*runs, Run(keys[order], vectors[order])))
