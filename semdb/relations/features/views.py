"""Views of a clue: each turns its cells into vectors that can be compared."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from semdb.relations.context.clues import Clue
from semdb.relations.features import tokens
from semdb.relations.features.hashing import (
    MISSING,
    Letters,
    distinct,
    positions,
    ranges,
)

Encode = Callable[[pa.Array], np.ndarray]
Vectors: TypeAlias = np.ndarray | sparse.csr_array
Part = Literal["value", "month", "weekday", "hour", "order"]
Split = Literal["value", "letters", "words", "phrases", "bag"]

KNOTS = 1024
FEW_VALUES = 12

# Digits, then letters: 39 symbols, so that ten of them fit into a double.
_SYMBOLS = np.where(np.arange(256) < 128, 1, 38)
_SYMBOLS[list(b"0123456789abcdefghijklmnopqrstuvwxyz")] = np.arange(2, 38)
_PLACE_VALUES = 39 ** np.arange(9, -1, -1)


@dataclass
class Rows:
    """A batch of clues, and the views of it that have been computed."""

    values: pa.Table
    encode: Encode
    seen: dict[tuple[str, str], Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    def column(self, clue: str) -> pa.Array:
        return self.values[clue].combine_chunks()

    def vectors(self, view: View) -> Vectors:
        if (view.clue, view.way) not in self.seen:
            self.seen[view.clue, view.way] = view.vectors(self)
        return self.seen[view.clue, view.way]

    def take(self, rows: np.ndarray, views: Sequence[View] = ()) -> Rows:
        """Some rows, keeping what is known of them in the given views."""
        wanted = self.seen.keys() & {(view.clue, view.way) for view in views}
        is_run = len(rows) and np.all(np.diff(rows) == 1)  # and so needs no copy
        values = self.values.slice(rows[0], len(rows)) if is_run else self.values.take(rows)
        return Rows(values, self.encode, {n: self.seen[n][rows] for n in wanted})


@dataclass
class Rank:
    """A number's place among the known ones, so that outliers and units do not matter."""

    clue: str
    way: Part
    knots: np.ndarray
    ranks: np.ndarray

    @classmethod
    def learn(cls, clue: str, way: Part, rows: Rows) -> Rank | None:
        numbers = _part(rows.column(clue), way)
        known = np.sort(numbers[~np.isnan(numbers)])
        knots = np.unique(known[np.linspace(0, len(known) - 1, min(KNOTS, len(known)), dtype=int)])
        # That a date is missing is said once, by its value.
        if len(knots) + (len(known) < len(numbers) and way in ("value", "order")) < 2:
            return None
        places = np.searchsorted(known, knots) + np.searchsorted(known, knots, side="right")
        return cls(clue, way, knots, places / (2 * len(known)))

    def vectors(self, rows: Rows) -> np.ndarray:
        """The rank, and whether it is missing."""
        numbers = _part(rows.column(self.clue), self.way)
        missing = np.isnan(numbers)
        ranks = np.interp(numbers, self.knots, self.ranks)
        if self.way == "value":
            # Ranks alone would close the wide gaps between clusters, and stretch the clusters.
            low, high = np.interp([0.01, 0.99], self.ranks, self.knots)
            ranks = (ranks + ((numbers - low) / (high - low or 1)).clip(-0.1, 1.1)) / 2
        ranks = np.where(missing, 0.5, ranks)
        return np.column_stack([ranks - 0.5, missing * 0.5]).astype(np.float32)

    def is_far_beyond(self, values: pa.Array) -> np.ndarray:
        """Such a number has the rank of the last known one, without being like it."""
        low, high = self.knots[[0, -1]]
        return np.abs(_part(values, self.way) - (low + high) / 2) > high - low


def _part(values: pa.Array, part: Part) -> np.ndarray:
    if part == "order":
        return _alphabetical(values)
    days = values.to_numpy(zero_copy_only=False)
    if part == "month":
        return days % 365.2425
    if part == "weekday":
        return (np.floor(days) + 3) % 7
    return days % 1 if part == "hour" else days


