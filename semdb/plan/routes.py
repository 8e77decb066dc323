"""Following a path. Each doubtful hop passes on its few best guesses, so confidence compounds.

Routes are a table: the `row` that each began at, where it has got to, its `chance`, and its
`evidence`, which is NULL as long as every hop was recorded.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from semdb.plan.answers import Answers, Wanted, answers_for
from semdb.plan.heads import Heads
from semdb.plan.paths import Path
from semdb.relations.library import Library
from semdb.relations.selection import among_rows
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Link, Table
from semdb.tables.values import is_measured

if TYPE_CHECKING:
    import pyarrow as pa

MOST_ROUTES = 8


def complete(library: Library, path: Path, rows: pa.Table | None, wanted: Wanted) -> Answers:
    """The answers at the end of the path for `rows`, a table of one column, or for all."""
    if path.is_column:
        return answers_for(library, path.table, path.stored, rows, wanted)
    connection, table = library.connection, path.table
    routes = connection.arrow(f"""
        SELECT {ROW} AS row, {ROW} AS reached, 1::DOUBLE AS chance, NULL::VARCHAR AS evidence
        FROM {numbered(table)} WHERE {among_rows(connection, rows)}""")
    dead_ends = []

    def advance(onward: pa.Table, reason: str) -> pa.Table:
        lost = f"FROM {connection.lend(routes)} ANTI JOIN {connection.lend(onward)} USING (row)"
        why = literal(f"no answer: {reason}")
        dead_ends.append(f"SELECT DISTINCT row, {why} AS evidence, false AS predicted {lost}")
        return onward

    for link in path.links:
        reason = f"{'+'.join(link.columns)} names no row of {link.parent}"
        routes = advance(_follow(library, table, link, routes), reason)
        table = library.schema.table(link.parent)
    # An empty note or name is not made up, only to be read by the next step.
    may_guess = not (path.steps and path.stored.role in ("text", "identifier"))
    values = _read(library, table, path.stored, routes, wanted, may_guess)
    routes = advance(values, f"{path.stored.name} is empty")
    heads = Heads(library, table, path.stored)
    for step in path.steps:
        answers = heads.answered_by(step, routes, wanted)
        routes = advance(_leap(connection, step.column, routes, answers), step.why_silent())
    merged = connection.lend(_merge(connection, path.column, routes, wanted))
    typed = f"SELECT * REPLACE (CAST(value AS {path.column.type}) AS value) FROM {merged}"
    return Answers(f"({' UNION ALL BY NAME '.join([typed, *dead_ends])})", True)


def _follow(library: Library, table: Table, link: Link, routes: pa.Table) -> pa.Table:
    """From the row `reached` to the row that it links to."""
    connection, schema = library.connection, library.schema
    cells = ", ".join(f"t.{quote(name)}" for name in link.columns)
    chance, evidence, guesses = "1", "r.evidence", ""
    # A part of a composite link means nothing alone, so only whole links are guessed.
    if len(link.columns) == 1 and (column := table.column(link.columns[0])).role == "link":
        found = answers_for(library, table, column, routes.select(["reached"]), Wanted())
        guesses = f"LEFT JOIN {found.sql} a ON a.row = r.reached"
        cells = f"unnest(coalesce(a.candidates, [{cells}])) AS {quote(column.name)}"
        chance, evidence = "unnest(coalesce(a.chances, [1]))", _evidence(column.name)
    row, chance_, evidence_ = (quote(f"semdb {name}") for name in ("start", "chance", "evidence"))
    return connection.arrow(f"""
        SELECT c.{row} AS row, p.{ROW} AS reached, c.{chance_} AS chance, c.{evidence_} AS evidence
        FROM (
            SELECT r.row AS {row}, r.chance * {chance} AS {chance_},
                {evidence} AS {evidence_}, {cells}
            FROM {connection.lend(routes)} r JOIN {numbered(table)} t ON t.{ROW} = r.reached
            {guesses}
        ) c JOIN {numbered(schema.table(link.parent))} p ON {schema.join(link, "c", "p")}
        QUALIFY row_number() OVER (PARTITION BY c.{row} ORDER BY c.{chance_} DESC, p.{ROW})
            <= {MOST_ROUTES}""")


def _read(
    library: Library,
    table: Table,
    column: Column,
    routes: pa.Table,
    wanted: Wanted,
    may_guess: bool,
) -> pa.Table:
    """From the row `reached` to a `value` of it. `holder` is that row if its cell holds one."""
    connection, cell = library.connection, f"t.{quote(column.name)}"
    asked = routes.select(["reached"])
    if not may_guess:
        asked = asked[:0]
    last = answers_for(library, table, column, asked, wanted)
    if is_measured(column):
        value, chance = f"coalesce(a.value, {cell})", "if(a.row IS NULL, 1, a.confidence)"
        ends = f", coalesce(a.low, {cell}) AS low, coalesce(a.high, {cell}) AS high"
    else:
        value = f"unnest(coalesce(a.candidates, [{cell}]))"
        chance, ends = "unnest(coalesce(a.chances, [1]))", ""
    return connection.arrow(f"""
        FROM (
            SELECT r.row, {value} AS value, r.chance * {chance} AS chance,
                {_evidence(column.name)} AS evidence,
                CASE WHEN {cell} IS NOT NULL THEN r.reached END AS holder {ends}
            FROM {connection.lend(routes)} r JOIN {numbered(table)} t ON t.{ROW} = r.reached
            LEFT JOIN {last.sql} a ON a.row = r.reached)
        WHERE value IS NOT NULL""")


def _leap(connection: Connection, column: Column, routes: pa.Table, answers: pa.Table) -> pa.Table:
    """From a `value` to the answers that a step gives for it."""
    if is_measured(column):
        value, chance, ends = "a.value", "a.confidence", ", a.low, a.high"
    else:
        value = "unnest(if(a.confidence IS NULL, [a.value], a.candidates))"
        chance, ends = "unnest(if(a.confidence IS NULL, [NULL], a.chances))", ""
    return connection.arrow(f"""
        FROM (
            SELECT r.row, {value} AS value, r.chance * {chance} AS chance,
                if(a.predicted, {_evidence(column.name)}, r.evidence) AS evidence,
                NULL::BIGINT AS holder, r.chance * coalesce(a.confidence, 1) AS lead {ends}
            FROM {connection.lend(routes)} r JOIN {connection.lend(answers)} a
                ON a.head = r.value::VARCHAR AND a.holder IS NOT DISTINCT FROM r.holder
            WHERE a.value IS NOT NULL)
        WHERE value IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY row ORDER BY chance DESC, lead DESC, value)
            <= if(chance IS NULL, 1, {MOST_ROUTES} * {MOST_ROUTES})""")


def _merge(connection: Connection, column: Column, routes: pa.Table, wanted: Wanted) -> pa.Table:
    """Routes from one row that end in the same value add up their chances."""
    if is_measured(column):
        # A range spans the likeliest ends, until their chances reach its level.
        merged = f""", min(low) AS low, max(high) AS high, coalesce(sum(sum(chance)) OVER (
            PARTITION BY row ORDER BY sum(chance ORDER BY chance) DESC, value
            ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW), 0) <= {wanted.level or 0} AS needed"""
        more = "min(low) FILTER (needed) AS low, max(high) FILTER (needed) AS high"
    else:
        merged = ""
        more = """list(value) AS candidates, list(chance) AS chances,
            if(count(chance) > 0, 0::DOUBLE, NULL) AS rest"""
    return connection.arrow(f"""
        SELECT row, first(value ORDER BY chance DESC, value) AS value, max(chance) AS confidence,
            coalesce(first(evidence ORDER BY chance DESC, value), 'recorded') AS evidence,
            count(evidence) > 0 AS predicted, {more}
        FROM (
            SELECT row, value, sum(chance ORDER BY chance) AS chance,
                first(evidence ORDER BY chance DESC, evidence) AS evidence {merged}
            FROM {connection.lend(routes)} GROUP BY row, value)
        GROUP BY row""")


def _evidence(name: str) -> str:
    """The route's evidence so far, with that of this hop if it is a prediction."""
    return f"nullif(concat_ws('. ', r.evidence, {literal(f'{name}: ')} || a.evidence), '')"
