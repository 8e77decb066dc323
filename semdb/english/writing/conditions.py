"""Conditions as SQL."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from semdb.english.meaning import (
    SEPARATOR,
    Aggregate,
    Among,
    Compare,
    Condition,
    Field,
    Junction,
    Not,
    Query,
    Rows,
    Some,
    homes,
)
from semdb.english.writing.cells import Cells
from semdb.english.writing.frames import Frame
from semdb.english.writing.text import Select, pattern, value
from semdb.tables.schema import Link

SIMILAR = 0.35
"""The cosine from which a text counts as being about a topic."""


@dataclass(frozen=True)
class Conditions:
    cells: Cells
    links: tuple[Link, ...]
    subquery: Callable[[Query], Select]
    figure: Callable[[Aggregate], str]

    def sql(self, condition: Condition) -> str:
        match condition:
            case Junction(word, parts):
                return "(" + f" {word} ".join(map(self.sql, parts)) + ")"
            case Not(Compare(_, "null") as test):
                return self.sql(test).removesuffix("NULL") + "NOT NULL"
            case Not(Among() as among):
                return f"({self.sql(among)}) IS NOT TRUE"
            case Not(part):
                return f"NOT {self.sql(part)}"
            case Some():
                return f"EXISTS ({self.linked(condition)[0]})"
            case Among(term, query):
                cells = self.cells.recorded
                own = cells.identity(term) if isinstance(term, Rows) else cells.tidy(term)
                return f"{own} IN ({replace(self.subquery(query), columns=[own], order=[])})"
            case Compare(Field() as field, op, operand):
                return self._compare(field, op, operand)
        assert isinstance(condition.term, Aggregate)
        return f"{self.figure(condition.term)} {condition.op} {self._operand(condition.operand)}"

    def linked(self, some: Some) -> tuple[Select, list[Condition]]:
        """The linked rows, and the conditions that they meet."""
        tables = [*some.tables, *(table for test in some.where for table in homes(test))]
        frame = Frame.of(self.cells.catalog.joins, self.links, some.home, tables, some.where)
        first, *others = frame.hops
        source = replace(frame, root=first.target, hops=others).source(self.cells)
        tests = [self.cells.join(first.link), *map(self.sql, frame.where)]
        return Select(["1"], source, tests), frame.where

    def _compare(self, field: Field, op: str, operand: Any) -> str:
        cells = self.cells
        match op:
            case "null":
                return f"{cells.stored(field) if field.step else cells.path(field)} IS NULL"
            case "spread":
                own, each = replace(cells, spread=None).tidy(field), cells.tidy(field)
                return (
                    f"{own} = lower(trim({each}))" if cells.is_messy(field) else f"{own} = {each}"
                )
            case "true":
                return cells.truth(field)
            case "in":
                listed = ", ".join(map(value, operand))
                return f"{cells.text(field)} " + (
                    f"IN ({listed})" if operand[1:] else f"= {listed}"
                )
            case "lists":
                tags = f"regexp_split_to_array(lower(trim({cells.text(field)})), '{SEPARATOR}')"
                return f"list_contains({tags}, {value(operand.strip().lower())})"
            case _ if not isinstance(operand, str):
                return f"{cells.measure(field, op)} {op} {self._operand(operand)}"
        holds = f"{cells.text(field)} ILIKE {pattern(op, operand)}"
        if op == "about":
            return f"({holds} OR {cells.similarity(field, operand)} >= {SIMILAR})"
        return holds

    def _operand(self, operand: Any) -> str:
        if isinstance(operand, Query):
            return f"({self.subquery(operand)})"
        return self.cells.measure(operand, "=") if isinstance(operand, Field) else value(operand)