def _alphabetical(strings: pa.Array) -> np.ndarray:
    """A number that sorts as the strings do, as far as a double can tell them apart."""
    values, which = distinct(strings)
    text = Letters(pc.utf8_lower(pc.utf8_trim_whitespace(values)))
    at = text.bounds[:-1, None] + np.arange(len(_PLACE_VALUES))
    symbols = np.append(_SYMBOLS[text.bytes], 0)[np.where(at < text.bounds[1:, None], at, -1)]
    order = symbols @ _PLACE_VALUES
    return np.where(order > 0, order, np.nan)[which]


@dataclass
class Tokens:
    """Tokens weighted by their rarity. Unknown ones count only towards a vector's length."""

    clue: str
    way: Split
    vocabulary: np.ndarray
    weights: np.ndarray

    @classmethod
    def learn(cls, clue: str, way: Split, rows: Rows) -> Tokens | None:
        hashes, counts, which = count_tokens(rows.column(clue), way)
        if len(hashes) < 2:
            return None
        holders = np.bincount(counts.indices, minlength=len(hashes))
        weights = 1 + np.log((1 + counts.shape[0]) / (1 + holders))
        view = cls(clue, way, hashes, weights.astype(np.float32))
        rows.seen[clue, way] = view._weigh(counts, np.arange(len(hashes)))[which]
        return view

    def vectors(self, rows: Rows) -> sparse.csr_array:
        hashes, counts, which = count_tokens(rows.column(self.clue), self.way)
        return self._weigh(counts, positions(self.vocabulary, hashes))[which]

    def _weigh(self, counts: sparse.csr_array, places: np.ndarray) -> sparse.csr_array:
        place, owner = places[counts.indices], ranges(np.diff(counts.indptr))[0]
        weight = np.where(place < 0, self._greatest, self.weights[place]) * np.sqrt(counts.data)
        weight /= np.sqrt(np.bincount(owner, weight**2))[owner]
        known = place >= 0
        bounds = np.append(0, np.cumsum(known))[counts.indptr]
        shape = counts.shape[0], len(self.vocabulary)
        return sparse.csr_array((weight[known], place[known], bounds), shape, np.float32)

    @cached_property
    def _greatest(self) -> float:
        return self.weights.max()


def count_tokens(cells: pa.Array, way: Split) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
    """The sorted hashes, their counts in each distinct cell, and which cell each row has."""
    cells, which = (cells, np.arange(len(cells))) if way == "bag" else distinct(cells)
    owners, hashes, counts = getattr(tokens, way)(cells)
    empty = np.flatnonzero(np.bincount(owners, minlength=len(cells)) == 0)
    owners, counts = np.append(owners, empty), np.append(counts, np.ones(len(empty), np.float32))
    coded = pa.array(np.append(hashes, np.full(len(empty), MISSING))).dictionary_encode()
    known, places = np.unique(coded.dictionary.to_numpy(), return_inverse=True)
    cell_tokens = (owners, places[coded.indices.to_numpy()])
    return known, sparse.csr_array((counts, cell_tokens), (len(cells), len(known))), which


@dataclass
class Meaning:
    """The text's vector in the pretrained space."""

    clue: str
    way: Literal["meaning"] = "meaning"

    def vectors(self, rows: Rows) -> np.ndarray:
        return rows.encode(rows.column(self.clue))


View = Rank | Tokens | Meaning


def cheap_views(clue: Clue, rows: Rows, first_rows: Rows, is_unfamiliar: bool) -> list[View]:
    """Every view that suits the clue and needs no encoder."""
    parts: list[Part] = []
    splits: list[Split] = []
    if clue.is_numeric:
        parts = ["value", "month", "weekday", "hour"] if clue.kind == "date" else ["value"]
    elif clue.kind == "bag":
        splits = ["bag"]
    elif clue.is_string:
        values, _ = distinct(rows.column(clue.name))
        parts = ["order"]
        splits = ["value"] if len(values) < 0.9 * len(rows) else []
        if len(values) > FEW_VALUES or clue.kind != "category":
            spaced = pc.mean(pc.match_substring_regex(values, r"\pL[^\pL\pN]+\pL|\pN \pL"))
            worded = spaced.as_py() > 0.1
            # Letters are for spellings never seen, so familiar phrases can do without.
            splits += ["letters"] if is_unfamiliar or not worded else []
            splits += ["phrases"] if worded else []
    views: list[View | None] = [Rank.learn(clue.name, part, rows) for part in parts]
    views += [Tokens.learn(clue.name, split, first_rows) for split in splits]
    return [view for view in views if view]
