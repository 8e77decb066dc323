"""Cells that may be empty because they do not apply, such as `closed_on` of an open order."""

from __future__ import annotations

import math
import re

from semdb.tables import log
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Table
from semdb.tables.values import text_sql

MOST_STATES = 20
STRAYS = 0.01
SURPRISE = math.log(1000)
_ENDING = re.compile(
    r"(^|[^a-z])(end|ended|to|until|left|died|death|exit)([^a-z]|$)|enddate|clos|cancel|terminat"
    r"|retire|delet|resolv|decommission|remov|complet|finish|discharg|return|discontinu"
)


def inapplicable(connection: Connection, table: Table, column: Column) -> dict[str, str]:
    """Each reason to think so, with a query for the rows that it covers."""
    rows = recorded(connection, table)
    marked = [
        f"SELECT row FROM {log.found(connection, table, run, column)}"
        for run in log.runs(connection, table)
        if run.state == "placeholders" and run.covers(column)
    ]
    conditions = _by_state(connection, table, column, rows) or _by_date(
        connection, table, column, rows
    )
    found = {reason: f"SELECT {ROW} FROM {rows} WHERE {sql}" for reason, sql in conditions.items()}
    if marked:
        found["the file has 'N/A' or the like there"] = " UNION ALL ".join(marked)
    return found


def _by_state(connection: Connection, table: Table, column: Column, rows: str) -> dict[str, str]:
    """Values of other columns beside which the cell is never filled, too often for chance."""
    states = {}
    for other in table.columns:
        cell = quote(other.name)
        if other.role in ("category", "link", "number") and other.distinct <= MOST_STATES:
            states[other.name] = text_sql(other, cell)
        elif other.role == "number":
            states[other.name] = f"CASE WHEN {cell} = 0 THEN '0' END"
    states.pop(column.name, None)

    voids = []
    for name, state in states.items():
        groups = connection.rows(
            f"SELECT {state}, count(*), count({quote(column.name)}) FROM {rows} GROUP BY 1"
        )
        empty = [
            (v, n - filled) for v, n, filled in groups if v is not None and filled <= STRAYS * n
        ]
        gaps = sum(n - filled for _, n, filled in groups) - sum(n for _, n in empty)
        usual = (gaps + 0.5) / (table.rows - sum(n for _, n in empty) + 1)
        voids += [(-n, name, v) for v, n in empty if -n * math.log(usual) > SURPRISE]
    return {
        f"it is as good as never filled where {name} is {value!r}": f"{states[name]} = {literal(value)}"
        for _, name, value in sorted(voids)
    }


def _by_date(connection: Connection, table: Table, column: Column, rows: str) -> dict[str, str]:
    """A date that always follows another, and by its name or its gaps may be yet to come."""
    end = quote(column.name)
    starts = [c for c in table.columns if c.kind == "date" and c.role == "date" and c != column]
    for other in starts if column.kind == "date" else ():
        start = quote(other.name)
        follows, filled, gaps, lateness = connection.rows(f"""
            SELECT avg((stop >= start)::INTEGER), count(stop), count(*) - count(stop),
                avg(place) FILTER (stop IS NULL) - avg(place) FILTER (stop IS NOT NULL)
            FROM (SELECT {start} AS start, {end} AS stop, percent_rank() OVER (ORDER BY {start}) AS place
                FROM {rows} WHERE {start} IS NOT NULL)""")[0]
        if filled and gaps and follows >= 1 - STRAYS:
            # Three standard errors of a difference between two mean ranks.
            are_recent = lateness > max(0.15, 3 * math.sqrt((1 / filled + 1 / gaps) / 12))
            words = re.sub("(?<=[a-z])(?=[A-Z])", " ", column.name).lower()
            if are_recent or _ENDING.search(words):
                return {f"it follows {other.name}, and may not have happened yet": "true"}
    return {}
