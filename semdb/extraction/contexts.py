"""The contexts of facts: from their rows, by rule, or as examples that tell theirs teach."""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from semdb.extraction.context_judge import Told, context_chances
from semdb.extraction.given import OTHER, Example
from semdb.extraction.pairs import Pair
from semdb.extraction.setting import Document, Setting
from semdb.extraction.sources import Cell, Sought, Source

Held = dict[str, float | None]
"""Contexts with their confidence, which is 1 for a recorded one."""


class Contexts:
    def __init__(self, source: Source, sought: Sought, cells: list[Cell]) -> None:
        self._space, self._cells = source.library.space, cells
        self._columns = [source.row_values(*column) for column in sought.columns]
        self._values = [set(column.values()) for column in self._columns]
        texts: dict[str, list[str]] = defaultdict(list)
        self._places = []
        for cell in cells:
            self._places.append(len(texts[cell.document]))
            texts[cell.document].append(cell.text)
        find = cache(sought.find)
        self._document = cache(lambda name: Document(texts[name], find))

    def told(self, examples: list[Example], pairs: dict[str, list[Pair]]) -> Told:
        """The examples that tell their contexts and stand in the table, each in its document."""
        if not any(example.contexts for example in examples):
            return []
        homes = {
            pair.sentence: (at, pair.offset)
            for at, cell in enumerate(self._cells)
            for pair in pairs[cell.text]
        }
        return [
            (self._setting(home[0], e.pair._replace(offset=home[1])), e.contexts)
            for e in examples
            if e.label != OTHER and (home := homes.get(e.pair.sentence))
        ]

    def of(self, facts: list[tuple[int, Pair]], told: Told, bar: float) -> list[Held]:
        """For each pair, which comes with the number of its cell."""
        settings = [self._setting(*fact) for fact in facts]
        chances = context_chances(told, settings, self._space)
        found = []
        for number, ((at, _), setting) in enumerate(zip(facts, settings, strict=True)):
            named: Held = dict.fromkeys(setting.by_rule)
            if chances:
                judged = zip(setting.candidates, chances[number].tolist(), strict=True)
                named = {name: chance for name, chance in judged if chance >= bar}
            found.append(self._with_row(named, self._cells[at].row, setting.in_sentence))
        return found

    def _with_row(self, named: Held, row: int, in_sentence: list[str]) -> Held:
        """A row's own value holds, unless the very sentence names only others of its column."""
        for column, values in zip(self._columns, self._values, strict=True):
            own = column.get(row)
            if own and (own in in_sentence or values.isdisjoint(in_sentence)):
                named = {n: named[n] for n in named if n in in_sentence or n not in values}
                named[own] = 1.0
        return named

    def _setting(self, at: int, pair: Pair) -> Setting:
        return Setting(self._document(self._cells[at].document), self._places[at], pair)
