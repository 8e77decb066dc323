"""The statement for a query: with what is recorded first, and predictions after or beside it."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

from semdb.backfill.inapplicable import inapplicable
from semdb.english.catalog import Catalog
from semdb.english.meaning import (
    Aggregate,
    Compare,
    Condition,
    Field,
    Query,
    Rows,
    Term,
    compares,
    field_of,
)
from semdb.english.writing.cells import SPREAD, Cells, headings
from semdb.english.writing.chances import chance_of_all, guesses, has_odds
from semdb.english.writing.sql import Writer
from semdb.english.writing.text import Select, name
from semdb.tables.recorded import MOST_MARKED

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
    columns = {cells.column_of(field) for field in fields if not field.step and field.other is None}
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
    tested, catalog = guesses(cells, *query.where), cells.catalog

    def is_near(term: Term) -> bool:
        is_own = catalog.joins.is_to_one(query.links, query.outputs[0].home, term.home)
        return is_own and not query.distinct

    if tested:
        columns = (catalog.fields(t.home) if isinstance(t, Rows) else [t] for t in query.outputs)
        outputs = [*chain.from_iterable(columns), *filter(is_near, tested)]
        query = replace(query, outputs=tuple(dict.fromkeys(outputs)))
    writer = Writer(cells, query)
    select = writer.select()
    for term, heading in zip(query.outputs, headings(query), strict=True):
        if isinstance(term, Field) and cells.is_guessed(term) and term not in tested:
            column = f"CONFIDENCE({cells.path(term)}) AS {name(f'{heading}_confidence')}"
            select.columns += [column] * (not query.distinct)
    if tested:
        chance = chance_of_all(writer.conditions, writer.frame.where)
        # However sure a hop is, its row must not pass for a recorded one.
        has_hop = any(field.step for field in tested)
        _recorded_first(select, f"{chance} * {MOST_MARKED}" if has_hop else chance)
    for test in (test for part in query.where for test in compares(part)):
        if test.op == "about" and isinstance(test.term, Field) and is_near(test.term):
            select.order.append(f"{cells.similarity(test.term, test.operand)} DESC")
    return select


def _recorded_first(select: Select, chance: str) -> None:
    if select.distinct:
        select.groups = [str(place + 1) for place in range(len(select.columns))]
        select.distinct, chance = False, f"max({chance})"
    select.columns.append(f"{chance} AS confidence")
    first = [f"coalesce({chance} < 1, true)"] if select.order else []
    select.order = [*first, *select.order, f"{len(select.columns)} DESC"]


def _estimating(cells: Cells, query: Query) -> Select:
    spread = next((g for g in query.groups if g in cells.guessed and isinstance(g, Field)), None)
    if spread:
        cells = replace(cells, spread=spread, qualified=True)
        query = replace(query, where=(Compare(spread, "spread"), *query.where))

    def is_doubtful(condition: Condition) -> bool:
        return any(not field.step for field in guesses(cells, condition))

    ranked = [query.top.order.term] if query.top and cells.guessed else []
    query = replace(query, outputs=tuple(dict.fromkeys((*query.outputs, *ranked))))
    select, guessing = (
        Writer(cells.recorded, query, is_doubtful).select(),
        Writer(cells, query, is_doubtful),
    )
    fields = (*map(field_of, query.terms()), *guesses(cells, *query.where, *query.share))
    for place, (term, heading) in enumerate(zip(query.outputs, headings(query), strict=True)):
        if isinstance(term, Aggregate):
            heading = name(f"estimated_{heading}")
            if any(map(is_doubtful, guessing.apart)) or field_of(term) in cells.guessed:
                select.columns.append(f"{_estimate(guessing, term)} AS {heading}")
            elif any(field and field.step for field in fields):
                select.columns[place] = f"{guessing.figure(term)} AS {heading}"
    if spread:
        plain = replace(cells.recorded, spread=None)
        cell, table = plain.cell(spread), cells.table(spread.table)
        values = Select(
            [f"mode({cell}) AS value"], table, [f"{cell} IS NOT NULL"], [plain.tidy(spread)]
        )
        select.source += f" CROSS JOIN ({values}) AS {SPREAD}"
    return select


def _estimate(writer: Writer, term: Aggregate) -> str:
    """Counting likeliest values would undercount rare ones, so a row counts by its chance."""
    is_count = isinstance(term.of, Rows) and writer.is_once(term.home) and not writer.counts_none
    if not (is_count and all(has_odds(writer.cells, part) for part in writer.apart)):
        return writer.figure(term)
    chance = chance_of_all(writer.conditions, writer.apart)
    return f"100 * avg({chance})" if writer.query.share else writer.across(f"round(sum({chance}))")
