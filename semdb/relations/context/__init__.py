"""Rows as a relation sees them: their own cells and their linked rows, as Arrow batches."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from semdb.relations.context.clues import Clue, clue_sql, kind_of
from semdb.relations.context.networks import networks
from semdb.relations.context.summaries import Summary, summarise
from semdb.relations.context.walks import Step, Walk, name_of, split, walks
from semdb.relations.features.hashing import mix
from semdb.relations.selection import among_rows
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote, quote_all
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Schema, Table
from semdb.tables.values import is_measured, text_sql, value_sql

if TYPE_CHECKING:
    from semdb.relations.context.patterns import Patterns
    from semdb.relations.context.surroundings import Surroundings

MOST_NETWORKS = 2


@dataclass(frozen=True)
class Batch:
    values: pa.Table
    """A column for each clue, under its name."""
    answers: pa.Array
    digests: np.ndarray
    """A hash of each row's clues."""

    def head(self, count: int) -> Batch:
        return Batch(self.values[:count], self.answers[:count], self.digests[:count])


class Context:
    """The clues to one column. Predictions are never among them."""

    def __init__(self, connection: Connection, schema: Schema, table: Table, target: Column):
        self.connection, self.schema, self.table, self.target = connection, schema, table, target
        every = walks(schema, table, target)
        ups: list[Walk] = [(), *(walk for walk in every if not split(walk)[1])]
        self._aliases = {walk: f"t{i}" for i, walk in enumerate(ups)}
        cells = {clue: sql for walk in ups for clue, sql in self._cells_at(walk).items()}
        self._summaries: list[Summary | Surroundings | Patterns] = [
            summarise(connection, schema, table, target, walk) for walk in every if walk not in ups
        ]
        self._summaries += self._passed_messages([walk[0] for walk in every if len(walk) == 1])
        found = [*cells, *(clue for summary in self._summaries for clue in summary.clues)]
        self.clues = _with_distinct_names(found)
        self._cells = dict(zip(self.clues, cells.values(), strict=False))

    def filled(self, most: int) -> np.ndarray:
        """Up to `most` rows with a recorded answer, in an order that their content decides."""
        return self._draw(f"{self._answer('t')} IS NOT NULL", most)

    def gaps(self, most: int) -> np.ndarray:
        return self._draw(f"t.{quote(self.target.name)} IS NULL", most)

    def batch(self, rows: np.ndarray, only: list[Clue] | None = None) -> Batch:
        """The given rows, in the given order. `only` may name clues that are single cells."""
        cells = self._cells if only is None else {clue: self._cells[clue] for clue in only}
        summaries = self._summaries if only is None else []
        selected = [f"{sql} AS c{i}" for i, sql in enumerate(cells.values())]
        selected += [f"coalesce({a}.{ROW}, -1) AS {a}" for a in self._aliases.values()]
        among = among_rows(self.connection, pa.table({"row": rows}), f"t0.{ROW}")
        digest = f"hash(0{''.join(f', c{i}' for i in range(len(cells)))})"
        found = self.connection.arrow(f"""
            SELECT *, {digest} AS digest FROM (
                SELECT {", ".join(selected)}, {self._answer("t0")} AS answer
                FROM {self._joins()} WHERE {among})""")
        numbers = found["t0"].to_numpy()
        order = np.argsort(numbers)
        found = found.take(order[np.searchsorted(numbers, rows, sorter=order)]).combine_chunks()
        columns, digests = found.columns[: len(cells)], found["digest"].to_numpy()
        for summary in summaries:
            values, more = summary.about(found[self._aliases[summary.up]].to_numpy())
            columns, digests = columns + values, mix(digests, more)
        names = [clue.name for clue in (self.clues if only is None else only)]
        return Batch(pa.table(columns, names=names), found["answer"].combine_chunks(), digests)

    def census(self, clue: Clue, apart_from: np.ndarray, most: int) -> pa.Table:
        """The filled rows but those given, as a `count` for each `value` of a cell and `answer`.

        For a number, each value has one answer: the median.
        """
        value, answer = self._cells[clue], self._answer("t0")
        given = self.connection.lend(pa.table({"row": apart_from}))
        typical = f"median({answer})" if is_measured(self.target) else answer
        return self.connection.arrow(f"""
            FROM (
                SELECT {value} AS value, {typical} AS answer, count(*)::DOUBLE AS count
                FROM {self._joins()} ANTI JOIN {given} g ON g.row = t0.{ROW}
                WHERE {value} IS NOT NULL AND {answer} IS NOT NULL GROUP BY ALL)
            ORDER BY hash(value), value, answer LIMIT {most}""").combine_chunks()

    def cell_clues(self) -> list[Clue]:
        return list(self._cells)

    def listed_answers(self) -> pa.Table | None:
        """If the target is a link: every `value` it may take, with the `name` of that row."""
        links = self.schema.links_from(self.table.name)
        link = next((link for link in links if link.columns == (self.target.name,)), None)
        if link is None:
            return None
        parent = self.schema.table(link.parent)
        key = f"p.{quote(link.parent_columns[0])}"
        value = text_sql(self.target, f"TRY_CAST({key} AS {self.target.type})")
        wordy = [c for c in parent.columns if c.type == "VARCHAR" and kind_of(c)]
        label = max(
            wordy,
            key=lambda c: ("name" in c.name.lower(), c.role == "text", c.distinct),
            default=None,
        )
        name = f"coalesce({clue_sql(label, 'p')}, {value})" if label else value
        return self.connection.arrow(f"""
            SELECT {value} AS value, min({name}) AS name
            FROM {recorded(self.connection, parent)} p
            WHERE {value} IS NOT NULL GROUP BY 1 ORDER BY 1""")

    def _answer(self, alias: str) -> str:
        return value_sql(self.target, alias)

    def _passed_messages(self, steps: list[Step]) -> list[Surroundings | Patterns]:
        """Clues from the networks among the table's own rows, and among their children."""
        schema, table = self.schema, self.table
        own = networks(schema, table, table, self.target)
        below = [
            (step, network)
            for step in steps
            if not step.up and step.end != table.name
            for network in networks(schema, schema.table(step.end), table, self.target)
        ]
        if not own and not below:
            return []
        # Only now, as they need SciPy, which is slow to load.
        from semdb.relations.context.patterns import Patterns
        from semdb.relations.context.surroundings import Surroundings

        connection = self.connection
        return [
            *(Surroundings(connection, n, self.target) for n in own[:MOST_NETWORKS]),
            *(Patterns(connection, n, table, step) for step, n in below[:MOST_NETWORKS]),
        ]

    def _cells_at(self, walk: Walk) -> dict[Clue, str]:
        end = self.schema.table(walk[-1].end) if walk else self.table
        alias, prefix = self._aliases[walk], f"{name_of(self.schema, walk)}." if walk else ""
        cells = {}
        for column in end.columns:
            value, kind = clue_sql(column, alias), kind_of(column)
            if (end.name, column.name) == (self.table.name, self.target.name):
                if walk:
                    value = self._answer(alias)
                    other = f"{alias}.{ROW} != t0.{ROW} AND {value} IS NOT NULL"
                    bag = f"CASE WHEN {other} THEN [{{'value': {value}, 'count': 1}}] END"
                    cells[Clue(prefix + column.name, "kin")] = bag
            elif kind and not (walk and column.name in walk[-1].arrives_by):
                cells[Clue(prefix + column.name, kind, is_own=not walk)] = value
        return cells

    def _joins(self) -> str:
        joins = f"{recorded(self.connection, self.table)} t0"
        for walk, alias in list(self._aliases.items())[1:]:
            parent = recorded(self.connection, self.schema.table(walk[-1].end))
            on = walk[-1].join(self.schema, self._aliases[walk[:-1]], alias)
            joins += f" LEFT JOIN {parent} {alias} ON {on}"
        return joins

    def _draw(self, condition: str, most: int) -> np.ndarray:
        names = [column.name for column in self.table.columns if kind_of(column)]
        lot = f"hash({quote_all(self.table.key or names, 't')})"
        if not self.table.key:
            lot = f"hash({lot}, row_number() OVER (PARTITION BY {lot}))"
        drawn = self.connection.arrow(f"""
            SELECT row FROM (
                SELECT t.{ROW} AS row, {lot} AS lot
                FROM {recorded(self.connection, self.table)} t WHERE {condition})
            ORDER BY lot, row LIMIT {most}""")
        return drawn["row"].to_numpy()


def _with_distinct_names(clues: list[Clue]) -> list[Clue]:
    distinct: dict[str, Clue] = {}
    for clue in clues:
        name = clue.name
        while name in distinct:
            name += "'"
        distinct[name] = replace(clue, name=name)
    return list(distinct.values())
