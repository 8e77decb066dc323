"""What the names of a path mean: links, then a column, then taught relations and world facts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from semdb.errors import Error, unknown
from semdb.plan.steps import Step, step_called, step_names
from semdb.relations.library import Library
from semdb.tables.schema import Column, Link, Schema, Table

MOST_HOPS = 16


@dataclass(frozen=True)
class Path:
    table: Table
    links: tuple[Link, ...]
    stored: Column
    """A column of the last link's parent, or of `table` if there is no link."""
    steps: tuple[Step, ...] = ()
    """From that column's values on to what no table holds."""

    @property
    def column(self) -> Column:
        """What the path arrives at."""
        return self.steps[-1].column if self.steps else self.stored

    @property
    def is_column(self) -> bool:
        return not (self.links or self.steps)

    def explain(self) -> str:
        hops = [
            f"the link {link.table}.{'+'.join(link.columns)} to {link.parent}"
            for link in self.links
        ]
        end = self.links[-1].parent if self.links else self.table.name
        hops.append(f"the column {end}.{self.stored.name}")
        return ", then ".join([*hops, *(step.explain() for step in self.steps)])


def resolve(library: Library, table: Table, names: Sequence[str]) -> Path:
    if len(names) > MOST_HOPS:
        raise Error(f"A path may have at most {MOST_HOPS} hops, and this one has {len(names)}.")
    schema, here = library.schema, table
    links: list[Link] = []
    name, *rest = names
    while rest and (link := link_called(schema, here, name)):
        parent, column = schema.table(link.parent), here.find(name)
        goes_on = parent.find(rest[0]) or (rest[1:] and link_called(schema, parent, rest[0]))
        # A link made of words, such as a city's name, can itself be a head.
        if not goes_on and column and column.kind == "text" and step_called(library, rest[0]):
            break
        here, links, (name, *rest) = parent, [*links, link], rest
    if rest and not here.find(name):
        known = [c for link in schema.links_from(here.name) for c in link.columns]
        known += [column.name for column in here.columns]
        raise unknown(f"link or column of {here.name} called", name, known)
    stored, steps = here.column(name), []
    for name in rest:
        if not (step := step_called(library, name)):
            start = f"{here.name}.{stored.name}"
            raise Error(
                f"{unknown('taught relation or world fact', name, step_names(library))} "
                f"db.teach makes a relation. {start} is not a link; if it names rows of another "
                f"table, say so: db.link({start!r}, ...)."
            )
        steps.append(step)
    if steps and stored.role == "ignore":
        raise Error(f"{here.name}.{stored.name} is ignored, so nothing is predicted from it.")
    return Path(table, tuple(links), stored, tuple(steps))


def link_called(schema: Schema, table: Table, name: str) -> Link | None:
    """The link that has a column of this name, or else `name_id`, or leads to this table."""
    links, name = sorted(schema.links_from(table.name), key=lambda o: len(o.columns)), name.lower()
    for link in links:
        if name in map(str.lower, link.columns):
            return link
    by_stem = [o for o in links if re.sub("_?(id|code|key)$", "", o.columns[0].lower()) == name]
    matches = by_stem or [link for link in links if link.parent.lower() == name]
    return matches[0] if len(matches) == 1 else None
