"""One mention of a base table, with the answers joined to it as hidden columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from semdb.plan import Answers, Path, Wanted, complete
from semdb.sql.parsing import parse, verbatim
from semdb.sql.scopes import Origin, Scopes
from semdb.sql.sources import replace_source
from semdb.tables.quoting import quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW, numbered

if TYPE_CHECKING:
    import pyarrow as pa


class Completion:
    def __init__(self, scopes: Scopes, origin: Origin, rows: pa.Table | None) -> None:
        self._scopes, self._source, self._table, self._rows = (
            scopes,
            origin.source,
            origin.table,
            rows,
        )
        self._answers: dict[tuple[Path, Wanted], tuple[str, Answers]] = {}
        self._columns: dict[str, str] = {}

    def add(self, path: Path, wanted: Wanted, part: str, bar: float | None = None) -> str:
        """The name of a new hidden column that holds one part of the answer."""
        a, answers = self._answers_to(path, wanted)
        own = "NULL" if answers.are_complete else f"t.{quote(path.column.name)}"
        kept = "true" if bar is None else f"{a}.confidence >= {bar!r}"
        candidates = f"CASE WHEN {own} IS NOT NULL THEN [{own}] END"
        answered, otherwise = {
            "predict": (f"CASE WHEN {kept} THEN {a}.value END", own),
            "mark": (f"CASE WHEN {a}.predicted AND {kept} THEN {a}.confidence END", "NULL"),
            "confidence": (f"{a}.confidence", f"CASE WHEN {own} IS NOT NULL THEN 1 END"),
            "evidence": (f"{a}.evidence", f"CASE WHEN {own} IS NOT NULL THEN 'recorded' END"),
            "predict_range": (
                f"[{a}.low, {a}.high]",
                f"CASE WHEN {own} IS NOT NULL THEN [{own}, {own}] END",
            ),
            "odds": (
                f"{{'among': {a}.candidates, 'chances': {a}.chances, 'rest': {a}.rest}}",
                f"{{'among': {candidates}, 'chances': [1::DOUBLE], 'rest': 0::DOUBLE}}",
            ),
        }[part]
        name = self._scopes.new_name()
        self._columns[name] = f"CASE WHEN {a}.row IS NULL THEN {otherwise} ELSE {answered} END"
        return name

    def probability(self, path: Path, odds: exp.Column, value: exp.Expr) -> exp.Expr:
        """The chance of a value: a candidate's own, or else its share of what those leave."""
        answers = self._answers_to(path, Wanted())[1]
        connection, column = self._scopes.library.connection, path.column
        same = (
            "lower(trim(CAST({} AS VARCHAR)))"
            if column.type == "VARCHAR"
            else f"TRY_CAST({{}} AS {column.type})"
        )
        cell = quote(column.name)
        shares = connection.arrow(f"""
            SELECT {same.replace("{}", cell)} AS "semdb value", count(*) / sum(count(*)) OVER () AS "semdb share"
            FROM {recorded(connection, answers.table)} WHERE {cell} IS NOT NULL GROUP BY 1""")
        asked, among = same.replace("{}", "$asked"), same.replace("{}", "semdb_candidate")
        share = (
            f'(SELECT "semdb share" FROM {connection.lend(shares)} WHERE "semdb value" = {asked})'
        )
        place = f"list_position([{among} FOR semdb_candidate IN $odds['among']], {asked})"
        template = parse(f"""
            CASE WHEN $odds['among'] IS NOT NULL AND $asked IS NOT NULL
            THEN coalesce($odds['chances'][{place}], $odds['rest'] * {share}, 0) END""")
        return exp.replace_placeholders(template, odds=odds, asked=exp.paren(value))

    def join(self) -> None:
        hidden = "".join(f", {sql} AS {quote(name)}" for name, sql in self._columns.items())
        joins = "".join(
            f" LEFT JOIN {answers.sql} {a} ON {a}.row = t.{ROW}"
            for a, answers in self._answers.values()
        )
        if not self._table.find("rowid"):
            hidden += f", t.{ROW} AS rowid"
            self._scopes.hide(self._source, "rowid")
        # The join would shuffle the rows, which people expect in the table's order.
        query = f"SELECT t.* EXCLUDE ({ROW}){hidden} FROM {numbered(self._table)} t{joins} ORDER BY t.{ROW}"
        replace_source(self._source, verbatim(query), self._source.alias_column_names)

    def _answers_to(self, path: Path, wanted: Wanted) -> tuple[str, Answers]:
        if (path, wanted) not in self._answers:
            answers = complete(self._scopes.library, path, self._rows, wanted)
            self._answers[path, wanted] = f"a{len(self._answers)}", answers
        return self._answers[path, wanted]
