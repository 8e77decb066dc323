"""A query as SQL. A row is listed, counted and summed once, however many rows it is linked to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from semdb.english.joins import Hop
from semdb.english.meaning import (
    FOLDS,
    Aggregate,
    Condition,
    Field,
    Query,
    Rows,
    Term,
    Top,
    compares,
    homes,
)
from semdb.english.writing.cells import Cells
from semdb.english.writing.conditions import Conditions
from semdb.english.writing.frames import Frame
from semdb.english.writing.text import Select


class Writer:
    """The conditions that are `apart` go into the aggregates, rather than choosing the rows."""

    def __init__(
        self, cells: Cells, query: Query, apart: Callable[[Condition], bool] = lambda _: False
    ) -> None:
        self.cells, self.query, self._joins = cells, query, cells.catalog.joins
        self.conditions = Conditions(
            cells, query.links, lambda inner: Writer(cells.recorded, inner).select(), self.figure
        )
        self.counts_none = _counts_none(query)
        self.frame = self._frame()
        shared = self.frame.where[len(self.frame.where) - len(query.share) :]
        self.apart = [c for c in self.frame.where if apart(c) or c in shared or self._is_below(c)]

    def select(self) -> Select:
        query, cells, top = self.query, self.cells, self.query.top
        orders = (
            *query.order,
            *([top.order] if top and (top.count > 1 or top.places != "first") else []),
        )
        select = Select(
            cells.headed(query, list(map(self._output, query.outputs))),
            self.frame.source(cells, self._optional_hops()),
            [self.conditions.sql(c) for c in self.frame.where if c not in self.apart],
            list(map(self._group, query.groups)),
            list(map(self.conditions.sql, query.having)),
            self._qualify(top) if top else [],
            [self._measure(order.term) + " DESC" * order.descending for order in orders],
            query.distinct or query.across in FOLDS,
        )
        if not orders and not top:
            shown = (g for g in query.groups if query.across not in FOLDS or g in query.outputs)
            select.order = [cells.tidy(group) for group in shown if isinstance(group, Field)]
        # An empty cell is no candidate for "the most common".
        for group in query.groups[:1] if top or query.having else ():
            if isinstance(group, Field) and cells.catalog.has_gaps(group):
                select.where.append(f"{cells.tidy(group)} IS NOT NULL")
        return select

    def figure(self, term: Aggregate) -> str:
        tests = " AND ".join(map(self.conditions.sql, self.apart))
        figure = self._aggregate(term, f" FILTER (WHERE {tests})" * bool(tests))
        if self.query.share:
            return f"100 * {figure} / {self._aggregate(term, '')}"
        return self.across(figure) if term in self.query.outputs else figure

    def across(self, figure: str) -> str:
        across, kept = self.query.across, ", ".join(map(self._group, self.query.groups[:-1]))
        window = f"PARTITION BY {kept}" * bool(kept)
        if across == "share":
            return f"100 * {figure} / sum({figure}) OVER ()"
        if across == "running":
            return f"sum({figure}) OVER ({window} ORDER BY {self._group(self.query.groups[-1])})"
        return f"{across}({figure}) OVER ({window})" if across else figure

    def is_once(self, table: str) -> bool:
        """Whether the joins repeat none of its rows."""
        return all(self._is_to_one(table, other) for other in self.frame.tables)

    def _frame(self) -> Frame:
        query = self.query
        tables = list(dict.fromkeys([*(term.home for term in query.terms()), *query.joined]))
        finest = (one for one in tables if all(self._is_to_one(one, other) for other in tables))
        counted = query.groups[-1:] if query.across else query.groups[:1]
        root = counted[0].home if self.counts_none else next(finest, tables[0])
        frame = Frame.of(self._joins, query.links, root, tables, query.where + query.share)
        return replace(frame, terms=tuple(query.terms()))

    def _is_to_one(self, source: str, target: str) -> bool:
        return self._joins.is_to_one(self.query.links, source, target)

    def _is_below(self, condition: Condition) -> bool:
        """Whether, in WHERE, it would take away the groups that have nothing to count."""
        root = self.frame.root
        return self.counts_none and not all(self._is_to_one(root, t) for t in homes(condition))

    def _optional_hops(self) -> list[Hop]:
        """A row whose link is empty is kept, where its parent is only there to be shown."""
        if self.query.aggregates:
            return self.frame.hops if self.counts_none else []
        catalog, subject = self.cells.catalog, self.query.outputs[0].home
        upwards = (h for h in self.frame.hops if h.link.table == h.source and h.target != subject)
        return [h for h in upwards if catalog.has_gaps(catalog.field(h.source, h.link.columns[0]))]

    def _output(self, term: Term) -> str:
        if isinstance(term, Aggregate):
            return self.figure(term)
        return self.cells.all_of(term) if isinstance(term, Rows) else self.cells.cell(term)

    def _group(self, group: Field | Rows) -> str:
        return self.cells.identity(group) if isinstance(group, Rows) else self.cells.tidy(group)

    def _measure(self, term: Term) -> str:
        if isinstance(term, Aggregate):
            return self.figure(term)
        is_grouped = isinstance(term, Rows) or (self.query.groups and self.cells.is_messy(term))
        return (
            self._group(term) if isinstance(term, Rows) or is_grouped else self.cells.measure(term)
        )

    def _aggregate(self, term: Aggregate, filter: str) -> str:
        function, is_once = term.function, self.is_once(term.home)
        identity = self.cells.identity(Rows(term.home))
        if not isinstance(term.of, Field):
            counted = "*" if is_once and not self.counts_none else f"DISTINCT {identity}"
            return f"count({counted}){filter}"
        cell = self.cells.measure(term.of, function)
        if term.against:
            return f"{function}({cell}, {self.cells.measure(term.against, function)}){filter}"
        if function == "count":
            return f"count(DISTINCT {cell}){filter}"
        if is_once or self.query.joined or function in ("min", "max", "range"):
            return _applied(
                function, lambda name, *more: f"{name}({', '.join((cell, *more))}){filter}"
            )
        rows = f"list(DISTINCT {{'row': {identity}, 'cell': {cell}}}){filter}"
        cells = f"[one['cell'] FOR one IN {rows}]"
        return _applied(
            function, lambda name, *more: f"list_aggregate({', '.join((cells, repr(name), *more))})"
        )

    def _qualify(self, top: Top) -> list[str]:
        measure, descending = self._measure(top.order.term), top.order.descending
        window = [f"PARTITION BY {', '.join(map(self._group, top.per))}"] * bool(top.per)
        highest, lowest, count, average = (
            f"{function}({measure}) OVER ({''.join(window)})"
            for function in ("max", "min", "count", "avg")
        )
        if top.places == "average":
            return [f"{measure} {'>' if descending else '<'} {average}"]
        if top.places == "ends":
            return [f"{measure} IN ({highest}, {lowest})"]
        if top.count == 1 and top.places != "percent":
            return [f"{measure} = {highest if descending else lowest}"]
        window.append(f"ORDER BY {measure}{' DESC' * descending}")
        rank = "dense_rank" if top.places == "alone" or self.query.distinct else "rank"
        last = f"ceil({top.count} * {count} / 100)" if top.places == "percent" else top.count
        place = (
            f"{rank}() OVER ({' '.join(window)}) {'=' if top.places == 'alone' else '<='} {last}"
        )
        return [place, *[f"{measure} IS NOT NULL"] * isinstance(top.order.term, Field)]


def _applied(function: str, call: Callable[..., str]) -> str:
    """`call` writes one of DuckDB's aggregates, given its name and any further arguments."""
    if function == "range":
        return f"({call('max')} - {call('min')})"
    if function == "percentage":
        return f"100 * {call('avg')}"
    if function[1:].isdigit():
        return call("quantile_cont", str(int(function[1:]) / 100))
    return call(function)


def _counts_none(query: Query) -> bool:
    """Whether a group with nothing to count can be the answer: the fewest, or under three."""
    if query.across in FOLDS:
        return isinstance(query.groups[-1], Rows)
    tests = [test for part in query.having for test in compares(part)]
    low = [t.term for t in tests if t.op in ("<", "<=") or (t.op == "=" and t.operand == 0)]
    low += [query.top.order.term] if query.top and not query.top.order.descending else []
    is_count = any(isinstance(term, Aggregate) and term.function == "count" for term in low)
    return is_count and any(isinstance(group, Rows) for group in query.groups[:1])
