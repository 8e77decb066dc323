"""What a table's constraints would refuse. Asked first, since a refusal aborts the transaction."""

from __future__ import annotations

import re
from dataclasses import dataclass

from semdb.tables.connection import Connection
from semdb.tables.quoting import quote, quote_all
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Table


@dataclass(frozen=True)
class _Rule:
    table: str
    kind: str
    columns: list[str]
    terms: list[str]
    """A check's condition, or the expressions that must be unique or found in the parent."""
    parent: str | None = None
    parent_columns: tuple[str, ...] = ()


class Constraints:
    def __init__(self, connection: Connection, table: Table) -> None:
        *self._home, name = table.parts
        here = "database_name = ? AND schema_name = ?"
        rules = [
            _Rule(owner, kind, columns, [check] if check else [*map(quote, columns)], *parent)
            for owner, kind, columns, check, *parent in connection.rows(
                "SELECT table_name, constraint_type, constraint_column_names, expression,"
                f" referenced_table, referenced_column_names FROM duckdb_constraints() WHERE {here}"
                " AND constraint_type <> 'NOT NULL'",
                self._home,
            )
        ]
        indexes = [
            _Rule(name, "UNIQUE" if is_unique else "INDEX", _named_in(table, terms), terms)
            for is_unique, terms in connection.rows(
                "SELECT is_unique, expressions::VARCHAR[] FROM duckdb_indexes()"
                f" WHERE {here} AND table_name = ?",
                table.parts,
            )
        ]
        self._has_index = bool(indexes)
        self._own = [rule for rule in rules + indexes if rule.table == name]
        self._children = [rule for rule in rules if (rule.parent or "").lower() == name.lower()]

    def moves_rows(self, column: Column) -> bool:
        """Whether DuckDB updates the column by deleting the row and inserting it again."""
        checks = [rule.columns for rule in self._on(column) if rule.kind == "CHECK"]
        updated = {name.lower() for names in [[column.name], *checks] for name in names}
        indexed = (name for rule in self._own if rule.kind != "CHECK" for name in rule.columns)
        return any(name.lower() in updated for name in indexed)

    def allow_dropping(self, column: Column) -> bool:
        """DuckDB drops no column of a table that has an index or is referred to."""
        return not (self._has_index or self._children or self._on(column))

    def refusals(self, column: Column, rows: str) -> dict[str, str]:
        """Each reason to refuse the column's cells in `rows`, with a query for the rows it bars."""
        found = {}
        for rule in self._on(column):
            terms = ", ".join(rule.terms)
            filled = " AND ".join(f"({term}) IS NOT NULL" for term in rule.terms)
            if rule.kind == "CHECK":
                found[f"the value would break CHECK {terms}"] = f"WHERE NOT ({terms})"
            elif rule.kind == "UNIQUE":
                found[f"the value would break UNIQUE ({', '.join(rule.columns)})"] = (
                    f"WHERE {filled} QUALIFY count(*) OVER (PARTITION BY {terms}) > 1"
                )
            elif rule.parent:
                known = self._among(rule.columns, rule.parent, list(rule.parent_columns))
                found[f"the value is not in {rule.parent}"] = f"WHERE {filled} AND NOT {known}"
        for rule in self._children if self.moves_rows(column) else ():
            reason = f"DuckDB cannot update an indexed column in a row that {rule.table} refers to"
            known = self._among(list(rule.parent_columns), rule.table, rule.columns)
            found[reason] = f"WHERE {known}"
        return {reason: f"SELECT {ROW} FROM {rows} t {where}" for reason, where in found.items()}

    def _on(self, column: Column) -> list[_Rule]:
        return [rule for rule in self._own if column.name.lower() in map(str.lower, rule.columns)]

    def _among(self, columns: list[str], other: str, theirs: list[str]) -> str:
        same = f"({quote_all(columns, 't')}) = ({quote_all(theirs, 'o')})"
        return f"EXISTS (FROM {quote(*self._home, other)} o WHERE {same})"


def _named_in(table: Table, terms: list[str]) -> list[str]:
    text = " ".join(terms).replace('""', '"')
    names = (column.name for column in table.columns)
    return [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.I)]
