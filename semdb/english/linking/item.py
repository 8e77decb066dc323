"""One possible meaning of a run of tokens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

from semdb.english.weights import Features, score

LINKED = ("table", "column", "value")
_EXACT = frozenset(("whole column", "whole table", "value, exact", "period word"))


@dataclass(slots=True, eq=False)
class Item:
    start: int
    end: int
    symbol: str
    meaning: Any
    features: Features
    score: float
    skipped: tuple[int, ...] = ()
    """The tokens within it that were passed over, and are no mere joining words."""
    cue: str = ""
    """The operator that it is, or is built on."""
    doubt: str = ""
    """Why it is a loose match, if it is one or is built on one."""
    is_verbal: bool = False
    """It names a column by a verb, as "hired" does."""

    @classmethod
    def of(cls, start: int, end: int, symbol: str, meaning: Any, *features: str) -> Item:
        return cls(start, end, symbol, meaning, features, score(features))

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def is_exact(self) -> bool:
        """Whether it is a name or value just as the database has it, or a date."""
        return not self.doubt and not _EXACT.isdisjoint(self.features)

    def add(self, *features: str) -> None:
        self.features += features
        self.score += score(features)


def best_of_each_span(
    items: Iterable[Item], most: int, margin: float, favoured: Container[str] = ()
) -> list[Item]:
    """Within the margin of the best, the items of favoured tables are kept first."""
    spans: dict[tuple[int, int, str], list[Item]] = defaultdict(list)
    for item in items:
        spans[item.start, item.end, item.symbol].append(item)
    kept: list[Item] = []
    for rivals in spans.values():
        rivals.sort(key=lambda item: -item.score)
        near = [item for item in rivals if item.score >= rivals[0].score - margin]
        if favoured and near[most:]:
            near.sort(key=lambda item: getattr(item.meaning, "home", "") not in favoured)
        best: dict[Any, Item] = {}
        for item in near:
            if len(best) == most:
                break
            # What passes a word over may yet be ruled out, so its twin that does not is kept.
            best.setdefault((item.meaning, bool(item.skipped)), item)
        kept += best.values()
    return kept
