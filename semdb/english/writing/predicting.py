"""The statement for a query: with what is recorded first, and predictions after or beside it."""

from __future__ import annotations

from dataclasses import replace

from semdb.backfill.inapplicable import inapplicable
from semdb.english.catalog import Catalog
from semdb.english.meaning import (
    Aggregate,
    Compare,
    Condition,
    Field,
    Junction,
    Not,
    Query,
    Rows,
    Some,
    compares,
    field_of,
)
from semdb.english.writing.cells import SPREAD, Cells, headings
from semdb.english.writing.sql import Writer
from semdb.english.writing.text import Select, name, value
from semdb.tables.values import is_measured

MOST_SPREAD = 30
"""A grouping by a column with more values than this uses recorded values only."""


def guessable(cells: Cells, query: Query) -> frozenset[Field]:
    """The columns of a query whose gaps, if predicted, may change its answer."""
    tests = [test for part in query.where + query.share for test in compares(part)]
    tested = [
        test.term for test in tests if test.op != "null" and not isinstance(test.operand, str)
    ]
    shown = [*query.outputs]
    if query.aggregates:
        figures = (term for term in query.terms() if isinstance(term, Aggregate))
        shown = [figure for figure in figures if figure.function != "count"]
        shown += [group for group in query.groups if _can_spread(cells.catalog, group, query)][:1]
    elif query.top:
        shown, tested = [term for term in shown if term != query.top.order.term], []
    elif query.distinct:
        shown = []
    fields = filter(None, map(field_of, (*tested, *shown)))
    columns = {cells.column_of(field) for field in fields if not field.step}
    return frozenset(column for column in columns if _is_guessable(cells, column))


def statement(cells: Cells, query: Query) -> Select:
    return _estimating(cells, query) if query.aggregates else _listing(cells, query)


def _is_guessable(cells: Cells, field: Field) -> bool:
    table, connection = cells.catalog.tables[field.table], cells.catalog.library.connection
    column = table.column(field.column)
    if cells.is_backfilled(field):
        return True
    if column.role not in ("category", "number", "date") or not 0 < column.filled < table.rows:
        return False
    key = ("may not apply", field)
    return not connection.remember(key, lambda: inapplicable(connection, table, column))


def _can_spread(catalog: Catalog, group: Field | Rows, query: Query) -> bool:
    if not isinstance(group, Field) or group.step or group.via or isinstance(query.groups[0], Rows):
        return False
    column = catalog.profile(group).column
    return column.role == "category" and 0 < column.distinct <= MOST_SPREAD


def _listing(cells: Cells, query: Query) -> Select:
    doubtful = [part for part in query.where if _guesses(cells, part)]
    tested = [field for part in doubtful for field in _guesses(cells, part)]
    if tested and not query.distinct:
        catalog, home = cells.catalog, query.outputs[0].home
        near = [field for field in tested if catalog.joins.is_to_one(query.links, home, field.home)]
        columns = (catalog.fields(t.home) if isinstance(t, Rows) else [t] for t in query.outputs)
        outputs = [term for terms in columns for term in terms]
        query = replace(query, outputs=tuple(dict.fromkeys(outputs + near)))
    writer = Writer(cells, query)
    select, shown = writer.select(), len(query.outputs)
    for term, heading in zip(query.outputs, headings(query), strict=True):
        if isinstance(term, Field) and cells.is_guessed(term) and term not in tested:
            column = f"CONFIDENCE({cells.path(term)}) AS {name(f'{heading}_confidence')}"
            select.columns += [column] * (not query.distinct)
    if tested:
        chance = _chance(writer, Junction("AND", tuple(writer.frame().where)))
        if query.distinct:
            select.groups = [str(place + 1) for place in range(shown)]
            select.distinct, chance = False, f"max({chance})"
        select.columns.append(f"{chance} AS confidence")
        place = len(select.columns)
        first = [f"coalesce({chance} < 1, true)"] if select.order else []
        select.order = [*first, *select.order, f"{place} DESC"]
    for test in (test for part in query.where for test in compares(part)):
        is_near = cells.catalog.joins.is_to_one(query.links, query.outputs[0].home, test.term.home)
        if test.op == "about" and isinstance(test.term, Field) and is_near and not query.distinct:
            select.order.append(f"{cells.similarity(test.term, test.operand)} DESC")
    return select


