"""Rule: each column of the result that rests on predictions gets a hidden one that marks them.

A mark is NULL for a recorded cell, the confidence for a predicted one, and NaN for a cell that
is computed from several predictions, where no one confidence applies.
"""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from semdb.errors import Error
from semdb.sql.nodes import name_of, verbatim
from semdb.sql.rules.forms import Forms
from semdb.sql.sources import body_of, branches, column_of, cte_of, merges_rows, sources

MIXED = "'NaN'::DOUBLE"


class Marks:
    def __init__(self, forms: Forms) -> None:
        self._forms, self._scopes = forms, forms.scopes
        self._known: dict[tuple[int, int], str | bool] = {}

    def of_result(self, query: exp.Expr) -> list[str | bool]:
        """For each column: the hidden column that marks it, or whether all of it may be mixed."""
        outputs = self._scopes.outputs(query) or []
        return [self._of_output(query, place) for place in range(len(outputs))]

    def _of_output(self, query: exp.Expr, place: int) -> str | bool:
        key = id(query), place
        if key not in self._known:
            self._known[key] = False  # for a recursive CTE, which asks about itself
            self._known[key] = self._published(query, place)
        return self._known[key]

    def _published(self, query: exp.Expr, place: int) -> str | bool:
        marks = [self._of_branch(branch, place) for branch in branches(query)]
        if all(mark is False for mark in marks):
            return False
        recursive = any((c := cte_of(t)) and c.this is query for t in query.find_all(exp.Table))
        if recursive or any(mark is True for mark in marks):
            return True
        if not all(isinstance(b, exp.Select) for b in branches(query)):
            return True
        values = [mark if isinstance(mark, exp.Expr) else exp.null() for mark in marks]
        return self._scopes.publish(query, values)

    def _of_branch(self, query: exp.Expr, place: int) -> exp.Expr | bool:
        outputs = self._scopes.outputs(query)
        if outputs is None or place >= len(outputs) or query.args.get("by_name"):
            return self._holds_predictions(query)
        if isinstance(query, exp.Select):
            return self._of_value(query, outputs[place][1])
        # Where rows are compared with each other, a further column would change the result.
        sides = [*branches(query.this.unnest()), *branches(query.expression.unnest())]
        return any(self._of_branch(side, place) is not False for side in sides)

    def _of_value(self, select: exp.Select, value: exp.Expr) -> exp.Expr | bool:
        parts, grouped = [value], self._is_grouped(select)
        if value.find(exp.Window):
            parts += select.args.get("windows") or []
        found: list[exp.Expr | bool] = []
        if any(self._aggregate_calls(value)):
            parts += [part for key in ("where", "group") if (part := select.args.get(key))]
            found += self._of_rows(select)
        found += [
            mark for part in parts for mark in self._within(select, part) if mark is not False
        ]
        marks = list(dict.fromkeys(mark for mark in found if isinstance(mark, exp.Expr)))
        if not found:
            return False
        if any(mark is True for mark in found) or (merges_rows(select) and not grouped):
            return True
        if len(marks) == 1 and not grouped and not value.find(exp.Window):
            return marks[0]
        if select.args.get("distinct") or value.find(exp.Window):
            return True
        any_mark: exp.Expr = exp.Anonymous(this="coalesce", expressions=marks)
        if grouped:
            any_mark = exp.Anonymous(this="min", expressions=[any_mark])
        return exp.Mul(this=any_mark, expression=verbatim(MIXED))

    def _of_rows(self, select: exp.Select) -> Iterator[exp.Expr | bool]:
        """A MATCH predicts whole rows, so even to count them rests on predictions."""
        for source in sources(select):
            if any("predicted rows" in node.meta for node in _reached(source)):
                columns = (column_of(source, name) for name in self._scopes.names(source) or [])
                marks = [self._of_column(select, column) for column in columns]
                yield from [mark for mark in marks if mark is not False] or [True]

    def _within(self, select: exp.Select, value: exp.Expr) -> Iterator[exp.Expr | bool]:
        for node in list(value.walk(prune=lambda node: isinstance(node, exp.Query))):
            if isinstance(node, exp.Query):
                yield self._holds_predictions(node) or self._correlates(node)
            elif isinstance(node, exp.PositionalColumn):
                yield self._holds_predictions(select)
            elif isinstance(node, exp.Column) and "mark" in node.meta:
                yield self._mark(node)
            elif isinstance(node, exp.Column) and not node.is_star:
                yield self._of_column(select, node)

    def _of_column(self, select: exp.Select, column: exp.Column) -> exp.Expr | bool:
        source = self._source(select, column.table, column.name)
        if source is None:
            return self._of_other_name(select, column)
        if completed := self._forms.completed_column(source, column.name):
            return self._mark(completed)
        body, place = body_of(source), self._scopes.place(source, column.name)
        if body is None or place is None:
            return not self._scopes.base(source) and self._holds_predictions(body or source)
        mark = self._of_output(body, place)
        return column_of(source, mark) if isinstance(mark, str) else mark

    def _of_other_name(self, select: exp.Select, column: exp.Column) -> exp.Expr | bool:
        """An earlier column of the same SELECT, a whole row, or a column of an outer SELECT."""
        for item in select.expressions:
            if any(node is column for node in item.walk()):
                break
            if not column.table and item.alias.lower() == column.name.lower():
                mark = self._of_value(select, item.this)
                return mark is not False if self._is_grouped(select) else mark
        # `a.b` may be a field of the struct in a column.
        if column.table and self._source(select, "", column.table):
            return self._of_column(select, exp.column(column.table, quoted=True))
        if not column.table and (row := self._source(select, column.name, "")):
            return self._holds_predictions(row)
        outer = select.parent_select
        return outer is not None and self._of_column(outer, column) is not False

    def _correlates(self, query: exp.Expr) -> bool:
        """Whether a subquery reads a prediction from a SELECT around it."""
        return any(
            self._of_other_name(select, column) is not False
            for column in list(query.find_all(exp.Column))
            if (select := column.parent_select)
            and not self._source(select, column.table, column.name)
        )

    def _source(self, select: exp.Select, qualifier: str, name: str) -> exp.Expr | None:
        try:
            return self._scopes.find([select], qualifier, name)
        except Error:
            return None  # ambiguous, as DuckDB will say

    def _mark(self, value: exp.Column) -> exp.Expr:
        return value.meta["mark"]()

    def _holds_predictions(self, query: exp.Expr) -> bool:
        return any("mark" in n.meta or id(n) in self._forms.completed for n in _reached(query))

    def _is_grouped(self, select: exp.Select) -> bool:
        calls = (call for item in select.expressions for call in self._aggregate_calls(item))
        return bool(select.args.get("group")) or any(calls)

    def _aggregate_calls(self, value: exp.Expr) -> Iterator[exp.Expr]:
        aggregates = self._forms.probes.functions.aggregates
        for node in value.walk(prune=lambda node: isinstance(node, exp.Query)):
            if isinstance(node, exp.AggFunc) or name_of(node) in aggregates:
                outer = node
                while isinstance(outer.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
                    outer = outer.parent
                if not (isinstance(outer.parent, exp.Window) and outer.arg_key == "this"):
                    yield node


def _reached(query: exp.Expr) -> Iterator[exp.Expr]:
    """Its nodes, and those of the CTEs that it reads."""
    pending, seen = [query], set()
    while pending:
        for node in pending.pop().walk():
            yield node
            if (cte := cte_of(node)) and id(cte) not in seen:
                seen.add(id(cte))
                pending.append(cte)
