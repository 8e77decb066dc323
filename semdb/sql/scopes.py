"""Which table a name in a query belongs to, and how to carry an extra column up to that name."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from sqlglot import exp

from semdb.errors import Error, unknown
from semdb.relations.library import Library
from semdb.sql.sources import (
    alias_of,
    body_of,
    column_of,
    cte_of,
    is_named,
    merges_rows,
    shared,
    sources,
    stars,
    using,
)
from semdb.tables.schema import Table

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
        self._numbers = count(1)

    def new_name(self) -> str:
        return f"{HIDDEN}{next(self._numbers)}"

    def base(self, source: exp.Expr) -> Table | None:
        if not is_named(source) or cte_of(source) or source.args.get("pivots"):
            return None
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
            return source.alias_column_names or None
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
            if item.is_star and isinstance(item, exp.Star | exp.Column):
                if (spelt := self._spelt_out(query, item)) is None:
                    return None
                found += spelt
            elif any(c.parent_select is query for c in item.find_all(exp.Columns)):
                return None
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
            if isinstance(inner, exp.Column):
                if below := self.find([body], inner.table, inner.name):
                    found = self.origin(below, inner.name)
                    return Origin(
                        found.source, found.table, found.column, (*found.through, (body, source))
                    )
        raise Error(
            f"{name!r} is computed, or comes from rows that were grouped, merged or pivoted, so it "
            "is no column of a table to predict. Use PREDICT in the inner query instead."
        )

    def carry(self, origin: Origin, hidden: str) -> exp.Column:
        """A hidden column of the base table, as the outermost SELECT can name it."""
        source: exp.Expr = origin.source
        self.hide(source, hidden)
        for select, reader in origin.through:
            inner, hidden, source = column_of(source, hidden), self.new_name(), reader
            self.publish(select, inner, hidden)
        return column_of(source, hidden)

    def publish(self, select: exp.Select, value: exp.Expr, hidden: str) -> None:
        """Adds a column to a SELECT that no star of its readers will show."""
        select.append("expressions", exp.alias_(value, hidden, quoted=True))
        for reader in list(self.tree.find_all(exp.Select)):
            for source in sources(reader):
                if body_of(source) is select:
                    self.hide(source, hidden)

    def hide(self, source: exp.Expr, hidden: str) -> None:
        for star in stars(source.parent_select, source) if source.parent_select else ():
            star.append("except_", column_of(source, hidden))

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

    def _spelt_out(self, select: exp.Select, item: exp.Expr) -> list[tuple[str, exp.Expr]] | None:
        star = item.this if isinstance(item, exp.Column) else item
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
            if isinstance(join, exp.Join) and join.kind in ("SEMI", "ANTI"):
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

    def _temporary(self) -> set[str]:
        connection = self.library.connection
        query = (
            "SELECT lower(table_name) FROM information_schema.tables WHERE table_catalog = 'temp'"
        )
        return connection.remember(
            "temporary", lambda: {name for (name,) in connection.rows(query)}
        )
