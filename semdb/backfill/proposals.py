"""What would be written into a table's gaps, and what would be left alone and why."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real

import pyarrow as pa

from semdb.backfill.change import Cells, changed_rows
from semdb.backfill.constraints import Constraints
from semdb.backfill.inapplicable import inapplicable
from semdb.errors import Error
from semdb.plan import Wanted
from semdb.plan.answers import answers_for
from semdb.relations.lesson import TooLittle
from semdb.relations.library import Library
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote
from semdb.tables.recorded import confidence_column
from semdb.tables.rows import ROW, generated, numbered
from semdb.tables.schema import Column, Table

Columns = str | Iterable[str] | None
UNSURE = "the confidence is below"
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


def chosen(table: Table, columns: Columns) -> list[Column]:
    """The named columns, or for "*" all that have gaps."""
    if is_all(columns):
        marks = {confidence_column(table, column) for column in table.columns}
        return [c for c in table.columns if c.filled < table.rows and c not in marks]
    names = columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    if not (found := list(dict.fromkeys(table.column(str(name)) for name in names))):
        raise Error('Name at least one column, or "*" for all.')
    return found


def propose(
    library: Library, table: Table, columns: Sequence[Column], terms: Terms
) -> list[Proposal]:
    connection, proposals = library.connection, []
    constraints, accepted = Constraints(connection, table), Cells()
    for column in columns:
        proposal = _proposal(library, table, column, terms)
        if proposal.cells:
            # A constraint may span columns, so each is tried beside those before it.
            rows = changed_rows(connection, table, {**accepted, column: proposal.cells})
            refusals = constraints.refusals(column, rows)
            proposal.cells = proposal.without(connection, proposal.cells, refusals)
            accepted[column] = proposal.cells
        proposals.append(proposal)
    return proposals


def _proposal(library: Library, table: Table, column: Column, terms: Terms) -> Proposal:
    connection, proposal = library.connection, Proposal(column)
    query = f"SELECT {ROW} AS row FROM {numbered(table)} WHERE {quote(column.name)} IS NULL"
    if not (gaps := connection.arrow(query)):
        return proposal
    if reason := _never(connection, table, column, terms):
        return proposal.leave(reason, len(gaps))
    if not terms.all_gaps and column.filled:
        barred = {
            f"they may not apply: {reason} (all_gaps=True fills them)": rows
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
    bar = terms.min_confidence
    proposal.cells = connection.arrow(f"""
        SELECT row, value, confidence, evidence FROM {answers.sql}
        WHERE value IS NOT NULL AND {"true" if bar is None else f"confidence >= {float(bar)!r}"}
        ORDER BY row""")
    reason = "there is no prediction" if bar is None else f"{UNSURE} {bar}"
    return proposal.leave(reason, len(gaps) - proposal.filled)


def _never(connection: Connection, table: Table, column: Column, terms: Terms) -> str | None:
    """Why none of the column's gaps may be filled, however good the prediction."""
    if column.name in generated(connection, table):
        return "it is a generated column"
    beside = table.find(f"{column.name}_confidence")
    if terms.marked and beside and beside.filled and not confidence_column(table, column):
        return f"{beside.name} is needed to mark predictions, but holds something else (rename it)"
    return _NEVER.get(column.role) if column.filled else None
