"""What would be written into a table's gaps, and what would be left alone and why."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real

import pyarrow as pa

from semdb.backfill.inapplicable import inapplicable
from semdb.errors import Error
from semdb.plan import Wanted
from semdb.plan.answers import answers_for
from semdb.relations.lesson import TooLittle
from semdb.relations.library import Library
from semdb.tables.quoting import quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Table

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


def propose(
    library: Library, table: Table, columns: str | Sequence[str] | None, terms: Terms
) -> list[Proposal]:
    if columns is None or columns == "*":
        marks = {f"{column.name}_confidence".lower() for column in table.columns}
        chosen = [
            column
            for column in table.columns
            if column.filled < table.rows
            and not (column.role == "ignore" and column.name.lower() in marks)
        ]
    else:
        names = [columns] if isinstance(columns, str) else columns
        chosen = list(dict.fromkeys(table.column(str(name)) for name in names))
    return [_proposal(library, table, column, terms) for column in chosen]


def _proposal(library: Library, table: Table, column: Column, terms: Terms) -> Proposal:
    connection, proposal = library.connection, Proposal(column)
    query = f"SELECT {ROW} AS row FROM {numbered(table)} WHERE {quote(column.name)} IS NULL"
    gaps = connection.arrow(query)

    def leave(reason: str, count: int) -> Proposal:
        if count:
            proposal.left[reason] = count
        return proposal

    if not len(gaps):
        return proposal
    if column.role in _NEVER and column.filled:
        return leave(_NEVER[column.role], len(gaps))
    try:
        relation = library.relation(table, column)
    except TooLittle as problem:
        return leave(str(problem).rstrip("."), len(gaps))

    for reason, rows in {} if terms.all_gaps else inapplicable(connection, table, column).items():
        rest = connection.arrow(f"FROM {connection.lend(gaps)} WHERE row NOT IN ({rows})")
        leave(f"they may not apply: {reason} (all_gaps=True fills them)", len(gaps) - len(rest))
        gaps = rest
    if terms.min_confidence is not None and not relation.record.beats_constant:
        return leave("it is predicted no better than by a constant guess", len(gaps))

    answers = answers_for(library, table, column, gaps, Wanted(terms.tolerance))
    proposal.cells = connection.arrow(f"""
        SELECT row, value, confidence, evidence FROM {answers.sql}
        WHERE value IS NOT NULL AND confidence >= {float(terms.min_confidence or 0)!r} ORDER BY row""")
    return leave(f"{UNSURE} {terms.min_confidence or 0}", len(gaps) - proposal.filled)
