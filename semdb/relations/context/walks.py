"""The ways along links from a table to the rows that may say something about its own."""

from __future__ import annotations

from dataclasses import dataclass

from semdb.tables.connection import Connection
from semdb.tables.recorded import recorded
from semdb.tables.schema import Column, Link, Schema, Table

MOST_HOPS = 3
MOST_WALKS = 40


@dataclass(frozen=True)
class Step:
    link: Link
    up: bool

    @property
    def end(self) -> str:
        return self.link.parent if self.up else self.link.table

    @property
    def arrives_by(self) -> tuple[str, ...]:
        return self.link.parent_columns if self.up else self.link.columns

    def join(self, schema: Schema, start: str, end: str) -> str:
        return schema.join(self.link, *((start, end) if self.up else (end, start)))

    def name(self, schema: Schema) -> str:
        columns = "+".join(self.link.columns)
        if self.up:
            return columns
        alike = [o for o in schema.links_from(self.link.table) if o.parent == self.link.parent]
        return self.link.table if len(alike) == 1 else f"{self.link.table}({columns})"


Walk = tuple[Step, ...]


def walks(schema: Schema, table: Table, target: Column) -> list[Walk]:
    """The shortest walks, each after its prefixes.

    A walk goes up to parents, down to children, then up again, so that it never visits more
    rows than a table holds. None uses a link of which the target is a part.
    """

    def onward(walk: Walk) -> list[Walk]:
        here = walk[-1].end if walk else table.name
        steps = [Step(link, True) for link in schema.links_from(here)]
        if not walk or not walk[-1].up or all(step.up for step in walk):
            children = sorted(schema.links_to(here), key=lambda o: -schema.table(o.table).rows)
            steps += [Step(link, False) for link in children]
        back = Step(walk[-1].link, not walk[-1].up) if walk else None
        return [(*walk, s) for s in steps if s != back and usable(schema, s.link, table, target)]

    found: list[Walk] = []
    level: list[Walk] = [()]
    for _ in range(MOST_HOPS):
        level = [longer for walk in level for longer in onward(walk)][: MOST_WALKS - len(found)]
        found += level
    return found


def usable(schema: Schema, link: Link, table: Table, target: Column) -> bool:
    ends = ((link.table, link.columns), (link.parent, link.parent_columns))
    return not any(
        (name, column) == (table.name, target.name)
        or schema.table(name).column(column).role == "ignore"
        for name, columns in ends
        for column in columns
    )


def joins_along(connection: Connection, schema: Schema, start: Table, walk: Walk) -> str:
    """The start as `t0`, joined to the end of each step as `t1`, `t2` and so on."""
    return f"{recorded(connection, start)} t0" + "".join(
        f" JOIN {recorded(connection, schema.table(step.end))} t{i + 1}"
        f" ON {step.join(schema, f't{i}', f't{i + 1}')}"
        for i, step in enumerate(walk)
    )


def split(walk: Walk) -> tuple[Walk, Walk]:
    """The leading steps up, which reach one row, and the rest, which reach many."""
    turn = next((i for i, step in enumerate(walk) if not step.up), len(walk))
    return walk[:turn], walk[turn:]


def name_of(schema: Schema, walk: Walk) -> str:
    return ".".join(step.name(schema) for step in walk)
