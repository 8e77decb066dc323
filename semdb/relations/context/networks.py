"""Networks: the rows of one table, joined to each other by a self-link or a junction table."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import pyarrow as pa

from semdb.relations.context.clues import clue_sql
from semdb.relations.context.walks import Step, Walk, joins_along, usable
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote_all
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Schema, Table

# A network is held in memory.
MOST_ROWS = 1_000_000
MOST_EDGES = 10_000_000


@dataclass(frozen=True)
class Network:
    schema: Schema
    table: Table
    name: str
    junction: Table | None
    walks: list[Walk]
    """Every way from a row to a neighbour, so that each edge is followed from both its ends."""

    def lot(self, alias: str) -> str:
        """A number for each row that the order of the table does not change."""
        return f"hash({quote_all(self.walks[0][0].link.parent_columns, alias)})"

    def edges(self, connection: Connection, labels: list[Column]) -> pa.Table:
        """The rows at the `start` and `end`, the `way`, and the junction's cells in `labels`."""
        cells = "".join(f", {clue_sql(c, 't1')} AS label{i}" for i, c in enumerate(labels))
        queries = []
        for place, walk in enumerate(self.walks):
            start, end = f"t0.{ROW}", f"t{len(walk)}.{ROW}"
            # Which end of a junction's row comes first is often arbitrary.
            way = 0 if self.junction else place
            queries.append(f"""
                SELECT {start} AS start, {end} AS "end", {way} AS way {cells}
                FROM {joins_along(connection, self.schema, self.table, walk)}
                WHERE {start} != {end}""")
        return connection.arrow(" UNION ALL ".join(queries)).combine_chunks()


def networks(schema: Schema, among: Table, table: Table, target: Column) -> list[Network]:
    """Those `among` a table's rows that may be clues to the `target` of `table`."""
    found = []
    links = [link for link in schema.links_to(among.name) if usable(schema, link, table, target)]
    for holder in map(schema.table, dict.fromkeys(link.table for link in links)):
        held = [link for link in links if link.table == holder.name]
        if holder == among:
            for up, down in ((Step(link, True), Step(link, False)) for link in held):
                found.append(Network(schema, among, up.name(schema), None, [(up,), (down,)]))
        elif 0 < holder.rows * len(held) * (len(held) - 1) <= MOST_EDGES:
            pairs = itertools.permutations(held, 2)
            walks: list[Walk] = [
                (Step(first, False), Step(second, True)) for first, second in pairs
            ]
            found.append(Network(schema, among, holder.name, holder, walks))
    return found if among.rows <= MOST_ROWS else []
