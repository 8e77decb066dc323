"""The words of a table's or column's name, however they were shortened or run together."""

from __future__ import annotations

import re
from functools import cache

from semdb.english.words import base, data, fold, is_word, word_set
from semdb.tables.schema import Schema

_PIECE = re.compile(r"[A-Z]+s?(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_SHORT_WORDS = frozenset(("id", "age", "sex", "day", "fee", "tax", "job", "pay", "end", "zip"))
LONGEST_RUN = 30


class Speller:
    def __init__(self, schema: Schema) -> None:
        tables = [table.parts[-1] for table in schema.tables]
        self._table_words = [word for name in tables for word in pieces(name)]
        self.words = cache(self._words)

    def _words(self, name: str) -> tuple[str, ...]:
        """As bases, with abbreviations spelt out."""
        runs = pieces(name)
        # `Fname` and `FName` are one abbreviation.
        if "".join(runs) in _abbreviations():
            runs = ["".join(runs)]
        parts = [part for piece in runs for part in self._split(piece)]
        words = [base(word) for part in parts for word in self._spelt_out(part).split()]
        return tuple(w for w in words if w not in word_set("thesaurus", "idle")) or tuple(words)

    def _spelt_out(self, part: str) -> str:
        if part in _abbreviations() or is_whole(part):
            return _abbreviations().get(part, part)
        meant = {base(word): word for word in self._table_words if word.startswith(part)}
        return next(iter(meant.values())) if len(meant) == 1 and len(part) > 2 else part

    def _split(self, run: str) -> list[str]:
        """Into the fewest known parts. The first may be the start of a table's name."""
        if is_whole(run) or len(run) > LONGEST_RUN:
            return [run]
        best: dict[int, list[str]] = {0: []}
        for end in range(1, len(run) + 1):
            ways = [
                [*parts, run[start:end]]
                for start, parts in best.items()
                if is_whole(run[start:end])
                or (not start and any(word.startswith(run[:end]) for word in self._table_words))
            ]
            if ways:
                best[end] = min(ways, key=len)
        return best.get(len(run), [run])


def pieces(name: str) -> list[str]:
    return [fold(piece) for piece in _PIECE.findall(name) if fold(piece)]


def is_whole(part: str) -> bool:
    return part in _abbreviations() or part in _SHORT_WORDS or is_word(part)


def _abbreviations() -> dict[str, str]:
    return data("thesaurus")["abbreviations"]
