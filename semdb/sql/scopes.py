"""Which table a name in a query belongs to, and how to carry an extra column up to that name."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import count

import duckdb
from sqlglot import exp

from semdb.errors import Error, unknown
from semdb.relations.library import Library
from semdb.sql.nodes import write
from semdb.sql.sources import (
    alias_of,
    body_of,
    branches,
    column_of,
    cte_of,
    is_named,
    is_wide,
    merges_rows,
    only_filters,
    shared,
    sources,
    using,
)
from semdb.tables.schema import Table
from semdb.tables.scratch import parses

HIDDEN = "semdb #"


@dataclass(frozen=True)
class Origin:
    """A column of a base table, and the SELECTs through which it came, innermost first."""

    source: exp.Table
    table: Table
    column: str
    through: tuple[tuple[exp.Select, exp.Expr], ...] = ()
    """Each with the source by which the next one reads it."""


class Scopes:
    def __init__(self, library: Library, tree: exp.Expr) -> None:
        self.library, self.tree = library, tree
        self.hidden: dict[int, list[str]] = {}
        """By source: the columns that were added to it."""
        self._carried: dict[tuple[int, str], str] = {}
        self._bound: dict[str, list[str] | None] = {}
        self._numbers = count(1)

    def new_name(self) -> str:
        return f"{HIDDEN}{next(self._numbers)}"

    def base(self, source: exp.Expr) -> Table | None:
        if not is_named(source) or cte_of(source) or source.args.get("pivots"):
            return None
        assert isinstance(source, exp.Table)
        spelt, schema = [part.name.lower() for part in source.parts], self.library.schema
        if len(spelt) == 1:
            return None if spelt[0] in self._temporary() else schema.find(spelt[0])
        for table in schema.tables:
            catalog, space, name = map(str.lower, table.parts)
            short = [[catalog, name]] if table.name.lower() == name else []
            if spelt in ([catalog, space, name], [space, name], *short):
                return table
        return None

    def names(self, source: exp.Expr) -> list[str] | None:
        """The names of a source's columns, unless only DuckDB can tell."""
        if table := self.base(source):
            own = [column.name for column in table.columns]
        elif (body := body_of(source)) and (outputs := self.outputs(body)) is not None:
            own = [name for name, _ in outputs]
        else:
            return self._bound_names(source)
        for holder in (cte_of(source), source):
            renamed = holder.alias_column_names if holder else []
            own[: len(renamed)] = renamed
        return own

    def outputs(self, query: exp.Expr) -> list[tuple[str, exp.Expr]] | None:
        """Each column's name and expression, with the stars spelt out. Hidden ones are left out."""
        while isinstance(query, exp.SetOperation):
            query = query.this.unnest()
        if not isinstance(query, exp.Select):
            return None
        found: list[tuple[str, exp.Expr]] = []
        for item in query.expressions:
            if is_wide(item):
                if (spelt := self._spelt_out(query, item)) is None:
                    return None
                found += spelt
            elif not item.alias_or_name.startswith(HIDDEN):
                found.append((item.output_name, item.unalias()))
        return found

    def find(self, selects: list[exp.Select], qualifier: str, name: str) -> exp.Expr | None:
        """The source of a column, in the innermost of the SELECTs that has one."""
        for select in selects:
            if qualifier:
                found = [s for s in sources(select) if alias_of(s).lower() == qualifier.lower()]
            else:
                found = [s for s in sources(select) if self.place(s, name) is not None]
                if len(found) > 1 and name.lower() not in shared(select, name):
                    options = " or ".join(f"{alias_of(s)}.{name}" for s in found)
                    raise Error(f"The name {name!r} is ambiguous. Write {options}.")
            if found:
                return found[0]
        return None

    def place(self, source: exp.Expr, name: str) -> int | None:
        names = [known.lower() for known in self.names(source) or []]
        return names.index(name.lower()) if name.lower() in names else None

    def origin(self, source: exp.Expr, name: str) -> Origin:
        place, table, body = self.place(source, name), self.base(source), body_of(source)
        if not table and not body:
            raise self.no_table(source)
        if place is None and self.names(source) is not None:
            raise unknown(
                f"column of {alias_of(source) or 'the subquery'} called",
                name,
                self.names(source) or [],
            )
        if table and place is not None and isinstance(source, exp.Table):
            return Origin(source, table, table.columns[place].name)
        if isinstance(body, exp.Select) and place is not None and not merges_rows(body):
            inner = (self.outputs(body) or [])[place][1].unnest()
            is_column = isinstance(inner, exp.Column)
            if is_column and (below := self.find([body], inner.text("table"), inner.name)):
                found = self.origin(below, inner.name)
                return replace(found, through=(*found.through, (body, source)))
        raise Error(
            f"{name!r} is computed, or comes from rows that were grouped, merged or pivoted, so it "
            "is no column of a table to predict. Use PREDICT in the inner query instead."
        )

    def carry(self, origin: Origin, hidden: str) -> exp.Column:
        """A hidden column of the base table, as the outermost SELECT can name it."""
        source: exp.Expr = origin.source
        self.hide(source, hidden)
        for select, reader in origin.through:
            # One name for one value, or GROUP BY would not know it again.
            if (key := (id(source), hidden)) not in self._carried:
                self._carried[key] = self.publish(select, [column_of(source, hidden)])
            source, hidden = reader, self._carried[key]
        return column_of(source, hidden)

    def publish(self, query: exp.Expr, values: list[exp.Expr]) -> str:
        """Adds a hidden column to a query, with a value for each of its branches."""
        name = self.new_name()
        for select, value in zip(branches(query), values, strict=True):
            self._check_ordinals(select)
            select.append("expressions", exp.alias_(value, name, quoted=True))
        for source in self.tree.find_all(exp.Table, exp.Subquery, exp.Lateral):
            if body_of(source) is query:
                self.hide(source, name)
            elif (cte := cte_of(source)) and cte.this.unnest() is query:
                raise Error(f"{cte.alias} is both pivoted and predicted. Give each its own CTE.")
        return name

    def hide(self, source: exp.Expr, name: str) -> None:
        if name not in (names := self.hidden.setdefault(id(source), [])):
            names.append(name)

    def no_table(self, source: exp.Expr) -> Error:
        known = [table.name for table in self.library.schema.tables]
        if (
            is_named(source)
            and not source.args.get("pivots")
            and source.name.lower() not in self._temporary()
        ):
            return unknown("table", source.name, known)
        return Error(
            "semdb predicts the columns of the database's own tables, not of files, functions, "
            "VALUES or temporary tables. Load the rows first, with db.load or CREATE TABLE."
        )

    def _check_ordinals(self, select: exp.Expr) -> None:
        """`ORDER BY 3` of two columns must not come to mean a hidden one."""
        for key in order.expressions if (order := select.args.get("order")) else ():
            if key.this.is_int and int(key.this.name) > len(self.outputs(select) or []):
                raise Error(f"ORDER BY {key.this.name} is beyond the SELECT's last column.")

    def _spelt_out(self, select: exp.Select, item: exp.Expr) -> list[tuple[str, exp.Expr]] | None:
        if isinstance(item, exp.Columns) and item.this.is_string:
            every = self._spelt_out(select, exp.Star())
            try:
                return every and [pair for pair in every if re.search(item.this.name, pair[0])]
            except re.error:
                return None
        item = item.this if isinstance(item, exp.Columns) else item
        star = item.this if isinstance(item, exp.Column) else item
        if not isinstance(star, exp.Star) or star.args.get("ilike"):
            return None
        left_out = {
            (c.text("table").lower(), c.name.lower()) for c in star.args.get("except_") or []
        }
        replaced = {a.alias.lower(): a.this for a in star.args.get("replace") or []}
        renamed = {a.this.name.lower(): a.alias for a in star.args.get("rename") or []}
        found: list[tuple[str, exp.Expr]] = []
        for source in sources(select):
            alias, join = alias_of(source).lower(), source.parent
            if item is not star and item.text("table").lower() != alias:
                continue
            if only_filters(source):
                continue
            if (names := self.names(source)) is None:
                return None
            earlier = {name.lower() for name, _ in found}
            for name in names:
                key = name.lower()
                merged = key in earlier and isinstance(join, exp.Join) and key in using(join, key)
                if not merged and not left_out & {("", key), (alias, key)}:
                    found.append(
                        (renamed.get(key, name), replaced.get(key) or column_of(source, name))
                    )
        return found

    def _bound_names(self, source: exp.Expr) -> list[str] | None:
        """What DuckDB says of a file, function or temporary table that stands on its own."""
        alone = source.copy()
        alone.set("joins", None)
        sql, connection = f"FROM {write(alone)}", self.library.connection

        def bind() -> list[str] | None:
            try:
                return connection.duck.sql(sql).columns if parses(sql) else None
            except duckdb.Error:
                return None

        if sql not in self._bound:
            asks = not (cte_of(source) or source.find(exp.Select, exp.Placeholder))
            self._bound[sql] = bind() if asks else None
        return self._bound[sql] or source.alias_column_names or None

    def _temporary(self) -> set[str]:
        connection = self.library.connection
        query = (
            "SELECT lower(table_name) FROM information_schema.tables WHERE table_catalog = 'temp'"
        )
        return connection.remember(
            "temporary", lambda: {name for (name,) in connection.rows(query)}
        )
