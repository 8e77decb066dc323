"""One mention of a base table, with the answers joined to it as hidden columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from semdb.plan import Answers, Path, Wanted, complete
from semdb.relations.selection import FEW_ROWS, among_rows
from semdb.sql.lookups import stands_alone
from semdb.sql.nodes import verbatim
from semdb.sql.parsing import parse
from semdb.sql.rules.categories import Category
from semdb.sql.scopes import Origin, Scopes
from semdb.sql.sources import replace_source
from semdb.tables.quoting import quote
from semdb.tables.rows import ROW, numbered

if TYPE_CHECKING:
    import pyarrow as pa


class Completion:
    def __init__(self, scopes: Scopes, origin: Origin, rows: pa.Table | None) -> None:
        self._scopes, self._rows = scopes, rows
        self._source, self._table = origin.source, origin.table
        is_spared = rows is not None and len(rows) <= FEW_ROWS and stands_alone(origin.source)
        self._read = among_rows(scopes.library.connection, rows if is_spared else None)
        """The rows to read: only the few that are kept, lest the table be searched again."""
        self._answers: dict[tuple[Path, Wanted], tuple[str, Answers]] = {}
        self._lent_shares: dict[Path, str] = {}
        self._columns: dict[str, str] = {}
        """Each hidden column's name, by its SQL."""
        assert origin.source.parent_select is not None
        named = {c.name.lower() for c in origin.source.parent_select.find_all(exp.Column)}
        if "rowid" in named and not self._table.find("rowid"):  # a subquery has none of its own
            self._columns[f"t.{ROW}"] = "rowid"
            scopes.hide(self._source, "rowid")

    def add(self, path: Path, wanted: Wanted, part: str, bar: float | None = None) -> str:
        """The name of the hidden column that holds one part of the answer."""
        a, answers = self._answers_to(path, wanted)
        own = "NULL" if answers.are_complete else f"t.{quote(path.column.name)}"
        kept = "true" if bar is None else f"{a}.confidence >= {bar!r}"
        mark = f"coalesce({a}.confidence, 'NaN')"
        candidates = f"CASE WHEN {own} IS NOT NULL THEN [{own}] END"
        answered, otherwise = {
            "predict": (f"CASE WHEN {kept} THEN {a}.value END", own),
            "mark": (f"CASE WHEN {a}.predicted AND {kept} THEN {mark} END", "NULL"),
            "confidence": (f"{a}.confidence", f"CASE WHEN {own} IS NOT NULL THEN 1 END"),
            "evidence": (f"{a}.evidence", f"CASE WHEN {own} IS NOT NULL THEN 'recorded' END"),
            "predict_range": (
                f"CASE WHEN {a}.low IS NOT NULL THEN [{a}.low, {a}.high] END",
                f"CASE WHEN {own} IS NOT NULL THEN [{own}, {own}] END",
            ),
            "range mark": (f"CASE WHEN {a}.predicted THEN {wanted.level}::DOUBLE END", "NULL"),
            "odds": (
                f"{{'among': {a}.candidates, 'chances': {a}.chances, 'rest': {a}.rest}}",
                f"{{'among': {candidates}, 'chances': [1::DOUBLE], 'rest': 0::DOUBLE}}",
            ),
        }[part]
        sql = f"CASE WHEN {a}.row IS NULL THEN {otherwise} ELSE {answered} END"
        return self._columns.setdefault(sql, self._scopes.new_name())

    def probability(self, path: Path, odds: exp.Column, value: exp.Expr) -> exp.Expr:
        """The chance of a value: a candidate's own, or else its share of what those leave."""
        library = self._scopes.library
        category = Category.at(library, path)
        share = "0"  # a path's candidates are all that it may give
        if path.is_column and category.shares is not None:
            if path not in self._lent_shares:
                self._lent_shares[path] = library.connection.lend(category.shares)
            shares = self._lent_shares[path]
            share = f'(SELECT "semdb share" FROM {shares} WHERE "semdb value" = $asked)'
        each = category.form.replace("$value", "semdb_each")
        place = f"list_position([{each} FOR semdb_each IN $odds['among']], $asked)"
        template = parse(f"""
            CASE WHEN $odds['among'] NOTNULL AND $odds['rest'] NOTNULL AND $given NOTNULL
            THEN coalesce($odds['chances'][{place}], $odds['rest'] * {share}, 0) END""")
        return exp.replace_placeholders(
            template, odds=odds, given=exp.paren(value), asked=category.comparable(value)
        )

    def join(self) -> None:
        hidden = "".join(f", {sql} AS {quote(name)}" for sql, name in self._columns.items())
        joins = "".join(
            f" LEFT JOIN {answers.sql} {a} ON {a}.row = t.{ROW}"
            for a, answers in self._answers.values()
        )
        # The join would shuffle the rows, which people expect in the table's order.
        query = f"""SELECT t.* EXCLUDE ({ROW}){hidden}
            FROM (FROM {numbered(self._table)} WHERE {self._read}) t{joins} ORDER BY t.{ROW}"""
        replace_source(self._source, verbatim(query), self._source.alias_column_names)

    def _answers_to(self, path: Path, wanted: Wanted) -> tuple[str, Answers]:
        if (path, wanted) not in self._answers:
            answers = complete(self._scopes.library, path, self._rows, wanted)
            self._answers[path, wanted] = f"a{len(self._answers)}", answers
        return self._answers[path, wanted]
