"""The ways of joining tables over their links."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from semdb.tables.schema import Link, Schema

MOST_HOPS, MOST_TREES = 5, 3
# Two children of one parent are seldom what a question ties together.
SIBLINGS = 1.5


@dataclass(frozen=True)
class Hop:
    link: Link
    source: str
    target: str
    fans_out: bool
    """Whether one row may lead to several."""


@dataclass(frozen=True)
class Tree:
    links: tuple[Link, ...]
    siblings: int
    """How often it passes through a parent that the question does not name."""

    @property
    def cost(self) -> float:
        return len(self.links) + SIBLINGS * self.siblings


class Joins:
    def __init__(self, schema: Schema) -> None:
        self._hops: dict[str, list[Hop]] = defaultdict(list)
        for link in schema.links:
            column = schema.table(link.table).column(link.columns[0])
            is_unique = len(link.columns) == 1 and column.distinct == column.filled
            is_key = is_unique and schema.table(link.table).key == link.columns
            if link.table != link.parent:
                self._hops[link.table].append(Hop(link, link.table, link.parent, False))
                self._hops[link.parent].append(Hop(link, link.parent, link.table, not is_key))
        self.trees = cache(self._trees)
        self.relation = cache(self._relation)
        self.path = cache(self._path)
        self._distances = cache(self._distances_from)

    def hops(self, table: str) -> list[Hop]:
        return self._hops[table]

    def children(self, table: str) -> list[str]:
        return [hop.target for hop in self._hops[table] if hop.fans_out]

    def _relation(self, one: str, other: str) -> str:
        """What `other` is to `one`."""
        if one == other:
            return "same"
        for hop in self._hops[one]:
            if hop.target == other:
                return "child" if hop.link.table == other else "parent"
        return "far"

    def is_to_one(self, links: tuple[Link, ...], source: str, target: str) -> bool:
        return not any(hop.fans_out for hop in self.path(links, source, target))

    def spanning(self, links: tuple[Link, ...], root: str, tables: Iterable[str]) -> list[Hop]:
        """The hops of a tree that lead from `root` to all of `tables`, nearest first."""
        return list(dict.fromkeys(h for table in tables for h in self.path(links, root, table)))

    def _path(self, links: tuple[Link, ...], source: str, target: str) -> tuple[Hop, ...]:
        paths: dict[str, tuple[Hop, ...]] = {source: ()}
        queue = deque([source])
        while target not in paths:
            here = queue.popleft()
            for hop in self._hops[here]:
                if hop.link in links and hop.target not in paths:
                    paths[hop.target] = (*paths[here], hop)
                    queue.append(hop.target)
        return paths[target]

    def _trees(self, tables: frozenset[str]) -> list[Tree]:
        """The cheapest trees over the tables, or none if they are not linked."""
        if len(tables) <= 1:
            return [Tree((), 0)]
        found: dict[frozenset[Link], Tree] = {}
        for last in sorted(tables):
            rest = tables - {last}
            for tree in self.trees(rest):
                inside = rest | {end for link in tree.links for end in (link.table, link.parent)}
                for path in self._ways(last, inside):
                    links = (*tree.links, *(hop.link for hop in path))
                    peaks = [a.target for a, b in pairwise(path) if a.link.parent == b.link.parent]
                    siblings = tree.siblings + len(set(peaks) - tables)
                    if siblings <= found.get(frozenset(links), Tree((), siblings)).siblings:
                        found[frozenset(links)] = Tree(links, siblings)
        return sorted(found.values(), key=lambda tree: tree.cost)[:MOST_TREES]

    def _ways(self, start: str, goals: frozenset[str]) -> Iterator[tuple[Hop, ...]]:
        """The paths into `goals` that are at most one hop longer than the shortest."""

        def left(table: str) -> int:
            return min(self._distances(goal).get(table, MOST_HOPS + 1) for goal in goals)

        longest = min(left(start) + 1, MOST_HOPS)
        stack: list[tuple[str, tuple[Hop, ...]]] = [(start, ())]
        while stack:
            here, path = stack.pop()
            if here in goals:
                yield path
                continue
            seen = {hop.source for hop in path}
            stack += [
                (hop.target, (*path, hop))
                for hop in self._hops[here]
                if hop.target not in seen and len(path) + 1 + left(hop.target) <= longest
            ]

    def _distances_from(self, table: str) -> dict[str, int]:
        distances, queue = {table: 0}, deque([table])
        while queue:
            here = queue.popleft()
            for hop in self._hops[here]:
                if hop.target not in distances:
                    distances[hop.target] = distances[here] + 1
                    queue.append(hop.target)
        return distances