def _estimating(cells: Cells, query: Query) -> Select:
    """Counting likeliest values would undercount rare ones, so a row counts by its chance."""
    spread = next((g for g in query.groups if g in cells.guessed and isinstance(g, Field)), None)
    if spread:
        cells = replace(cells, spread=spread, qualified=True)
        query = replace(query, where=(Compare(spread, "spread"), *query.where))

    def is_doubtful(condition: Condition) -> bool:
        return any(not field.step for field in _guesses(cells, condition))

    ranked = [query.top.order.term] if query.top and cells.guessed else []
    query = replace(query, outputs=tuple(dict.fromkeys((*query.outputs, *ranked))))
    guessing = Writer(cells, query)
    select, frame = Writer(cells.recorded, query).select(is_doubtful), guessing.frame()
    _, apart = guessing.split(frame, is_doubtful)
    tested = (field for part in query.where for field in _guesses(cells, part))
    hops = any(field and field.step for field in (*map(field_of, query.terms()), *tested))
    for place, (term, heading) in enumerate(zip(query.outputs, headings(query), strict=True)):
        if not isinstance(term, Aggregate):
            continue
        estimate, heading = guessing.term(term, frame, apart), name(f"estimated_{heading}")
        is_count = isinstance(term.of, Rows) and guessing.is_once(term.home, frame)
        if is_count and apart and not guessing.counts_none and all(map(_has_odds(cells), apart)):
            chance = _chance(guessing, Junction("AND", tuple(apart)))
            estimate = f"100 * avg({chance})" if query.share else f"round(sum({chance}))"
        if any(map(is_doubtful, apart)) or field_of(term) in cells.guessed:
            select.columns.append(f"{estimate} AS {heading}")
        elif hops:
            select.columns[place] = f"{guessing.term(term, frame, apart)} AS {heading}"
    if spread:
        plain = replace(cells.recorded, spread=None)
        cell, table = plain.cell(spread), cells.table(spread.table)
        values = Select(
            [f"mode({cell}) AS value"], table, [f"{cell} IS NOT NULL"], [plain.tidy(spread)]
        )
        select.source += f" CROSS JOIN ({values}) AS {SPREAD}"
    return select


def _guesses(cells: Cells, condition: Condition) -> list[Field]:
    terms = (test.term for test in compares(condition) if test.op != "null")
    return [term for term in terms if isinstance(term, Field) and cells.is_guessed(term)]


def _has_odds(cells: Cells):  # type: ignore[no-untyped-def]
    def has_odds(condition: Condition) -> bool:
        tests = [test for test in compares(condition) if _guesses(cells, test)]
        return bool(tests) and all(_odds(cells, test) for test in tests)

    return has_odds


def _odds(cells: Cells, test: Compare) -> str | None:
    """The chance that a test of a category holds, whatever the likeliest value is."""
    field = test.term
    if (
        not isinstance(field, Field)
        or field.part
        or is_measured(cells.catalog.profile(field).column)
    ):
        return None
    if test.op == "in":
        values = [value(text) for text in {t.strip().lower(): t for t in test.operand}.values()]
    elif test.op == "true" and cells.catalog.profile(field).column.type in ("BOOLEAN", ""):
        values = ["true"]
    elif test.op in ("=", "spread"):
        values = [value(test.operand) if test.op == "=" else f"{SPREAD}.value"]
    else:
        return None
    chances = " + ".join(f"PROBABILITY({cells.path(field)}, {each})" for each in values)
    return f"({chances})" if values[1:] else chances


def _chance(writer: Writer, condition: Condition) -> str:
    """1 for a row that meets the condition as recorded. Predictions count as independent."""
    cells, guesses = writer.cells, _guesses(writer.cells, condition)
    match condition:
        case _ if not guesses:
            return f"coalesce({writer.condition(condition)}, false)::DOUBLE"
        case Compare() if odds := _odds(cells, condition):
            return odds
        case Not(part) if isinstance(part, Some) or _has_odds(cells)(part):
            return f"(1 - {_chance(writer, part)})"
        case Some():
            best = []
            for select, where in writer.linked(condition):
                select.columns = [f"max({_chance(writer, Junction('AND', tuple(where)))})"]
                best.append(f"coalesce(({select}), 0)")
            return " * ".join(best)
        case Junction("AND", parts) if (
            len(set(guesses)) > 1 or len(guesses) == 1 or _has_some(parts)
        ):
            return " * ".join(_chance(writer, part) for part in parts if _guesses(cells, part))
        case Junction("OR", parts):
            return f"greatest({', '.join(_chance(writer, part) for part in parts)})"
    sure = " * ".join(f"CONFIDENCE({cells.path(field)})" for field in dict.fromkeys(guesses))
    return f"CASE WHEN {writer.condition(condition)} THEN {sure} ELSE 0 END"


def _has_some(parts: tuple[Condition, ...]) -> bool:
    return any(not isinstance(part, Compare) for part in parts)
