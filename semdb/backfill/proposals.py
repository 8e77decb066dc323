"""What would be written into a table's gaps, and what would be left alone and why."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real

import pyarrow as pa
import pyarrow.compute as pc

from semdb.backfill.change import Cells, changed_rows
from semdb.backfill.constraints import Constraints
from semdb.backfill.derived import column_for, disagrees, path_called
from semdb.backfill.inapplicable import inapplicable, written_blanks
from semdb.backfill.report import UNSURE
from semdb.errors import Error
from semdb.plan import Path, Wanted, complete
from semdb.plan.answers import answers_for
from semdb.relations.lesson import TooLittle
from semdb.relations.library import Library
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote
from semdb.tables.recorded import confidence_column
from semdb.tables.rows import ROW, generated, numbered
from semdb.tables.schema import Column, Table

Columns = str | Iterable[str] | None
_WRITTEN = "they hold '', 'N/A' or the like, which is never written over (make them NULL first)"
_NEVER = {
    "identifier": "it is an identifier",
    "text": "it is free text (if it is not, give it the role 'category')",
    "ignore": "it is ignored",
}


@dataclass(frozen=True)
class Terms:
    """When a prediction is good enough to write."""

    min_confidence: float | None = 0.8
    tolerance: float | None = None
    all_gaps: bool = False
    marked: bool = False
    """Whether filled cells are marked in `COLUMN_confidence`, rather than logged."""

    def __post_init__(self) -> None:
        bar, tolerance = self.min_confidence, self.tolerance
        if bar is not None and not (isinstance(bar, Real) and 0 <= bar <= 1):
            raise Error(f"min_confidence must be from 0 to 1, or None, not {bar!r}.")
        if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 0):
            raise Error(f"tolerance must be a number that is not negative, not {tolerance!r}.")


@dataclass
class Proposal:
    column: Column
    cells: pa.Table | None = None
    """Row, value, confidence and evidence."""
    left: dict[str, int] = field(default_factory=dict)

    @property
    def filled(self) -> int:
        return len(self.cells or ())

    def leave(self, reason: str, count: int) -> Proposal:
        if count:
            self.left[reason] = count
        return self

    def without(self, connection: Connection, cells: pa.Table, barred: dict[str, str]) -> pa.Table:
        """The cells that are not in the rows of any `barred` query. Its key is the reason."""
        for reason, rows in barred.items():
            query = f"FROM {connection.lend(cells)} WHERE row NOT IN ({rows}) ORDER BY row"
            before, cells = len(cells), connection.arrow(query)
            self.leave(reason, before - len(cells))
        return cells


def is_all(columns: object) -> bool:
    return columns is None or (isinstance(columns, str) and columns == "*")


def chosen(library: Library, table: Table, columns: Columns) -> list[Column | Path]:
    """The named columns and paths, or for "*" all columns that have gaps."""
    if is_all(columns):
        marks = {confidence_column(table, column) for column in table.columns}
        blank = written_blanks(library.connection, table)
        gappy = (c for c in table.columns if c.filled < table.rows or c.name in blank)
        return [column for column in gappy if column not in marks]
    names = columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    found = [
        table.find(name) or path_called(library, table, name) or table.column(name)
        for name in map(str, names)
    ]
    if not (found := list(dict.fromkeys(found))):
        raise Error('Name at least one column, or "*" for all.')
    ends = [(each.column if isinstance(each, Path) else each).name.lower() for each in found]
    if twice := [name for name in ends if ends.count(name) > 1]:
        raise Error(f"Two of these would both fill {twice[0]}. Name one of them.")
    return found


def propose(
    library: Library, table: Table, columns: Sequence[Column | Path], terms: Terms
) -> list[Proposal]:
    proposals = [
        _by_path(library, each, terms)
        if isinstance(each, Path)
        else _by_learning(library, table, each, terms)
        for each in columns
    ]
    return allowed(library.connection, table, proposals)


def allowed(connection: Connection, table: Table, proposals: list[Proposal]) -> list[Proposal]:
    """Without the cells that the table's constraints would refuse."""
    constraints, accepted = Constraints(connection, table), Cells()
    for proposal in proposals:
        if proposal.cells and (column := proposal.column) in table.columns:
            # A constraint may span columns, so each is tried beside those before it.
            rows = changed_rows(connection, table, {**accepted, column: proposal.cells})
            refusals = constraints.refusals(column, rows)
            proposal.cells = proposal.without(connection, proposal.cells, refusals)
            accepted[column] = proposal.cells
    return proposals


