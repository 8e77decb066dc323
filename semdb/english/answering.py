"""Runs a reading, and says how the question was read."""

from __future__ import annotations

from dataclasses import fields, is_dataclass, replace
from typing import Any

from semdb import sql
from semdb.english.linking.linker import Linker
from semdb.english.meaning import Compare, Field, Quartile, Query, compares, field_of
from semdb.english.writing.cells import Cells
from semdb.english.writing.paraphrase import paraphrase
from semdb.english.writing.predicting import guessable, statement
from semdb.errors import Error
from semdb.result import Result
from semdb.tables.schema import Link


def answer(linker: Linker, query: Query, predict: bool, notes: list[str]) -> Result:
    from semdb.relations.lesson import TooLittle

    cells = cells_for(linker, query)
    query = with_bars(cells, query, notes)
    guessed = guessable(cells, query) if predict else frozenset()
    try:
        result = sql.run(
            linker.catalog.library, str(statement(replace(cells, guessed=guessed), query))
        )
    except TooLittle:
        result, guessed = sql.run(linker.catalog.library, str(statement(cells, query))), frozenset()
    tested = (test.term for part in query.where + query.share for test in compares(part))
    used = dict.fromkeys(filter(None, map(field_of, (*tested, *query.terms()))))
    if hops := [f"{field.column}.{field.step}" for field in used if field.step]:
        notes.append(f"{', '.join(hops)} predicted")
    if guessed:
        notes.append(f"gaps in {', '.join(sorted(field.column for field in guessed))} predicted")
    result.reading = "; ".join([paraphrase(query), *notes])
    return result


def cells_for(linker: Linker, query: Query) -> Cells:
    tests = [test for part in query.where + query.share for test in compares(part)]
    sides = [*query.terms(), *(side for test in tests for side in (test.term, test.operand))]
    has_via = any(field and field.vias for field in map(field_of, sides))
    return Cells(linker.catalog, linker.index.is_messy, qualified=bool(query.links or has_via))


def with_bars(cells: Cells, part: Any, notes: list[str]) -> Any:
    """With the value of each quartile in its place."""
    match part:
        case Compare(Field() as field, op, Quartile(level)):
            own = replace(field, via=None)
            query = (
                f"SELECT quantile_disc({cells.measure(own)}, {level}) FROM {cells.table(own.table)}"
            )
            [(bar,)] = sql.run(cells.catalog.library, query).fetchall()
            if bar is None:
                raise Error(
                    f"{field.name} has no values, so there is no telling what is high or low."
                )
            notes.append(
                f"that bar is the {'upper' if level > 0.5 else 'lower'} quartile of {field.name}"
            )
            return Compare(field, op, bar)
        case tuple():
            return tuple(with_bars(cells, each, notes) for each in part)
        case _ if is_dataclass(part) and not isinstance(part, type | Field | Link):
            inner = {f.name: with_bars(cells, getattr(part, f.name), notes) for f in fields(part)}
            return replace(part, **inner)
    return part
