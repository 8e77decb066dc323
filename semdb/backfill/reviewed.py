"""Proposals as they come back from review: read, checked, and told from corrections."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from semdb.backfill import tickets
from semdb.backfill.report import Report
from semdb.errors import Error
from semdb.result import Result
from semdb.tables.connection import Connection
from semdb.tables.sources import ReadOptions
from semdb.tables.sources.reading import read

_READ = ("ticket", "value", "evidence", "row_name", "column_name")


class _EveryName(frozenset[str]):
    """The columns to read as text, lest 007 become 7."""

    def __contains__(self, name: object) -> bool:
        return True


def lines_of(connection: Connection, source: Any, options: ReadOptions) -> pa.Table:
    """Each ticket's fields, with its `line`, `evidence`, `value` and whether it is `corrected`."""
    given = _given(source, options)
    cells = [
        f"{name if name in given.column_names else 'NULL'}::VARCHAR AS {name}" for name in _READ
    ]
    lines = f"""(
        SELECT * RENAME (row_name AS said_row, column_name AS said_column)
        FROM (SELECT line, {", ".join(cells)} FROM {connection.lend(given)})
        WHERE coalesce(ticket, value) NOTNULL)"""
    found = connection.arrow(f"""
        SELECT * REPLACE (if(corrected, nullif(trim(value), ''), proposed) AS value) FROM (
            SELECT *, NOT {_alike("value", "proposed")} AS corrected
            FROM {tickets.opened(lines)})""")
    _check(connection, found)
    return found


def _check(connection: Connection, found: pa.Table) -> None:
    lent = connection.lend(found)
    faults = {
        "has no ticket, or a damaged one. Leave that column as the dry run gave it": (
            " OR ".join(f"{name} ISNULL" for name in tickets.FIELDS if name != "confidence")
        ),
        "has a row_name or column_name that is not its ticket's. Only value can be corrected, and "
        "lines must be sorted whole. If a spreadsheet has altered the names, delete their column": (
            f"""(said_row NOTNULL AND NOT {_alike("said_row", "row_name")})
            OR (said_column NOTNULL AND NOT {_alike("said_column", "column_name")})"""
        ),
        "is for another table than the first. Apply one table's proposals at a time": (
            "table_name <> arg_min(table_name, line) OVER ()"
        ),
        "is for the same cell as an earlier one. Keep one of them": (
            "line > min(line) OVER (PARTITION BY column_name, digest, place)"
        ),
    }
    for words, is_faulty in faults.items():
        faulty = f"SELECT line, {is_faulty} AS faulty FROM {lent}"
        if line := connection.value(f"SELECT min(line) FROM ({faulty}) WHERE faulty"):
            raise Error(f"Nothing was written, as proposal {line:,} {words}.")


def _given(source: Any, options: ReadOptions) -> pa.Table:
    if isinstance(source, Report):
        source = source.for_review()
    if isinstance(source, str | os.PathLike) and not Path(source).expanduser().is_file():
        raise Error(f"There is no file {source}.")

    source = source.arrow() if isinstance(source, Result) else source
    # Were a code page guessed, misread letters would be recorded as corrections.
    options = replace(options, encoding=options.encoding or "utf-8-sig")
    tables = [each.rows for each in read(source, None, options, lambda _: _EveryName())]
    fitting = [rows for rows in tables if {"ticket", "value"} <= set(rows.column_names)]
    if len(fitting) != 1:
        raise Error(
            "apply takes one table with the columns value and ticket: the .proposals of "
            "db.backfill(..., dry_run=True), or the file of `semdb backfill --dry-run -o FILE`."
        )
    (rows,) = fitting
    rows = rows.select([name for name in _READ if name in rows.column_names])
    return rows.append_column("line", pa.arange(1, len(rows) + 1))


def _alike(now: str, was: str) -> str:
    """Whether two texts differ at most as a trip through a spreadsheet or pandas makes them.

    Taken for a correction, 007 come back as 7 would turn a prediction into a wrong recorded value.
    """
    number, other = (f"TRY_CAST({text} AS DOUBLE)" for text in (now, was))
    whole, another = (f"TRY_CAST({text} AS HUGEINT)" for text in (now, was))
    # Excel holds 15 digits, and writes about 10 of a long fraction to CSV.
    rounding = f"greatest(1e-14 * abs({other}), least(1e-7 * abs({other}), 1e-6))"
    # A code page has a question mark for each letter that it lacks.
    plain, other_plain = (f"regexp_replace({t}, '[^[:ascii:]]', '?', 'g')" for t in (now, was))
    return f"""coalesce(
        trim({now}) = trim({was}) OR {now} = '''' || {was}
        OR (contains({now}, '?') AND {plain} = {other_plain})
        OR (lower({was}) IN ('true', 'false') AND lower({now}) = lower({was}))
        OR (abs({number} - {other}) <= {rounding}
            AND {whole} IS NOT DISTINCT FROM {another})
        OR TRY_CAST({now} AS TIMESTAMP) = TRY_CAST({was} AS TIMESTAMP), false)"""
