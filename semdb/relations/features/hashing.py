"""Stable 64-bit hashes of values and of any stretch of text, without a Python loop."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_SPACE = ord(" ")
MISSING = np.uint64(0)
SHORT_WORDS = ("no", "ok")


def mix(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    """One hash for each pair."""
    mixed = first.astype(np.uint64) * np.uint64(_BASE)
    mixed = (mixed ^ (mixed >> np.uint64(29))) + np.asarray(second).astype(np.uint64)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(32))


def ranges(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of the given lengths laid end to end: each item's run, and its place in it."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]


class Letters:
    """Strings laid end to end as bytes. A rolling hash gives any stretch in constant time."""

    def __init__(self, strings: pa.Array) -> None:
        strings = pc.fill_null(strings.cast(pa.large_string()), "")
        _, offsets, data = strings.buffers()
        bounds = np.frombuffer(offsets, np.int64)[strings.offset :][: len(strings) + 1]
        self.bytes = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
        self.bounds = bounds - bounds[0]
        size = len(self.bytes) + 1
        self._undo = np.cumprod(np.full(size, _INVERSE, np.uint64))
        self._sums = np.zeros(size, np.uint64)
        np.cumsum(np.cumprod(np.full(size - 1, _BASE, np.uint64)) * self.bytes, out=self._sums[1:])

    def hash(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return (self._sums[ends] - self._sums[starts]) * self._undo[starts]

    def whole(self) -> np.ndarray:
        return self.hash(self.bounds[:-1], self.bounds[1:])

    def words(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The string, start and end of each word, where every string has a space at both ends."""
        edges = np.diff((self.bytes != _SPACE).view(np.int8))
        starts, ends = np.flatnonzero(edges == 1) + 1, np.flatnonzero(edges == -1) + 1
        return np.searchsorted(self.bounds, starts, side="right") - 1, starts, ends


def distinct(strings: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct strings, with "" for a gap, and which of them each row has."""
    encoded = pc.fill_null(strings, "").dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def canonical(strings: pa.Array) -> pa.Array:
    """One spelling for `Poor`, `poor ` and `POOR`. In codes of a letter or two, case counts."""
    trimmed = pc.utf8_trim_whitespace(strings)
    lower = pc.utf8_lower(trimmed)
    is_word = pc.or_(pc.greater(pc.utf8_length(trimmed), 2), pc.is_in(lower, pa.array(SHORT_WORDS)))
    return pc.if_else(is_word, lower, trimmed)


def keys_of(values: pa.Array) -> np.ndarray:
    """A hash of each number or string, and `MISSING` for a gap. Hashes stay as they are."""
    if pa.types.is_uint64(values.type):
        return values.to_numpy()
    if pa.types.is_floating(values.type):
        numbers = values.to_numpy(zero_copy_only=False) + 0.0
        return np.where(np.isnan(numbers), MISSING, mix(numbers.view(np.uint64), 1))
    strings, which = distinct(values)
    return Letters(canonical(strings)).whole()[which]


def positions(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each key stands in the sorted array `known`, or -1."""
    if not len(known):
        return np.full(keys.shape, -1)
    at = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[at] == keys, at, -1)
