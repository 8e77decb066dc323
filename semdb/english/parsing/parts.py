"""What a rule of the grammar is given, and what it gives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from semdb.english.catalog import Catalog

Made: TypeAlias = Iterator[tuple[Any, ...]]
"""Each meaning that the phrase may have, followed by its features."""


@dataclass(slots=True)
class Parts:
    catalog: Catalog
    symbols: tuple[str, ...]
    meanings: list[Any]
    is_sure: bool
    """Whether none of its parts is a loose match."""
    is_compound: bool
    """Whether its last part follows as in "tower height" or "tower's height", and is no verb."""

    def get(self, *symbols: str) -> Any:
        """The meaning of the first part that has one of these symbols, if any does."""
        found = self.all(*symbols)
        return found[0] if found else None

    def all(self, *symbols: str) -> list[Any]:
        return [m for s, m in zip(self.symbols, self.meanings, strict=True) if s in symbols]

    @property
    def negated(self) -> bool:
        return "not" in self.symbols
