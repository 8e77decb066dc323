"""Rows, with a mark on each cell that is a prediction."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from semdb.errors import Error
from semdb.tables.quoting import quote
from semdb.tables.scratch import scratch

if TYPE_CHECKING:
    import duckdb
    import pandas as pd
    import polars as pl
    import pyarrow as pa

# Arrow cannot hold these types whole, so they travel as text.
_AS_TEXT = re.compile(r"\b(TIME WITH TIME ZONE|BIT|BIGNUM|UHUGEINT)\b")
_SAME_IN_ARROW = re.compile(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT)|DOUBLE|VARCHAR|BOOLEAN")
FEW_ROWS = 1000


def _mixed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    return pc.if_else(cells.is_valid(), float("nan"), None)


def _unfit(library: str, error: Exception) -> Error:
    return Error(f"{library} cannot hold a column of this result. Cast it in the query. ({error})")


@dataclass(repr=False, eq=False)
class Result:
    """The rows are all here, so it outlives its database."""

    _table: pa.Table
    sql: str = ""
    """The semdb SQL that ran."""
    _types: list[str] | None = None
    _marks: dict[int, pa.ChunkedArray] = field(default_factory=dict)
    """By column: NULL for a recorded cell, else its confidence, or NaN if it has none."""
    _readings: Sequence[str] = ()
    reading: str = ""
    """How the question was read, if it was one in English."""
    _evidence: dict[int, pa.ChunkedArray] = field(default_factory=dict)

    @classmethod
    def of(cls, relation: duckdb.DuckDBPyRelation | None, sql: str) -> Result:
        if relation is None:
            import pyarrow as pa

            return cls(pa.table({}), sql)
        names, types = relation.columns, [str(kind) for kind in relation.types]
        if any(map(_AS_TEXT.search, types)):
            cells = (
                f"#{i}" + "::VARCHAR" * bool(_AS_TEXT.search(t)) for i, t in enumerate(types, 1)
            )
            return cls(
                relation.project(", ".join(cells)).to_arrow_table().rename_columns(names),
                sql,
                types,
            )
        return cls(relation.to_arrow_table(), sql, types)

    def marked(
        self, marks: list[str | bool], hidden: str, readings: list[str], evidence: list[str | bool]
    ) -> Result:
        """Without its hidden columns, some of which mark the others or hold their evidence."""
        shown = [i for i, name in enumerate(self.columns) if not name.startswith(hidden)]
        rows = self._table.select(shown)
        # Where the columns could not be traced, any of them may hold predictions.
        marks = marks if len(marks) == len(shown) else [True] * len(shown)
        found = {
            i: self._table[mark] if isinstance(mark, str) else _mixed(rows[i])
            for i, mark in enumerate(marks)
            if mark
        }
        types = self._types and [self._types[i] for i in shown]
        whys = {i: self._table[name] for i, name in enumerate(evidence) if isinstance(name, str)}
        whys = whys if len(evidence) == len(shown) else {}
        return Result(rows, self.sql, types, found, readings, _evidence=whys)

    @property
    def columns(self) -> list[str]:
        return self._table.column_names

    @property
    def predicted(self) -> pd.DataFrame:
        """Like `df()`, with True in each cell that is a prediction or is computed from one."""
        import pandas as pd

        frame = pd.DataFrame(False, pd.RangeIndex(len(self)), pd.RangeIndex(len(self.columns)))
        for place, marks in self._marks.items():
            frame[place] = marks.is_valid().to_numpy()
        return frame.set_axis(self._distinct_names(), axis=1)

    @property
    def rests_on_predictions(self) -> bool:
        """Whether the query asked for predictions, be it only to choose its rows."""
        return bool(self._readings)

    def arrow(self) -> pa.Table:
        return self._table

    def df(self) -> pd.DataFrame:
        import duckdb

        try:
            return self.relation().df() if self.columns else self._table.to_pandas()
        except duckdb.Error as error:
            raise _unfit("pandas", error) from None

    def pl(self) -> pl.DataFrame:
        try:
            import polars
        except ImportError:
            raise Error("pl() needs Polars: pip install polars") from None
        table = self._table.rename_columns(names := self._distinct_names())
        for at, name in enumerate(names):
            if table[at].type == "month_day_nano_interval":  # as pandas has it: 30 days a month
                spans = self.relation().project(f"epoch_us({quote(name)})").to_arrow_table()[0]
                table = table.set_column(at, name, spans.cast("duration[us]"))
        try:
            return polars.DataFrame(table)
        except polars.exceptions.PolarsError as error:
            raise _unfit("Polars", error) from None

    def fetchall(self) -> list[tuple[Any, ...]]:
        simple = all(map(_SAME_IN_ARROW.fullmatch, self._types or []))
        if not self.columns or (simple and len(self) <= FEW_ROWS):
            return list(zip(*(column.to_pylist() for column in self._table.columns), strict=True))
        return self.relation().fetchall()

    def with_confidence(self) -> Result:
        """With `NAME_confidence` beside each column that holds predictions, unless it is there.

        A column computed from several predictions gets `NAME_predicted`, true or false.
        """
        from semdb.result.confidence import with_confidence

        names = self._distinct_names()
        table, types = self._table, self._types and list(self._types)
        for place, marks in self._marks.items():
            if found := with_confidence(table, place, names[place], marks):
                table, at = found
                if types:
                    types[at : at + 1] = ["BOOLEAN" if table[at].type == "bool" else "DOUBLE"]
        return replace(self, _table=table, _types=types)

    def explain(self) -> str:
        """How each name was read, and which cells are predictions."""
        lines = [f"Read as: {self.reading}"] * bool(self.reading) + list(self._readings)
        for place, marks in self._marks.items():
            count = len(marks) - marks.null_count
            lines.append(
                f"{self.columns[place]}: {count:,} of {len(self):,} cells rest on predictions"
            )
        return "\n".join(lines) or "Nothing was predicted."

    def cells(self, most: int | None = None) -> Iterator[list[tuple[str | None, float | None]]]:
        """For showing: each cell of the first rows as text, with its mark."""
        first = replace(self, _table=self._table[:most])
        if self.columns:
            texts = first.relation().project("COLUMNS(*)::VARCHAR").fetchall()
            marks = {place: marks[:most].to_pylist() for place, marks in self._marks.items()}
            for i, row in enumerate(texts):
                yield [(text, marks[p][i] if p in marks else None) for p, text in enumerate(row)]

    def evidence(self, most: int) -> dict[int, list[str | None]]:
        """For showing: by column, why its first cells were predicted, where that is known."""
        found, names = dict(self._evidence), self.columns
        for place in self._marks.keys() - found.keys():
            for name in ("evidence", f"{names[place]}_evidence"):
                if name in names and (name != "evidence" or len(self._marks) == 1):
                    found[place] = self._table[names.index(name)]
        return {p: [why and str(why) for why in c[:most].to_pylist()] for p, c in found.items()}

    def _distinct_names(self) -> list[str]:
        return self.relation().columns if self.columns else []

    def relation(self) -> duckdb.DuckDBPyRelation:
        """The rows as a DuckDB relation, apart from any database."""
        relation = scratch().from_arrow(self._table)
        if self._types is None:
            return relation
        typed = zip(map(quote, relation.columns), self._types, strict=True)
        return relation.project(
            ", ".join(f"CAST({name} AS {kind}) AS {name}" for name, kind in typed)
        )

    def __len__(self) -> int:
        return len(self._table)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self.fetchall())

    def __repr__(self) -> str:
        from semdb.result.text import as_table

        return as_table(self)

    def _repr_html_(self) -> str:
        from semdb.result.html import as_html
        from semdb.result.markup import page

        return page(as_html(self))
