"""Proposals as a table to review. Each line's ticket says all that is needed to apply it later.

A ticket is a JSON list in base 64, so that no spreadsheet takes it for a number or a date.
"""

from __future__ import annotations

from semdb.backfill.proposals import Proposal
from semdb.result import Result
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW, described, generated, named, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.types import NUMERIC
from semdb.tables.values import text_sql

FIELDS = {
    "table_name": "VARCHAR",
    "column_name": "VARCHAR",
    "type": "VARCHAR",
    "row_name": "VARCHAR",
    "digest": "UBIGINT",
    "twins": "BIGINT",
    "place": "BIGINT",
    "proposed": "VARCHAR",
    "confidence": "DOUBLE",
}


def contents(connection: Connection, table: Table, only: str | None = None) -> str:
    """The rows `described` by their recorded cells, which writing a prediction does not change."""
    computed = generated(connection, table)
    columns = [None if column.name in computed else column for column in table.columns]
    return described([], columns, recorded(connection, table), only)


def for_review(
    connection: Connection, table: Table, proposals: list[Proposal], cells: str
) -> Result:
    """`cells` with the rest of their rows to judge them by, and their tickets."""
    filled = [proposal.column for proposal in proposals if proposal.cells]
    types = ", ".join(f"{literal(column.name)}: {literal(column.type)}" for column in filled)
    sources = {
        "table_name": literal(table.name),
        "column_name": "c.column_name",
        "type": f"(MAP {{{types}}})[c.column_name]",
        "row_name": "n.name",
        "proposed": "c.value",
        "confidence": "c.confidence",
    }
    fields = ", ".join(f"{sources.get(name, f'k.{name}')}::VARCHAR" for name in FIELDS)
    is_number = len({column.type for column in filled}) == 1 and filled[0].kind in NUMERIC
    # Widened by a spreadsheet, a FLOAT would gain digits, which would pass for a correction.
    shown_as = filled[0].type.replace("FLOAT", "DOUBLE") if is_number else "VARCHAR"
    rest = "".join(f", {_plain(c)} AS {quote(c.name)}" for c in table.columns if c not in filled)
    lines = connection.arrow(f"""
        SELECT * EXCLUDE (ticket), ticket FROM (
            SELECT to_base64(encode(to_json([{fields}])::VARCHAR)) AS ticket,
                n.name AS row_name, c.column_name,
                c.value::{shown_as} AS value,
                c.confidence, c.evidence {rest}
            FROM ({cells}) c JOIN {named(table)} n ON n.{ROW} = c.row
            JOIN {contents(connection, table, f"SELECT row FROM ({cells})")} k ON k.{ROW} = c.row
            JOIN {numbered(table)} t ON t.{ROW} = c.row ORDER BY c.row, c.column_name)""")
    return Result(lines)


def opened(lines: str) -> str:
    """A subquery of `lines` with their tickets' fields, which are NULL where one is damaged."""
    listed = "TRY(from_json(decode(from_base64(trim(ticket))), '[\"VARCHAR\"]'))"
    fields = ", ".join(
        f"TRY_CAST(fields[{at}] AS {type}) AS {name}"
        for at, (name, type) in enumerate(FIELDS.items(), 1)
    )
    return f"(SELECT * EXCLUDE (fields), {fields} FROM (SELECT *, {listed} AS fields FROM {lines}))"


def _plain(column: Column) -> str:
    """As a spreadsheet can hold it."""
    cell = f"t.{quote(column.name)}"
    is_plain = column.kind in NUMERIC or column.type in ("BOOLEAN", "DATE", "TIMESTAMP")
    return cell if is_plain else text_sql(column, cell)
