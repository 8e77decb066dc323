"""Which tables a SELECT joins. Tables that would repeat its rows are asked with EXISTS instead."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from semdb.english.joins import Hop, Joins
from semdb.english.meaning import (
    Among,
    Compare,
    Condition,
    Field,
    Junction,
    Some,
    Term,
    field_of,
    homes,
    leaves,
)
from semdb.english.writing.cells import Cells
from semdb.tables.schema import Link


@dataclass(frozen=True)
class Frame:
    root: str
    hops: list[Hop]
    where: list[Condition]
    """Those on tables that are not joined are wrapped in `Some`."""
    terms: tuple[Term, ...] = ()

    @classmethod
    def of(
        cls,
        joins: Joins,
        links: tuple[Link, ...],
        root: str,
        tables: Iterable[str],
        where: Iterable[Condition],
    ) -> Frame:
        hops = joins.spanning(links, root, tables)

        def branch(table: str) -> Hop | None:
            return next(
                (h for h in joins.path(links, root, table) if h.fans_out and h not in hops), None
            )

        def wrapped(conditions: Iterable[Condition], together: bool) -> list[Condition]:
            """Tests that must hold `together` in one linked table are of one row of it."""
            found: list[Condition] = []
            places: dict[Hop, int] = {}
            for condition in conditions:
                branches = dict.fromkeys(map(branch, homes(condition)))
                hop = next(filter(None, branches), None)
                if len(branches) > 1 and isinstance(condition, Junction):
                    parts = wrapped(condition.parts, condition.word == "AND")
                    found.append(replace(condition, parts=tuple(parts)))
                elif hop is None:
                    found.append(condition)
                elif together and hop in places and isinstance(some := found[places[hop]], Some):
                    found[places[hop]] = replace(some, where=(*some.where, condition))
                else:
                    places[hop] = len(found)
                    found.append(Some(hop.source, (hop.target,), (condition,)))
            return found

        tests = wrapped(where, together=True)
        needed = joins.spanning(links, root, (table for test in tests for table in homes(test)))
        return cls(root, list(dict.fromkeys(hops + needed)), tests)

    @property
    def tables(self) -> list[str]:
        return [self.root, *(hop.target for hop in self.hops)]

    def source(self, cells: Cells, optional: Iterable[Hop] = ()) -> str:
        """From the first `optional` hop on, rows are kept that have nothing at the other end."""
        sql, is_outer = cells.table(self.root), False
        for hop in self.hops:
            is_outer |= hop in optional
            sql += f" {'LEFT ' * is_outer}JOIN {cells.table(hop.target)} ON {cells.join(hop.link)}"
        for link in dict.fromkeys(link for field in self._fields() for link in field.vias):
            sql += f" LEFT JOIN {cells.table(link.parent, link)} ON {cells.join(link, link)}"
        return sql

    def _fields(self) -> list[Field]:
        tests = [leaf for leaf in leaves(self.where) if isinstance(leaf, Compare | Among)]
        sides = [side for test in tests for side in (test.term, getattr(test, "operand", None))]
        return list(filter(None, map(field_of, (*self.terms, *sides))))
