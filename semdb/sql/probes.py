"""Small queries made from the user's, to learn which rows and values it will need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import duckdb
from sqlglot import exp

from semdb.errors import Error
from semdb.sql.functions import Functions
from semdb.sql.parsing import name_of, write
from semdb.sql.sources import is_clause
from semdb.tables.connection import Connection
from semdb.tables.scratch import parses

if TYPE_CHECKING:
    import pyarrow as pa


class Probes:
    def __init__(self, connection: Connection, params: Mapping[str, Any]) -> None:
        self.connection, self._params = connection, params
        self.functions = Functions.of(connection)
        self.complaint = ""
        """Why DuckDB refused the last probe that it did."""

    def params(self, node: exp.Expr) -> dict[str, Any] | None:
        """The values of the parameters that a query uses."""
        names = {holder.name for holder in node.find_all(exp.Placeholder)}
        given = {name.lower(): value for name, value in self._params.items()}
        if missing := sorted(name for name in names if name.lower() not in given):
            raise Error(f"No value was given for the parameter ${missing[0]}.")
        return {name: given[name.lower()] for name in names} or None

    def is_constant(self, node: exp.Expr) -> bool:
        return not node.find(exp.Column, exp.Select)

    def constant(self, node: exp.Expr) -> Any:
        if isinstance(node, exp.Literal):
            return node.name if node.is_string else float(node.name)
        return self.connection.value(f"SELECT {write(node)}", self.params(node))

    def kept(self, source: exp.Expr, value: exp.Expr, completed: set[str]) -> pa.Table | None:
        """`value` in the rows that the source's SELECT keeps, and perhaps in more.

        None if the conditions that do not rest on predictions rule nothing out.
        """
        select = source.parent_select
        assert select is not None
        where, joins = select.args.get("where"), _joins(select)
        conditions = [] if not where else _conjuncts(where.this)
        conditions = [c for c in conditions if self._is_steady(c, completed)]
        probe = self._within(select, exp.select(value.copy()))
        probe.set("from_", select.args["from_"].copy())
        probe.set("joins", [join.copy() for join in joins])
        if (
            select.args.get("sample")
            or not (conditions or joins)
            or not self._is_steady(probe, completed)
        ):
            return None
        narrowed = probe.where(*conditions) if conditions else probe
        if not self._binds(narrowed):
            if not self._binds(probe):
                return None
            usable = [c for c in conditions if self._binds(probe.where(c))]
            narrowed = probe.where(*usable) if usable else probe
        return self.connection.arrow(write(narrowed), self.params(narrowed))

    def values(self, source: exp.Expr, value: exp.Expr) -> pa.Table | None:
        """`value` in every row of one source, or None if it takes more than that source."""
        assert source.parent_select is not None
        alone = source.copy()
        alone.set("joins", None)
        alone.set("sample", None)
        probe = self._within(source.parent_select, exp.select(value.copy()).distinct().from_(alone))
        return (
            self.connection.arrow(write(probe), self.params(probe)) if self._binds(probe) else None
        )

    def _within(self, select: exp.Select, probe: exp.Select) -> exp.Select:
        """The probe with the CTEs that the SELECT can see."""
        ctes: dict[str, exp.Expr] = {}
        recursive, inside = False, None
        node: exp.Expr | None = select
        while node:
            inside = node if isinstance(node, exp.CTE) else inside
            if with_ := node.args.get("with_"):
                own = with_.expressions
                seen = own[: inside.index] if inside and inside.parent is with_ else own
                ctes = {cte.alias.lower(): cte for cte in seen} | ctes
                recursive |= with_.recursive
            node = node.parent
        if ctes:
            copies = [cte.copy() for cte in ctes.values()]
            probe.set("with_", exp.With(expressions=copies, recursive=recursive))
        return probe

    def _is_steady(self, node: exp.Expr, completed: set[str]) -> bool:
        """Whether it gives the same rows now as it will once the predictions are in."""
        for part in node.walk():
            if isinstance(part, exp.TableSample | exp.Limit | exp.Rand | exp.Uuid):
                return False
            if name_of(part) in self.functions.unsteady:
                return False
            if isinstance(part, exp.Identifier) and part.name.lower() in completed:
                return False
            if completed and isinstance(part, exp.Join) and part.method == "NATURAL":
                return False
        return True

    def _binds(self, probe: exp.Expr) -> bool:
        # Binding runs nothing, so a failure leaves the transaction alive.
        if not parses(sql := write(probe)):
            return False
        try:
            return bool(self.connection.duck.sql(sql, params=self.params(probe)).columns)
        except duckdb.Error as error:
            self.complaint = str(error).partition("\n\nLINE")[0]
            return False


def _conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    condition = condition.unnest() if isinstance(condition, exp.Paren) else condition
    if isinstance(condition, exp.And):
        return _conjuncts(condition.left) + _conjuncts(condition.right)
    return [condition]


def _joins(select: exp.Select) -> list[exp.Join]:
    joins = select.args.get("joins") or []
    return [join for join in joins if not is_clause(join.this)]
