"""Filling a frame or a file in one step, with no database to keep."""

from __future__ import annotations

import logging
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, TypeVar

from semdb.backfill import frames, writing
from semdb.backfill.proposals import Terms, chosen, is_all, propose
from semdb.backfill.report import UNSURE, Outcome, Report
from semdb.errors import unknown
from semdb.result.text import harmless
from semdb.tables import sources
from semdb.tables.saving import PathLike
from semdb.tables.schema import Role, Table
from semdb.tables.stated import state_roles
from semdb.workspace import Workspace

Frame = TypeVar("Frame")
log = logging.getLogger("semdb")


def fill(
    frame: Frame,
    columns: Hashable | Iterable[Hashable] | None = None,
    *,
    min_confidence: float | None = 0.8,
    tolerance: float | None = None,
    all_gaps: bool = False,
    roles: Mapping[Any, Role] | None = None,
    space: Any = None,
    world: bool = True,
) -> Frame:
    """A copy of a pandas, Polars or Arrow table with its gaps filled.

    Each filled column gains `COLUMN_confidence`, set on the filled cells only. `roles` corrects
    those that are discovered. What was left is logged as a warning, unless it is only the unsure
    part of a column.
    """
    frames.check_frame(frame)
    terms = Terms(min_confidence, tolerance, all_gaps, marked=True)
    workspace = Workspace(frame, space=space, world=world, options=sources.ReadOptions())
    with closing(workspace), workspace.writing() as library:
        state_roles(library.connection, library.schema, roles)
        (table,) = library.schema.tables
        proposals = propose(
            library, table, frames.columns_of(library, frame, table, columns), terms
        )
    for proposal in proposals:
        is_usual = all(proposal.filled and reason.startswith(UNSURE) for reason in proposal.left)
        lines = Outcome(proposal.column.name, proposal.filled, proposal.left).lines("filled")
        text = "\n".join(map(harmless, lines))
        log.log(logging.INFO if is_usual else logging.WARNING, "%s", text)
    marked = [proposal for proposal in proposals if proposal.filled or not is_all(columns)]
    return frames.filled_copy(frame, table, marked)


def fill_file(
    path: PathLike,
    out: PathLike,
    columns: Sequence[str],
    terms: Terms,
    *,
    overwrite: bool,
    roles: Mapping[str, str],
    space: Any,
    world: bool,
    **reading: Any,
) -> list[Report]:
    """Writes the file again as `out`, with the gaps of `columns`, or of all, filled."""
    sources.check_output(path, out, overwrite)
    filled, reports, options = {}, [], sources.ReadOptions.of(reading)
    workspace = Workspace(path, space=space, world=world, options=options)
    with closing(workspace), workspace.writing() as library:
        state_roles(library.connection, library.schema, roles)
        tables = library.schema.tables
        homes = {name: [table for table in tables if _is_for(name, table)] for name in columns}
        for name in columns if len(tables) > 1 else ():
            if not homes[name]:
                raise unknown("column", name, (c.name for table in tables for c in table.columns))
        for table in tables:
            own = [name for name in columns if table in homes[name] or len(tables) == 1]
            if own or not columns:
                proposals = propose(library, table, chosen(library, table, own or None), terms)
                filled[table.name] = {p.column.name: p.cells for p in proposals if p.cells}
                reports.append(writing.report(library.connection, table, proposals))
    sources.write_filled(path, out, filled, options=options, overwrite=overwrite)
    return reports


def _is_for(name: str, table: Table) -> bool:
    """Whether the table has the column, or the one at which the path starts."""
    return bool(table.find(name) or table.find(name.split(".")[0]))
