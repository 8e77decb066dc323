"""Tables and cells as SQL, as they were recorded or with predictions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

from semdb.english.catalog import TRUE, Catalog
from semdb.english.meaning import Aggregate, Field, Query, Rows, Term
from semdb.english.writing.text import name, value
from semdb.tables.recorded import predicted_cells
from semdb.tables.schema import Link
from semdb.tables.types import NUMERIC, converted

SPREAD = "each_value"
_FORMULAS = {
    "times": "({} * {})",
    "plus": "({} + {})",
    "minus": "({} - {})",
    "divided by": "({} / nullif({}, 0))",
    "days until": "date_diff('day', {}, {})",
}


@dataclass(frozen=True)
class Cells:
    catalog: Catalog
    is_messy: Callable[[Field], bool]
    qualified: bool
    guessed: frozenset[Field] = frozenset()
    """The columns whose gaps are predicted."""
    spread: Field | None = None
    """A grouping column with gaps. Each row meets each of its values, in the table `SPREAD`."""

    @property
    def recorded(self) -> Cells:
        return replace(self, guessed=frozenset())

    def table(self, table: str, via: Link | None = None) -> str:
        found, alias = self.catalog.tables[table], self._alias(table, via)
        written = name(table) if table == found.parts[-1] else found.sql
        return written if written == alias else f"{written} AS {alias}"

    def join(self, link: Link, via: Link | None = None) -> str:
        child, parent = self.catalog.tables[link.table], self.catalog.tables[link.parent]
        return " AND ".join(
            converted(
                f"{self._alias(link.table)}.{name(a)}", child.column(a).type, parent.column(b).type
            )
            + f" = {self._alias(link.parent, via)}.{name(b)}"
            for a, b in zip(link.columns, link.parent_columns, strict=True)
        )

    def path(self, field: Field) -> str:
        """As the argument of PREDICT and its kin."""
        column = name(field.column) + (f".{name(field.step)}" if field.step else "")
        is_qualified = self.qualified or field.step or field.via
        return f"{self._alias(field.table, field.via)}.{column}" if is_qualified else column

    def is_guessed(self, field: Field) -> bool:
        return bool(field.step) or (field.other is None and self.column_of(field) in self.guessed)

    def is_backfilled(self, field: Field) -> bool:
        table, connection = self.catalog.tables[field.table], self.catalog.library.connection
        return predicted_cells(connection, table, table.column(field.column)) is not None

    def column_of(self, field: Field) -> Field:
        return self.catalog.field(field.table, field.column)

    def stored(self, field: Field) -> str:
        path = self.path(field)
        if self.is_guessed(field):
            return f"PREDICT({path})"
        if self.is_backfilled(field) and not self.catalog.link_of(field):
            return f"CASE WHEN CONFIDENCE({path}) = 1 THEN {path} END"
        return path

    def text(self, field: Field) -> str:
        is_text = self.catalog.profile(field).column.type == "VARCHAR"
        return self.cell(field) if is_text else f"CAST({self.cell(field)} AS VARCHAR)"

    def cell(self, field: Field) -> str:
        """As it is shown and grouped."""
        if field.part == "name":
            labels = (replace(label, via=field.via) for label in self.catalog.labels(field.table))
            return f"concat_ws(' ', {', '.join(map(self.path, labels))})"
        whole = replace(self.column_of(field), via=field.via)
        if field.other is not None:
            return self.recorded.worked_out(whole, field.part, field.other)
        return (
            _part(field.part, self.measure(whole), whole.kind) if field.part else self.stored(field)
        )

    def worked_out(self, field: Field, op: str, other: Field | Decimal | tuple[str, ...]) -> str:
        if isinstance(other, tuple):
            return f"({self.text(field)} IN ({', '.join(map(value, other))}))"
        # Whole numbers of a narrow type would overflow.
        is_narrow = op != "days until" and self.catalog.profile(field).column.kind == "integer"
        one = self.measure(field) + "::HUGEINT" * (is_narrow and op in ("times", "plus", "minus"))
        return _FORMULAS[op].format(one, self.measure(other) if isinstance(other, Field) else other)

    def truth(self, field: Field) -> str:
        if field.step or field.part or self.catalog.profile(field).column.type == "BOOLEAN":
            return self.cell(field)
        return f"(lower(trim({self.stored(field)}::VARCHAR)) IN {TRUE})"

    def measure(self, field: Field, use: str = "") -> str:
        """As it is compared, ordered and summed: numbers and dates kept as text are converted."""
        cell, column = self.cell(field), self.catalog.profile(field).column
        if (
            field.kind == "flag"
            and use not in ("", "count", "min", "max")
            and column.kind not in NUMERIC
        ):
            return f"{self.truth(field)}::INTEGER"
        if field.step or field.part or column.kind in (*NUMERIC, "date", "time"):
            return cell
        if use == "count":
            return self.tidy(field)
        if field.kind == "date":
            return f"TRY_CAST({cell} AS TIMESTAMP)"
        is_ordered = field.kind != "number" and use in ("", "min", "max")
        return cell if is_ordered else f"TRY_CAST({cell} AS DOUBLE)"

    def tidy(self, field: Field) -> str:
        """`Poor`, `poor ` and `POOR` are one value."""
        if field == self.spread:
            return f"{SPREAD}.value"
        cell = self.cell(field)
        return f"lower(trim({cell}))" if self.is_messy(field) else cell

    def similarity(self, field: Field, topic: str) -> str:
        return f"SIMILARITY({self.path(field)}, {value(topic)})"

    def all_of(self, rows: Rows) -> str:
        return f"{self._alias(rows.home)}.*" if self.qualified else "*"

    def identity(self, rows: Rows) -> str:
        keys = self.catalog.keys(rows.home)
        return self.path(keys[0]) if len(keys) == 1 else f"{self._alias(rows.home)}.rowid"

    def headed(self, query: Query, outputs: list[str]) -> list[str]:
        """The outputs, each under a heading of its own."""
        found = []
        for term, sql, heading in zip(query.outputs, outputs, headings(query), strict=True):
            if isinstance(term, Field) and (query.distinct or query.groups):
                is_mixed = query.groups and self.is_messy(term) and term != self.spread
                sql = f"mode({sql})" if is_mixed else self.tidy(term)
            is_own = isinstance(term, Rows) or (
                isinstance(term, Field) and sql == self.path(term) and heading == term.column
            )
            found.append(sql if is_own else f"{sql} AS {name(heading)}")
        return found

    def _alias(self, table: str, via: Link | None = None) -> str:
        # In a subquery, DuckDB takes `doctor.id` for a field of the columns called doctor.
        namesakes = sum(field.column.lower() == table.lower() for field in self.catalog.profiles)
        return name(
            f"{via.columns[0]}_{table}"
            if via
            else table + "_row" * (namesakes > 1 and self.qualified)
        )


def headings(query: Query) -> list[str]:
    plain = [_heading(term) for term in query.outputs]
    if query.share or query.across:
        is_share = query.share or query.across == "share"
        plain[-1] = "percentage" if is_share else f"{query.across}_{plain[-1]}"
    times = Counter(heading.lower() for heading in plain)
    return [
        f"{_owner(term)}_{heading}" if times[heading.lower()] > 1 else heading
        for term, heading in zip(query.outputs, plain, strict=True)
    ]


def _heading(term: Term | None) -> str:
    if isinstance(term, Aggregate):
        return term.function + (f"_{term.of.name}" if isinstance(term.of, Field) else "")
    return term.name if isinstance(term, Field) else ""


def _owner(term: Term) -> str:
    return term.via.columns[0] if isinstance(term, Field) and term.via else term.home


def _part(part: str, whole: str, kind: str) -> str:
    if part == "age" and kind == "date":
        return f"date_sub('year', {whole}, current_date)"
    if part == "age":
        return f"(year(current_date) - {whole})"
    if part == "decade":
        return f"({f'year({whole})' if kind == 'date' else f'{whole}::INTEGER'} // 10 * 10)"
    if part == "weekday":
        return f"dayname({whole})"
    if part in ("year", "month of year"):
        return f"{part.split()[0]}({whole})"
    return f"CAST(date_trunc('{part}', {whole}) AS DATE)"
