"""Cells that may be empty because they do not apply, such as `closed_on` of an open order."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from semdb.tables import log, tracing
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Table
from semdb.tables.values import placeholder_sql, text_sql

MOST_STATES = 20
STRAYS = 0.01
SURPRISE = math.log(200)
_ENDING = re.compile(
    r"(^|[^a-z])(end|ended|to|until|left|died|death|exit)([^a-z]|$)|enddate|clos|cancel|terminat"
    r"|retire|delet|resolv|decommission|remov|complet|finish|discharg|return|discontinu"
)


def inapplicable(connection: Connection, table: Table, column: Column) -> dict[str, str]:
    """Each reason to think so, with a query for the rows that it covers."""
    rows = recorded(connection, table)
    marked = [
        f"SELECT row FROM {tracing.found(connection, table, run, column)}"
        for run in log.runs(connection, table)
        if run.state == "placeholders" and run.name_of(table, column)
    ]
    conditions = _by_state(connection, table, column, rows) or _by_date(
        connection, table, column, rows
    )
    found = {reason: f"SELECT {ROW} FROM {rows} WHERE {sql}" for reason, sql in conditions.items()}
    if marked:
        found["the file has 'N/A' or the like there"] = " UNION ALL ".join(marked)
    return found


def written_blanks(connection: Connection, table: Table) -> dict[str, int]:
    """For each column that has any, how many cells hold '' or 'N/A' in place of NULL."""

    def count() -> dict[str, int]:
        texts = [c for c in table.columns if c.type == "VARCHAR" and c.role == "category"]
        counts = "".join(f", count_if({placeholder_sql(c, quote(c.name))})" for c in texts)
        _, *found = connection.rows(f"SELECT count(*){counts} FROM {table.sql}")[0]
        return {column.name: n for column, n in zip(texts, found, strict=True) if n}

    return connection.remember(("written blanks", table.name), count)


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

    # One query for all, since each would have to bind the whole width of the table.
    is_gap = f"{quote(column.name)} IS NULL"
    tallies = "".join(
        f", histogram({s}), histogram({s}) FILTER ({is_gap})" for s in states.values()
    )
    all_rows, all_gaps, *found = connection.rows(
        f"SELECT count(*), count_if({is_gap}){tallies} FROM {rows}"
    )[0]
    groups = {
        name: [(state, n, (gaps or {}).get(state, 0)) for state, n in (each or {}).items()]
        for name, each, gaps in zip(states, found[::2], found[1::2], strict=True)
    }
    # The more states are tried, the more of them are empty by chance.
    bar = SURPRISE + math.log(sum(map(len, groups.values())) or 1)
    voids = sorted(
        (-n, name, v) for name in states for v, n in _voids(groups[name], all_rows, all_gaps, bar)
    )
    return {
        f"it is as good as never filled where {name} is {v!r}": f"{states[name]} = {literal(v)}"
        for _, name, v in voids
    }


def _voids(
    groups: list[tuple[str, int, int]], all_rows: int, all_gaps: int, bar: float
) -> Iterator[tuple[str, int]]:
    """Of states with their rows and gaps, those that chance cannot have emptied."""
    for state, rows, gaps in sorted(groups, key=lambda group: -group[1]):
        usual, filled = (all_gaps - gaps + 0.5) / (all_rows - rows + 1), rows - gaps
        if filled > STRAYS * rows or gaps <= usual * rows:
            continue
        # The log-likelihood ratio of this state's own rate of gaps to that of the other rows.
        counts = ((gaps, usual), (filled, 1 - usual))
        if sum(n * math.log(n / (rows * rate)) for n, rate in counts if n) > bar:
            yield state, rows
            all_rows, all_gaps = all_rows - rows, all_gaps - gaps


def _by_date(connection: Connection, table: Table, column: Column, rows: str) -> dict[str, str]:
    """A date that always follows another, and by its name or its gaps may be yet to come."""
    end = quote(column.name)
    starts = [c for c in table.columns if c.kind == "date" and c.role == "date" and c != column]
    for other in starts if column.kind == "date" else ():
        start = quote(other.name)
        follows, filled, gaps, lateness = connection.rows(f"""
            SELECT avg((stop >= start)::INTEGER), count(stop), count(*) - count(stop),
                avg(place) FILTER (stop IS NULL) - avg(place) FILTER (stop IS NOT NULL)
            FROM (SELECT {start} AS start, {end} AS stop,
                    percent_rank() OVER (ORDER BY {start}) AS place
                FROM {rows} WHERE {start} IS NOT NULL)""")[0]
        if filled and gaps and follows >= 1 - STRAYS:
            # Three standard errors of a difference between two mean ranks.
            are_recent = lateness > max(0.15, 3 * math.sqrt((1 / filled + 1 / gaps) / 12))
            words = re.sub("(?<=[a-z])(?=[A-Z])", " ", column.name).lower()
            if are_recent or _ENDING.search(words):
                return {f"it follows {other.name}, and may not have happened yet": "true"}
    return {}
