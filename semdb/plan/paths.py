"""Paths over links. Each doubtful link passes on its few best guesses, so confidence compounds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.errors import Error, unknown
from semdb.plan.answers import Answers, Wanted, among_rows, answers_for
from semdb.relations.library import Library
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Link, Schema, Table
from semdb.tables.values import is_measured

if TYPE_CHECKING:
    import pyarrow as pa

MOST_HOPS = 16
MOST_ROUTES = 8


@dataclass(frozen=True)
class Path:
    table: Table
    links: tuple[Link, ...]
    column: Column
    """A column of the last link's parent, or of `table` if there is no link."""

    def explain(self) -> str:
        hops = [
            f"the link {link.table}.{'+'.join(link.columns)} to {link.parent}"
            for link in self.links
        ]
        end = self.links[-1].parent if self.links else self.table.name
        return ", then ".join([*hops, f"the column {end}.{self.column.name}"])


def resolve(schema: Schema, table: Table, names: Sequence[str]) -> Path:
    if len(names) > MOST_HOPS:
        raise Error(f"A path may have at most {MOST_HOPS} hops, and this one has {len(names)}.")
    here = table
    links: list[Link] = []
    for name in names[:-1]:
        link = link_called(schema, here, name)
        if link is None:
            if here.find(name):
                raise Error(
                    f"{here.name}.{name} is not a link, so a path cannot go on from it. If it "
                    f"names rows of another table, say so: db.link('{here.name}.{name}', ...)."
                )
            known = (c for link in schema.links_from(here.name) for c in link.columns)
            raise unknown(f"link from {here.name} called", name, known)
        here, links = schema.table(link.parent), [*links, link]
    return Path(table, tuple(links), here.column(names[-1]))


def link_called(schema: Schema, table: Table, name: str) -> Link | None:
    """The link that has a column of this name, or else `name_id`, or leads to this table."""
    links, name = sorted(schema.links_from(table.name), key=lambda o: len(o.columns)), name.lower()
    for link in links:
        if name in map(str.lower, link.columns):
            return link
    by_stem = [o for o in links if re.sub("_?(id|code|key)$", "", o.columns[0].lower()) == name]
    matches = by_stem or [link for link in links if link.parent.lower() == name]
    return matches[0] if len(matches) == 1 else None


def complete(library: Library, path: Path, rows: pa.Table | None, wanted: Wanted) -> Answers:
    """The answers at the end of the path for `rows`, a table of one column, or for all."""
    if not path.links:
        return answers_for(library, path.table, path.column, rows, wanted)
    connection, table = library.connection, path.table
    routes = connection.arrow(f"""
        SELECT {ROW} AS row, {ROW} AS reached, 1::DOUBLE AS chance, NULL::VARCHAR AS evidence
        FROM {numbered(table)} WHERE {among_rows(connection, rows)}""")
    for link in path.links:
        routes = _follow(library, table, link, routes)
        table = library.schema.table(link.parent)
    return _arrive(library, table, path.column, routes, wanted)


def _arrive(
    library: Library, table: Table, column: Column, routes: pa.Table, wanted: Wanted
) -> Answers:
    """The last hop. Routes from one row that end in the same value add up their chances."""
    connection, cell = library.connection, f"t.{quote(column.name)}"
    last = answers_for(library, table, column, routes.select(["reached"]), wanted)
    if is_measured(column):
        value, chance = f"coalesce(a.value, {cell})", "if(a.row IS NULL, 1, a.confidence)"
        ends = f", coalesce(a.low, {cell}) AS low, coalesce(a.high, {cell}) AS high"
        # A range spans the likeliest ends, until their chances reach its level.
        merged = f""", min(low) AS low, max(high) AS high, coalesce(sum(sum(chance)) OVER (
            PARTITION BY row ORDER BY sum(chance ORDER BY chance) DESC, value
            ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW), 0) <= {wanted.level or 0} AS needed"""
        more = ", min(low) FILTER (needed) AS low, max(high) FILTER (needed) AS high"
    else:
        value = f"unnest(coalesce(a.candidates, [{cell}]))"
        chance, ends, merged = "unnest(coalesce(a.chances, [1]))", "", ""
        more = ", list(value) AS candidates, list(chance) AS chances, 0::DOUBLE AS rest"
    found = connection.arrow(f"""
        SELECT row, first(value ORDER BY chance DESC, value) AS value, max(chance) AS confidence,
            coalesce(first(evidence ORDER BY chance DESC, value), 'recorded') AS evidence,
            count(evidence) > 0 AS predicted {more}
        FROM (
            SELECT row, value, sum(chance ORDER BY chance) AS chance,
                first(evidence ORDER BY chance DESC, evidence) AS evidence {merged}
            FROM (
                SELECT r.row, {value} AS value, r.chance * {chance} AS chance,
                    {_evidence(column.name)} AS evidence {ends}
                FROM {connection.lend(routes)} r JOIN {numbered(table)} t ON t.{ROW} = r.reached
                LEFT JOIN {last.sql} a ON a.row = r.reached)
            WHERE value IS NOT NULL GROUP BY row, value)
        GROUP BY row""")
    typed = f"SELECT * REPLACE (CAST(value AS {column.type}) AS value)"
    return Answers(f"({typed} FROM {connection.lend(found)})", table, column, True)


def _follow(library: Library, table: Table, link: Link, routes: pa.Table) -> pa.Table:
    """Routes one link further. Each has its `row`, the row `reached`, `chance` and `evidence`."""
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


def _evidence(name: str) -> str:
    """The route's evidence so far, with that of this hop if it is a prediction."""
    return f"nullif(concat_ws('. ', r.evidence, {literal(f'{name}: ')} || a.evidence), '')"
