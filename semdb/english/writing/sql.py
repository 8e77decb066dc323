"""A query as SQL. A row is listed, counted and summed once, however many rows it is linked to."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from semdb.english.catalog import TRUE, Catalog
from semdb.english.joins import Hop
from semdb.english.meaning import (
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
    Term,
    compares,
    field_of,
    homes,
)
from semdb.english.writing.cells import Cells
from semdb.english.writing.text import Select, pattern, value

SIMILAR = 0.35
"""The cosine from which a text counts as being about a topic."""


@dataclass
class Frame:
    """The tables of one SELECT, joined."""

    root: str
    hops: list[Hop]
    where: list[Condition]
    """Those of tables that are not joined are wrapped in `Some`."""
    vias: list[Field]


def frame_of(
    catalog: Catalog, query: Query, root: str, tables: Iterable[str], where: Iterable[Condition]
) -> Frame:
    joins, where = catalog.joins, list(where)
    hops = joins.spanning(query.links, root, tables)
    joined = {root, *(hop.target for hop in hops)}

    def branch(table: str) -> Hop | None:
        path = joins.path(query.links, root, table)
        return next((hop for hop in path if hop.fans_out and hop.target not in joined), None)

    def wrapped(conditions: list[Condition], word: str) -> list[Condition]:
        """Tests that meet in one linked table are tests of one and the same row of it."""
        found: dict[Any, list[Condition]] = {}
        for place, condition in enumerate(conditions):
            branches = set(map(branch, homes(condition)))
            if len(branches) > 1 and isinstance(condition, Junction):
                parts = wrapped(list(condition.parts), condition.word)
                found[place] = [replace(condition, parts=tuple(parts))]
            else:
                hop = next(filter(None, branches), None)
                found.setdefault(hop if hop and word == "AND" else (hop, place), []).append(
                    condition
                )
        return [
            Some(hop.source, (hop.target,), tuple(tests)) if isinstance(hop, Hop) else tests[0]
            for key, tests in found.items()
            for hop in [key[0] if isinstance(key, tuple) else key]
        ]

    where = wrapped(where, "AND")
    needed = [table for condition in where for table in homes(condition)]
    hops = list(dict.fromkeys(hops + joins.spanning(query.links, root, needed)))
    return Frame(root, hops, where, [field for c in where for field in _own_fields(c) if field.via])


def _own_fields(condition: Condition) -> list[Field]:
    """Those that the SELECT itself must have at hand."""
    match condition:
        case Compare(term, _, operand):
            return [side for side in (term, operand) if isinstance(side, Field)]
        case Among(Field() as field):
            return [field]
        case Junction(_, parts):
            return [field for part in parts for field in _own_fields(part)]
        case Not(part):
            return _own_fields(part)
    return []


@dataclass(frozen=True)
class Writer:
    cells: Cells
    query: Query

    @property
    def catalog(self) -> Catalog:
        return self.cells.catalog

    def frame(self) -> Frame:
        query, joins = self.query, self.catalog.joins
        tables = list(dict.fromkeys([*(term.home for term in query.terms()), *query.joined]))
        finest = (t for t in tables if all(joins.is_to_one(query.links, t, u) for u in tables))
        root = query.groups[0].home if self.counts_none else next(finest, tables[0])
        frame = frame_of(self.catalog, query, root, tables, query.where + query.share)
        frame.vias += [field for field in map(field_of, query.terms()) if field and field.via]
        return frame

    @property
    def counts_none(self) -> bool:
        """Whether a group with nothing to count can be the answer: the fewest, or under three."""
        query = self.query
        low = [t.term for c in query.having for t in compares(c) if _holds_of_none(t)]
        low += [query.top.order.term] if query.top and not query.top.order.descending else []
        return any(
            isinstance(term, Aggregate)
            and term.function == "count"
            and isinstance(query.groups[0], Rows)
            for term in low
        )

    def select(self, apart: Callable[[Condition], bool] = lambda condition: False) -> Select:
        """The conditions that are `apart` go into the aggregates, rather than choosing the rows."""
        query, frame = self.query, self.frame()
        own, parts = self.split(frame, apart)
        outputs = [self.term(term, frame, parts) for term in query.outputs]
        select = Select(
            self.cells.headed(query, outputs),
            self.source(frame),
            [self.condition(condition) for condition in own],
            [sql for group in query.groups for sql in self.cells.keys(group)],
            [self.condition(test, lambda t: self.term(t, frame, parts)) for test in query.having],
            distinct=query.distinct,
        )
        top = query.top
        for order in (*query.order, *([top.order] if top and top.count > 1 else [])):
            select.order.append(
                self._ordering(order.term, frame, parts) + " DESC" * order.descending
            )
        if not select.order and not top:
            select.order = [self.cells.tidy(g) for g in query.groups if isinstance(g, Field)]
        if top:
            measure = self._ordering(top.order.term, frame, parts)
            per = ", ".join(sql for group in top.per for sql in self.cells.keys(group))
            window = f"PARTITION BY {per} " * bool(per)
            if top.count == 1:
                best = "max" if top.order.descending else "min"
                select.qualify = [f"{measure} = {best}({measure}) OVER ({window.strip()})"]
            else:
                rank = "dense_rank" if top.alone or query.distinct else "rank"
                place = (
                    f"{rank}() OVER ({window}ORDER BY {measure}{' DESC' * top.order.descending})"
                )
                select.qualify = [f"{place} {'=' if top.alone else '<='} {top.count}"]
                select.qualify += [f"{measure} IS NOT NULL"] * (
                    not isinstance(top.order.term, Aggregate)
                )
            # An empty cell is no candidate for "the most common".
            fields = (
                [g for g in query.groups if isinstance(g, Field)]
                if not isinstance((query.groups or [0])[0], Rows)
                else []
            )
            select.where += [
                f"{self.cells.tidy(f)} IS NOT NULL" for f in fields[:1] if self.catalog.has_gaps(f)
            ]
        return select

    def split(
        self, frame: Frame, apart: Callable[[Condition], bool]
    ) -> tuple[list[Condition], list[Condition]]:
        """The conditions for WHERE, and those for the aggregates."""
        joins, links = self.catalog.joins, self.query.links

        def is_apart(condition: Condition) -> bool:
            below = not all(joins.is_to_one(links, frame.root, t) for t in homes(condition))
            return (self.counts_none and below) or apart(condition)

        shared = frame.where[len(frame.where) - len(self.query.share) :]
        parts = [c for c in frame.where if is_apart(c) or c in shared]
        return [c for c in frame.where if c not in parts], parts

    def source(self, frame: Frame) -> str:
        """A row whose link is empty is kept, where its parent is only there to be shown."""
        cells, sql, is_outer = self.cells, self.cells.table(frame.root), self.counts_none
        for hop in frame.hops:
            column = self.catalog.field(hop.link.table, hop.link.columns[0])
            is_optional = hop.link.table == hop.source and self.catalog.has_gaps(column)
            is_shown = not self.query.aggregates and hop.target != self.query.outputs[0].home
            is_outer |= is_optional and is_shown
            sql += f" {'LEFT ' * is_outer}JOIN {cells.table(hop.target)} ON {cells.join(hop.link)}"
        for link in dict.fromkeys(field.via for field in frame.vias if field.via):
            sql += f" LEFT JOIN {cells.table(link.parent, link)} ON {cells.join(link, link)}"
        return sql

    def term(self, term: Term, frame: Frame, parts: list[Condition]) -> str:
        if isinstance(term, Rows):
            return self.cells.all_of(term)
        if isinstance(term, Field):
            return self.cells.cell(term)
        tests = " AND ".join(map(self.condition, parts))
        whole = self._aggregate(term, frame)
        figure = f"{whole} FILTER (WHERE {tests})" if tests else whole
        return f"100 * {figure} / {whole}" if self.query.share else figure

    def is_once(self, table: str, frame: Frame) -> bool:
        """Whether the join repeats none of its rows."""
        tables = (frame.root, *(hop.target for hop in frame.hops))
        return all(self.catalog.joins.is_to_one(self.query.links, table, t) for t in tables)

    def _aggregate(self, term: Aggregate, frame: Frame) -> str:
        if isinstance(term.of, Field):
            distinct = "DISTINCT " * (term.function == "count")
            return f"{term.function}({distinct}{self.cells.measure(term.of, term.function)})"
        assert term.of
        if self.is_once(term.home, frame) and not self.counts_none:
            return "count(*)"
        return f"count(DISTINCT {self.cells.identity(term.of)})"

    def _ordering(self, term: Term, frame: Frame, parts: list[Condition]) -> str:
        if isinstance(term, Aggregate):
            return self.term(term, frame, parts)
        return self.cells.identity(term) if isinstance(term, Rows) else self.cells.measure(term)

    def condition(self, condition: Condition, figure: Callable[[Term], str] | None = None) -> str:
        match condition:
            case Junction(word, parts):
                return "(" + f" {word} ".join(self.condition(part, figure) for part in parts) + ")"
            case Not(Compare(_, "null") as test):
                return self.condition(test).removesuffix("NULL") + "NOT NULL"
            case Not(Among() as among):
                return f"({self.condition(among)}) IS NOT TRUE"
            case Not(part):
                return f"NOT {self.condition(part, figure)}"
            case Some():
                linked = self.linked(condition)
                return " AND ".join(f"EXISTS ({select})" for select, _ in linked) or "true"
            case Among(term, query):
                inner = self._nested(query).select()
                is_rows = isinstance(term, Rows)
                own = (
                    self.cells.identity(term)
                    if isinstance(term, Rows)
                    else self.cells.recorded.cell(term)
                )
                inner.columns, inner.order = [own] if is_rows else inner.columns, []
                return f"{own} IN ({inner})"
            case Compare(Field() as field, op, operand):
                return self._compare(field, op, operand)
        assert figure
        return f"{figure(condition.term)} {condition.op} {self._operand(condition.operand)}"

    def linked(self, some: Some) -> list[tuple[Select, list[Condition]]]:
        """The linked rows of each branch, with the conditions that they meet."""
        joins, links = self.catalog.joins, self.query.links
        tables = [*some.tables, *(table for test in some.where for table in homes(test))]
        firsts = dict.fromkeys(p[0] for t in tables if (p := joins.path(links, some.home, t)))
        found = []
        for first in firsts:

            def is_here(table: str, first: Hop = first) -> bool:
                return joins.path(links, some.home, table)[:1] in ((first,), ())

            where = [test for test in some.where if all(map(is_here, homes(test)))]
            beyond = [t for t in tables if is_here(t) and t != some.home]
            frame = frame_of(self.catalog, self.query, some.home, beyond, where)
            frame = replace(frame, root=first.target, hops=frame.hops[1:])
            inner = Writer(self.cells, Query((Aggregate("count", None),), links))
            tests = [self.cells.join(first.link), *map(self.condition, frame.where)]
            found.append((Select(["1"], inner.source(frame), tests), frame.where))
        return found

    def _compare(self, field: Field, op: str, operand: Any) -> str:
        cells = self.cells
        if op == "null":
            return f"{cells.stored(field) if field.step else cells.path(field)} IS NULL"
        if op == "spread":
            each = (
                f"lower(trim({cells.tidy(field)}))" if cells.is_messy(field) else cells.tidy(field)
            )
            return f"{replace(cells, spread=None).tidy(field)} = {each}"
        if op == "true":
            is_boolean = self.catalog.profile(field).column.type == "BOOLEAN" or field.step
            cell = cells.stored(field)
            return cell if is_boolean else f"lower(trim({cell}::VARCHAR)) IN {TRUE}"
        if op == "in":
            listed = ", ".join(map(value, operand))
            return f"{cells.text(field)} " + (f"IN ({listed})" if operand[1:] else f"= {listed}")
        if not isinstance(operand, str):
            return f"{cells.measure(field, op)} {op} {self._operand(operand)}"
        holds = f"{cells.text(field)} ILIKE {pattern(op, operand)}"
        if op == "about":
            return f"({holds} OR {cells.similarity(field, operand)} >= {SIMILAR})"
        return holds

    def _operand(self, operand: Any) -> str:
        if isinstance(operand, Query):
            return f"({self._nested(operand).select()})"
        return self.cells.measure(operand) if isinstance(operand, Field) else value(operand)

    def _nested(self, query: Query) -> Writer:
        return Writer(self.cells.recorded, query)


def _holds_of_none(test: Compare) -> bool:
    return test.op in ("<", "<=") or (test.op == "=" and test.operand == Decimal(0))
