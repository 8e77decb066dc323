"""Rule: each column of the result that rests on predictions gets a hidden one that marks them.

A mark is NULL for a recorded cell, the confidence for a predicted one, and NaN for a cell that
is computed from several predictions, where no one confidence applies.
"""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from semdb.errors import Error
from semdb.sql.forms import Forms
from semdb.sql.parsing import name_of, verbatim
from semdb.sql.sources import body_of, column_of, merges_rows

MIXED = "'NaN'::DOUBLE"


class Marks:
    def __init__(self, forms: Forms) -> None:
        self._forms, self._scopes = forms, forms.scopes
        self._open: set[int] = set()

    def of_result(self, query: exp.Expr) -> list[str | bool]:
        """For each column: the hidden column that marks it, or whether all of it may be mixed."""
        outputs = self._scopes.outputs(query) or []
        marks: list[str | bool] = []
        for mark in [self._of_output(query, place) for place in range(len(outputs))]:
            if isinstance(mark, exp.Expr) and isinstance(query, exp.Select):
                marks.append(name := self._scopes.new_name())
                self._scopes.publish(query, mark, name)
            else:
                marks.append(bool(mark))
        return marks

    def _of_output(self, query: exp.Expr, place: int) -> exp.Expr | bool:
        if id(query) in self._open:  # a recursive CTE
            return False
        self._open.add(id(query))
        try:
            if isinstance(query, exp.SetOperation):
                return any(self._of_output(s.unnest(), place) for s in (query.left, query.right))
            outputs = self._scopes.outputs(query)
            if not isinstance(query, exp.Select) or outputs is None or place >= len(outputs):
                return self._holds_predictions(query)
            return self._of_value(query, outputs[place][1])
        finally:
            self._open.remove(id(query))

    def _of_value(self, select: exp.Select, value: exp.Expr) -> exp.Expr | bool:
        parts, grouped = [value], bool(select.args.get("group")) or self._aggregates(select)
        if any(self._aggregate_calls(value)):
            parts += [part for key in ("where", "group") if (part := select.args.get(key))]
        found = [mark for part in parts for mark in self._within(select, part) if mark is not False]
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

    def _within(self, select: exp.Select, value: exp.Expr) -> Iterator[exp.Expr | bool]:
        for node in list(value.walk(prune=lambda node: isinstance(node, exp.Query))):
            if isinstance(node, exp.Query):
                yield self._holds_predictions(node)
            elif isinstance(node, exp.Column) and "mark" in node.meta:
                yield self._mark(node)
            elif isinstance(node, exp.Column) and not node.is_star:
                yield self._of_column(select, node)

    def _of_column(self, select: exp.Select, column: exp.Column) -> exp.Expr | bool:
        try:
            source = self._scopes.find([select], column.table, column.name)
        except Error:
            return False  # ambiguous, as DuckDB will say
        if source is None:
            # It may name an earlier column of the same SELECT.
            for item in select.expressions:
                if any(node is column for node in item.walk()):
                    break
                if item.alias.lower() == column.name.lower():
                    return self._of_value(select, item.this) is not False
            return False
        for name, value in self._forms.completed.get(id(source), {}).items():
            if name.lower() == column.name.lower():
                return self._mark(value)
        body, place = body_of(source), self._scopes.place(source, column.name)
        if body is None or place is None:
            return self._holds_predictions(body or source)
        mark = self._of_output(body, place)
        if not isinstance(mark, exp.Expr) or not isinstance(body, exp.Select):
            return mark
        self._scopes.publish(body, mark, name := self._scopes.new_name())
        return column_of(source, name)

    def _mark(self, value: exp.Column) -> exp.Expr:
        if callable(value.meta["mark"]):
            value.meta["mark"] = value.meta["mark"]()
        return value.meta["mark"].copy()

    def _holds_predictions(self, query: exp.Expr) -> bool:
        nodes = list(query.walk())
        return any("mark" in node.meta or id(node) in self._forms.completed for node in nodes)

    def _aggregates(self, select: exp.Select) -> bool:
        return any(call for item in select.expressions for call in self._aggregate_calls(item))

    def _aggregate_calls(self, value: exp.Expr) -> Iterator[exp.Expr]:
        aggregates = self._forms.probes.functions.aggregates
        for node in value.walk(prune=lambda node: isinstance(node, exp.Query)):
            if isinstance(node, exp.AggFunc) or name_of(node) in aggregates:
                outer = node
                while isinstance(outer.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls):
                    outer = outer.parent
                if not (isinstance(outer.parent, exp.Window) and outer.arg_key == "this"):
                    yield node
