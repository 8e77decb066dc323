"""Small queries made from the user's, to learn which rows and values it will need."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import duckdb
from sqlglot import exp

from semdb.sql.functions import Functions
from semdb.sql.lookups import shortcut
from semdb.sql.nodes import name_of, write
from semdb.sql.sources import alias_of, is_clause, sources
from semdb.tables.connection import Connection
from semdb.tables.schema import Table
from semdb.tables.scratch import scratch

if TYPE_CHECKING:
    import pyarrow as pa


class Probes:
    def __init__(self, connection: Connection, params: Mapping[str, Any]) -> None:
        self.connection, self._params = connection, params
        self.functions = Functions.of(connection)
        self.complaint = ""
        """Why DuckDB refused the last probe that it did."""

    def bind(self, query: exp.Expr, start: str = "") -> duckdb.DuckDBPyRelation:
        """A failure to bind leaves the transaction alive."""
        sql = f"{start} {write(query)}"
        scratch().extract_statements(sql)  # here, as a syntax error would not
        params = {p.name: self._params[p.name.lower()] for p in query.find_all(exp.Placeholder)}
        return self.connection.duck.sql(sql, params=params or None)

    def is_constant(self, node: exp.Expr) -> bool:
        return not node.find(exp.Column, exp.Select)

    def text(self, node: exp.Expr) -> str | None:
        """The value of a string, or of a parameter that is given one."""
        if isinstance(node, exp.Placeholder):
            value = self._params[node.name.lower()]
            return value if isinstance(value, str) else None
        return node.name if node.is_string else None

    def constant(self, node: exp.Expr) -> Any:
        if isinstance(node, exp.Literal):
            return node.name if node.is_string else float(node.name)
        return self.bind(node, "SELECT").fetchall()[0][0]

    def kept(
        self, source: exp.Expr, value: exp.Expr, completed: set[str], table: Table | None = None
    ) -> pa.Table | None:
        """`value` in the rows that the source's SELECT keeps, and perhaps in more.

        None if the conditions that do not rest on predictions rule nothing out. `table` is the
        source's, if it is a base table with DuckDB's own `rowid`.
        """
        select = source.parent_select
        assert select is not None
        where, joins = select.args.get("where"), _joins(select)
        conditions = [] if not where else _conjuncts(where.this)
        if completed:  # a source's alias stands for its whole row
            completed = completed | {alias_of(s).lower() for s in sources(select)} & _bare(select)
        conditions = [c for c in conditions if self._is_steady(c, completed)]
        if select.args.get("sample") or not (conditions or joins):
            return None
        probe = self._within(select, exp.select(value.copy()))
        probe.set("from_", select.args["from_"].copy())
        probe.set("joins", [join.copy() for join in joins])
        if not self._is_steady(probe, completed):
            return None
        if table:
            quick = [shortcut(self.connection, table, source, c, self.text) for c in conditions]
            conditions = [*filter(None, quick), *conditions]
        found = self._bound(probe.where(*conditions))
        if found is None:
            usable = [c for c in conditions if self._bound(probe.where(c)) is not None]
            found = self._bound(probe.where(*usable)) if usable or joins else None
        return None if found is None else found.to_arrow_table()

    def values(self, source: exp.Expr, value: exp.Expr) -> pa.Table | None:
        """`value` in every row of one source, or None if it takes more than that source."""
        assert source.parent_select is not None
        alone = source.copy()
        alone.set("joins", None)
        alone.set("sample", None)
        probe = self._within(source.parent_select, exp.select(value.copy()).distinct().from_(alone))
        return None if (found := self._bound(probe)) is None else found.to_arrow_table()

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
            if completed and isinstance(part, exp.Columns | exp.PositionalColumn):
                return False
            if completed and isinstance(part, exp.Join) and part.method == "NATURAL":
                return False
        return True

    def _bound(self, probe: exp.Expr) -> duckdb.DuckDBPyRelation | None:
        try:
            return self.bind(probe)
        except duckdb.Error as error:
            self.complaint = str(error).partition("\n\nLINE")[0]
            return None


def _bare(select: exp.Select) -> set[str]:
    return {column.name.lower() for column in select.find_all(exp.Column) if not column.table}


def _conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    condition = condition.unnest() if isinstance(condition, exp.Paren) else condition
    if isinstance(condition, exp.And):
        return _conjuncts(condition.left) + _conjuncts(condition.right)
    return [condition]


def _joins(select: exp.Select) -> list[exp.Join]:
    joins = select.args.get("joins") or []
    return [join for join in joins if not is_clause(join.this)]