def _by_learning(library: Library, table: Table, column: Column, terms: Terms) -> Proposal:
    connection, proposal = library.connection, Proposal(column)
    proposal.leave(_WRITTEN, written_blanks(connection, table).get(column.name, 0))
    if not (gaps := _gaps(connection, table, column)):
        return proposal
    if reason := _never(connection, table, column, terms):
        return proposal.leave(reason, len(gaps))
    if not terms.all_gaps and column.filled:
        barred = {
            f"they may not apply: {reason} (all_gaps=True or --all-gaps fills them)": rows
            for reason, rows in inapplicable(connection, table, column).items()
        }
        if not (gaps := proposal.without(connection, gaps, barred)):
            return proposal
    try:
        relation = library.relation(table, column)
        if terms.min_confidence is not None and not relation.record.beats_constant:
            return proposal.leave("it is predicted no better than by a constant guess", len(gaps))
    except TooLittle as problem:
        return proposal.leave(str(problem).rstrip("."), len(gaps))

    answers = answers_for(library, table, column, gaps, Wanted(terms.tolerance))
    return _sure_enough(connection, proposal, gaps, answers.sql, terms)


def _by_path(library: Library, path: Path, terms: Terms) -> Proposal:
    connection, table, column = library.connection, path.table, column_for(path)
    proposal, gaps = Proposal(column), _gaps(connection, table, column)
    if not gaps:
        return proposal
    if reason := _never(connection, table, column, terms):
        return proposal.leave(reason, len(gaps))
    answers = complete(library, path, None if column.filled else gaps, Wanted(terms.tolerance))
    if column.filled and disagrees(library, table, column, answers.sql):
        return proposal.leave("its recorded values differ from the path's answers", len(gaps))
    typed = f"(SELECT * REPLACE (TRY_CAST(value AS {column.type}) AS value) FROM {answers.sql})"
    return _sure_enough(connection, proposal, gaps, typed, terms)


def _gaps(connection: Connection, table: Table, column: Column) -> pa.Table:
    is_empty = f"{quote(column.name)} IS NULL" if column in table.columns else "true"
    return connection.arrow(f"SELECT {ROW} AS row FROM {numbered(table)} WHERE {is_empty}")


def _sure_enough(
    connection: Connection, proposal: Proposal, gaps: pa.Table, answers: str, terms: Terms
) -> Proposal:
    found = connection.arrow(f"""
        SELECT row, value, confidence, evidence FROM {answers}
        WHERE value IS NOT NULL AND row IN (FROM {connection.lend(gaps)}) ORDER BY row""")
    proposal.leave("there is no prediction", len(gaps) - len(found))
    proposal.cells, bar = found, terms.min_confidence
    if bar is not None:
        unmeasured = found["confidence"].null_count
        proposal.cells = found.filter(pc.greater_equal(found["confidence"], float(bar)))
        proposal.leave(f"{UNSURE} {bar}", len(found) - unmeasured - proposal.filled)
        reason = "no example measures the confidence (min_confidence=None fills them)"
        proposal.leave(reason, unmeasured)
    return proposal


def _never(connection: Connection, table: Table, column: Column, terms: Terms) -> str | None:
    """Why none of the column's gaps may be filled, however good the prediction."""
    if column.name in generated(connection, table):
        return "it is a generated column"
    beside = table.find(f"{column.name}_confidence")
    if terms.marked and beside and beside.filled and not confidence_column(table, column):
        return f"{beside.name} is needed to mark predictions, but holds something else (rename it)"
    if column.kind == "other" and column.filled:
        return f"its type, {column.type}, is not one that is predicted"
    return _NEVER.get(column.role) if column.filled else None
