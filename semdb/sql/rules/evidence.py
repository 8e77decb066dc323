"""Rule: a column of the result that shows a prediction gets a hidden one with its evidence."""

from __future__ import annotations

from sqlglot import exp

from semdb.sql.rules.marks import Marks


class Evidence(Marks):
    """Evidence takes the way that a mark does, and ends where predictions are mixed."""

    def _of_value(self, select: exp.Select, value: exp.Expr) -> exp.Expr | bool:
        found = super()._of_value(select, value)
        return found if isinstance(found, exp.Column | bool) else True

    def _mark(self, value: exp.Column) -> exp.Expr:
        return value.meta.get("evidence", exp.null)()
