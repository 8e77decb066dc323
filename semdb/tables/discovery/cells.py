"""Cells as 64-bit codes, which NumPy can count and compare far faster than SQL can the values.

A whole number is its own code, whether it is stored as an integer, a float or text. Any other
value is coded by its hash, above all the whole numbers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from semdb.tables.connection import Connection
from semdb.tables.discovery.catalog import Definition
from semdb.tables.quoting import quote
from semdb.tables.types import kind_of

Codes = NDArray[np.int64]

GAP = -(2**63)
HASHED = 2**62
CELLS_AT_ONCE = 8_000_000
FIRST_ROWS = 100_000


class Cells:
    """Reads the codes of one table, a few columns at a time, and keeps those of a small one."""

    def __init__(self, connection: Connection, table: Definition, rows: int, keep: bool) -> None:
        self._connection, self._table, self._rows = connection, table, rows
        self._keep = keep
        self._kept: dict[str, Codes] = {}
        self._combinations: dict[tuple[str, ...], tuple[int, int, Codes]] = {}

    def columns(self, names: Sequence[str]) -> Iterator[Codes]:
        if all(name in self._kept for name in names):
            yield from (self._kept[name] for name in names)
            return
        step = max(1, CELLS_AT_ONCE // max(self._rows, 1))
        for start in range(0, len(names), step):
            batch = names[start : start + step]
            for name, codes in zip(batch, self._read(batch), strict=True):
                if self._keep:
                    self._kept[name] = codes
                yield codes

    def repeats(self, names: Sequence[str]) -> bool:
        """Whether two rows agree in all these columns. The first few rows usually show it."""
        limits = [FIRST_ROWS, self._rows] if self._rows > FIRST_ROWS else [self._rows]
        tries = (self.combined(names, limit) for limit in limits)
        return any(np.any(codes[1:] == codes[:-1]) for codes in tries)

    def combined(self, names: Sequence[str], limit: int | None = None) -> Codes:
        """One sorted code for each row in which all these columns are filled."""
        # Separate queries need not give the rows in the same order, so this takes just one.
        columns = [self._kept[n][:limit] for n in names] if self._keep else self._read(names, limit)
        mixed = np.zeros(len(columns[0]), np.uint64)
        filled = np.ones(len(columns[0]), bool)
        for codes in columns:
            filled &= codes != GAP
            mixed += codes.view(np.uint64)
            for _ in range(2):
                mixed *= np.uint64(0x9E3779B97F4A7C15)
                mixed ^= mixed >> np.uint64(32)
        return np.sort(mixed.view(np.int64)[filled])

    def combinations(self, names: tuple[str, ...]) -> tuple[int, int, Codes]:
        """Of the `combined` codes: how many there are, how many differ, and a sample of those."""
        if names not in self._combinations:
            held = distinct(codes := self.combined(names))
            self._combinations[names] = len(codes), len(held), spread(held)
        return self._combinations[names]

    def _read(self, names: Sequence[str], limit: int | None = None) -> list[Codes]:
        listed = ", ".join(f"{self._code(name)} AS c{at}" for at, name in enumerate(names))
        some = f"LIMIT {limit}" if limit and limit < self._rows else ""
        columns = self._connection.arrays(f"SELECT {listed} FROM {self._table.sql} t {some}")
        return [np.asarray(codes, np.int64) for codes in columns]

    def _code(self, name: str) -> str:
        value, type = quote("t", name), self._table.types[name]
        kind = kind_of(type)
        as_hashed = f"{value}::VARCHAR" if kind == "uuid" or type.startswith("ENUM") else value
        code = f"(hash({as_hashed}) >> 2)::BIGINT | {HASHED}"
        whole = f"TRY_CAST({value} AS BIGINT)"
        if kind == "other":
            code = str(HASHED)
        elif kind == "integer":
            code = f"coalesce({whole}, {code})" if "HUGE" in type or type == "UBIGINT" else whole
        elif kind == "real":
            code = f"coalesce(CASE WHEN {value} = trunc({value}) THEN {whole} END, {code})"
        elif kind == "text":
            # A cast that fails is slow, so most text is ruled out by its first character.
            spelled = f"{value} < ':' AND strlen({value}) < 19 AND {whole}::VARCHAR = {value}"
            code = f"CASE WHEN {spelled} THEN {whole} ELSE {code} END"
        return f"CASE WHEN {value} IS NULL THEN {GAP} ELSE {code} END"


def distinct(ordered: Codes) -> Codes:
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]


def spread(ordered: Codes, size: int = 400) -> Codes:
    """A sample, evenly spaced from the first to the last."""
    if len(ordered) <= size:
        return ordered.copy()
    return ordered[np.arange(size) * (len(ordered) - 1) // (size - 1)]


def among(codes: Codes, ordered: Codes) -> NDArray[np.bool_]:
    return ordered.take(ordered.searchsorted(codes), mode="clip") == codes
