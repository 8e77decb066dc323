"""A backfill: proposed cells written into the table and the log in one transaction."""

from __future__ import annotations

from dataclasses import replace

import pyarrow.compute as pc

from semdb.backfill.change import Change
from semdb.backfill.proposals import Columns, Proposal, Terms, chosen, propose
from semdb.backfill.report import Outcome, Report
from semdb.backfill.tickets import for_review
from semdb.errors import Error
from semdb.relations.library import Library
from semdb.result import Result
from semdb.tables import log, tracing
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, named
from semdb.tables.schema import Table
from semdb.tables.values import text_sql


def backfill(library: Library, name: str, columns: Columns, terms: Terms, dry_run: bool) -> Report:
    connection = library.connection
    views = "SELECT lower(view_name) FROM duckdb_views() WHERE NOT internal"
    if not library.schema.find(name) and (name.lower(),) in connection.rows(views):
        raise Error(f"{name} is a view, which holds no cells. Backfill the table that it reads.")
    table = library.schema.table(name)
    proposals = propose(library, table, chosen(library, table, columns), terms)
    done = report(connection, table, proposals)
    if dry_run:
        review = for_review(connection, table, proposals, _listed(connection, proposals))
        return replace(done, dry_run=True, _review=review)
    return replace(done, run=write(connection, table, proposals))


def report(connection: Connection, table: Table, proposals: list[Proposal]) -> Report:
    cells = connection.arrow(f"""
        SELECT {literal(table.name)} AS table_name, name AS row_name, column_name, value,
            confidence, evidence
        FROM ({_listed(connection, proposals)}) c JOIN {named(table)} n ON n.{ROW} = c.row
        ORDER BY c.row, column_name""")
    outcomes = [Outcome(p.column.name, p.filled, p.left) for p in proposals]
    is_guess = pc.not_equal(cells["evidence"].fill_null(""), log.CORRECTED)
    marks = pc.if_else(is_guess, cells["confidence"].fill_null(float("nan")), None)
    listed = Result(cells, _marks={cells.column_names.index("value"): marks})
    return Report(table.name, None, outcomes, listed)


def write(connection: Connection, table: Table, proposals: list[Proposal]) -> int | None:
    cells = {proposal.column: proposal.cells for proposal in proposals if proposal.cells}
    if not cells:
        return None
    added = [column for column in cells if column not in table.columns]
    for column in added:
        connection.execute(f"ALTER TABLE {table.sql} ADD {quote(column.name)} {column.type}")
    table = replace(table, columns=(*table.columns, *added))
    change = Change(connection, table, cells)
    tracing.follow(connection, table, change.rows)
    names, listed = [column.name for column in cells], _listed(connection, proposals)
    run = log.add_run(
        connection, table, names, "written", listed, change.rows, [c.name for c in added]
    )
    change.apply()
    return run.number


def _listed(connection: Connection, proposals: list[Proposal]) -> str:
    none = """SELECT 0 AS row, '' AS column_name, '' AS value, 0::DOUBLE AS confidence,
        '' AS evidence WHERE false"""
    parts = [
        f"""SELECT row, {literal(p.column.name)},
            {text_sql(p.column, f"CAST(value AS {p.column.type})")}, confidence, evidence
        FROM {connection.lend(p.cells)}"""
        for p in proposals
        if p.cells
    ]
    return " UNION ALL ".join([none, *parts])
