"""Reviewed proposals written as one run, into the rows that are still as the dry run saw them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import duckdb
import pyarrow as pa

from semdb.backfill import tickets, writing
from semdb.backfill.proposals import Proposal, allowed
from semdb.backfill.report import Applied
from semdb.backfill.reviewed import lines_of
from semdb.errors import Error
from semdb.relations.library import Library
from semdb.result import Result
from semdb.tables.connection import Connection
from semdb.tables.log import CORRECTED
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.sources import ReadOptions
from semdb.tables.types import converted

FILLED = "the cell has been filled since the dry run"


def apply(library: Library, source: Any, options: ReadOptions) -> Applied:
    connection = library.connection
    if not (found := lines_of(connection, source, options)):
        raise Error("There are no proposals to apply: the table of them is empty.")
    table, lines = library.schema.table(found["table_name"][0].as_py()), connection.lend(found)
    rows = connection.lend(connection.arrow(f"FROM {tickets.contents(connection, table)}"))
    kinds = f"SELECT column_name, min(type) FROM {lines} GROUP BY 1 ORDER BY min(line)"
    columns = [table.find(name) or _new(name, type) for name, type in connection.rows(kinds)]
    judged = {c: connection.lend(_judged(connection, table, c, lines, rows)) for c in columns}
    proposals = allowed(
        connection, table, [_proposal(connection, *each) for each in judged.items()]
    )

    left, corrected = [], 0
    for proposal in proposals:
        own, written = judged[proposal.column], f"SELECT row FROM {connection.lend(proposal.cells)}"
        corrected += connection.value(
            f"SELECT count(*) FROM {own} WHERE corrected AND reason ISNULL AND row IN ({written})"
        )
        left.append(f"""
            SELECT line, row_name, column_name, value,
                coalesce(reason, 'a constraint of the table refuses it') AS reason
            FROM {own} WHERE reason NOTNULL OR row NOT IN ({written})""")
    listed = f"SELECT * EXCLUDE (line) FROM ({' UNION ALL '.join(left)}) ORDER BY line"
    report, left_cells = writing.report(connection, table, proposals), connection.arrow(listed)
    report = replace(report, run=writing.write(connection, table, proposals))
    return Applied(**vars(report), corrected=corrected, left_cells=Result(left_cells))


def _new(name: str, type: str) -> Column:
    try:
        return Column(name, str(duckdb.dtype(type)), "category", filled=0, distinct=0)
    except duckdb.Error:
        raise Error(f"The tickets for {name} are damaged. Make the dry run again.") from None


def _judged(
    connection: Connection, table: Table, column: Column, lines: str, rows: str
) -> pa.Table:
    """The column's lines, each with its `row`, or with the `reason` to leave it."""
    own = f"(FROM {lines} WHERE lower(column_name) = lower({literal(column.name)}))"
    unfit = f"SELECT line, value FROM {own} WHERE value NOTNULL AND {_typed(column)} ISNULL"
    for line, value in connection.rows(f"{unfit} ORDER BY line LIMIT 1"):
        example = " Write a date as 2024-01-31." * (column.kind == "date")
        raise Error(
            f"Nothing was written, as proposal {line:,} has the value {value!r}, which "
            f"{column.name} ({column.type}) cannot hold. Correct it, or empty it.{example}"
        )
    cell, without_cell = "NULL", "digest"
    if column in table.columns:
        cell = f"t.{quote(column.name)}"
        without_cell = f"xor(digest, content[{table.columns.index(column) + 1}])"
    # Identical rows are told apart by their place among themselves, so their number must hold.
    return connection.arrow(f"""
        SELECT l.*, n.{ROW} AS row, CASE
            WHEN l.value ISNULL THEN 'the value was emptied in review'
            WHEN {cell} NOTNULL THEN '{FILLED}'
            WHEN n.{ROW} NOTNULL THEN NULL
            WHEN l.digest IN (SELECT digest FROM {rows})
                THEN 'the number of identical rows has changed since the dry run'
            WHEN l.digest IN (SELECT {without_cell} FROM {rows}) THEN '{FILLED}'
            ELSE 'the row has been changed or deleted since the dry run' END AS reason
        FROM {own} l LEFT JOIN {rows} n USING (digest, twins, place)
        LEFT JOIN {numbered(table)} t ON t.{ROW} = n.{ROW}""")


def _proposal(connection: Connection, column: Column, judged: str) -> Proposal:
    cells = connection.arrow(f"""
        SELECT row, {_typed(column)} AS value, if(corrected, 1, confidence) AS confidence,
            if(corrected, {literal(CORRECTED)}, coalesce(evidence, '')) AS evidence
        FROM {judged} WHERE reason ISNULL ORDER BY row""")
    left = f"SELECT reason, count(*) FROM {judged} WHERE reason NOTNULL GROUP BY 1 ORDER BY 1"
    return Proposal(column, cells, dict(connection.rows(left)))


def _typed(column: Column) -> str:
    """NULL where a cast would have to round, or would read 01/02/24 as a day of the year 1."""
    value = f"TRY_CAST({converted('value', 'VARCHAR', column.type)} AS {column.type})"
    return rf"if(value ~ '\d{{4}}-.*', {value}, NULL)" if column.kind == "date" else value
