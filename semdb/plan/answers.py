"""One hop: answers for the cells of a column that hold no recorded value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.relations.lesson import FEWEST_EXAMPLES
from semdb.relations.library import Library
from semdb.relations.selection import among_rows
from semdb.tables.quoting import quote
from semdb.tables.recorded import predicted_cells
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.values import is_measured, typed_sql

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa


@dataclass(frozen=True)
class Wanted:
    """How to put the doubt about a number or date."""

    tolerance: float | None = None
    level: float | None = None


@dataclass(frozen=True)
class Answers:
    """A subquery with a line for each row whose answer is not simply its own recorded cell.

    Its columns are `row`, `value`, `confidence`, `evidence` and `predicted`; for a category
    `candidates`, their `chances`, and `rest`, which times the share of any other value among
    the recorded ones is that value's chance; for a number or date `low` and `high`.
    """

    sql: str
    are_complete: bool
    """Whether rows without a line have no answer, rather than their own cell."""


def answers_for(
    library: Library, table: Table, column: Column, rows: pa.Table | None, wanted: Wanted
) -> Answers:
    """For `rows`, a table of one column, or for all."""
    connection, cell = library.connection, quote(column.name)
    among = among_rows(connection, rows)
    parts = []
    [gaps] = connection.arrays(
        f"SELECT {ROW} FROM {numbered(table)} WHERE {cell} ISNULL AND {among}"
    )
    gaps.sort()
    written = predicted_cells(connection, table, column)
    # A column that a path filled has no recorded value, yet its cells can be asked about.
    can_learn = written is None or column.filled - len(written) >= FEWEST_EXAMPLES
    if len(gaps) and can_learn:
        parts.append(_predicted(library, table, column, gaps, wanted))
    if written is not None:
        source = f"""(
            SELECT {ROW}, t.{cell}, w.confidence, w.evidence FROM {numbered(table)} t
            JOIN {connection.lend(written)} w ON w.row = {ROW} WHERE {among})"""
        ranges = None
        if wanted.level is not None and can_learn:
            ranges = _predicted(library, table, column, written["row"].to_numpy(), wanted)
        parts.append(_as_written(column, source, ranges))
    if not parts:
        none = f"SELECT {ROW}, {cell}, 1 AS confidence, '' AS evidence FROM {numbered(table)}"
        parts.append(_as_written(column, f"({none} LIMIT 0)"))
    return Answers(f"({' UNION ALL BY NAME '.join(parts)})", False)


def _predicted(
    library: Library, table: Table, column: Column, rows: np.ndarray, wanted: Wanted
) -> str:
    relation = library.relation(table, column)
    found = relation.predict(rows)
    if scale := relation.record.scale:
        found = scale.with_doubt(found, wanted.tolerance, wanted.level)
        more = f"{typed_sql(column, 'low')} AS low, {typed_sql(column, 'high')} AS high"
    else:
        candidates = f"[{typed_sql(column, 'c')} FOR c IN candidates::VARCHAR[]]"
        more = f"{candidates} AS candidates, chances::DOUBLE[] AS chances, rest"
    return f"""
        SELECT row, {typed_sql(column, "value")} AS value, confidence, evidence,
            true AS predicted, {more}
        FROM {library.connection.lend(found)}"""


def _as_written(column: Column, source: str, ranges: str | None = None) -> str:
    """Predictions that stand in the table keep the value and confidence that were logged."""
    cell = f"w.{quote(column.name)}"
    join, more = "", f"[{cell}] AS candidates, [w.confidence] AS chances, 1 - w.confidence AS rest"
    if is_measured(column):
        more = f"NULL::{column.type} AS low, NULL::{column.type} AS high"
        if ranges:
            join = f"JOIN ({ranges}) r ON r.row = w.{ROW}"
            more = f"least(r.low, {cell}) AS low, greatest(r.high, {cell}) AS high"
    return f"""
        SELECT w.{ROW} AS row, {cell} AS value, w.confidence::DOUBLE AS confidence,
            w.evidence AS evidence, true AS predicted, {more}
        FROM {source} w {join}"""
