"""A whole pattern as Query2Box's boxes, where it is a tree from named nodes to the one returned."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, product
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from semdb.match.domains import ways
from semdb.match.engines.conditions import satisfying
from semdb.match.engines.matches import Matches
from semdb.match.engines.search import Search
from semdb.match.syntax.tree import (
    Expression,
    Hop,
    Labelled,
    Logic,
    Pattern,
    Variable,
    patterns_in,
    variables_of,
)

if TYPE_CHECKING:
    from semdb.graph.boxes.queries import Query

MOST_BOXES = 64


class NoTree(Exception):
    """The pattern has no box, and is followed one hop at a time."""


def by_boxes(search: Search, pattern: Pattern, kept: frozenset[Variable]) -> Matches | None:
    """None unless Query2Box is the model, and the pattern suits it."""
    setting, graph = search.setting, search.setting.graph
    types = (graph.types[number] for hop in pattern.hops for number in search.domains[hop.edge])
    if all(type.is_single for type in types) and not any(map(patterns_in, pattern.conditions)):
        return None
    from semdb.graph.boxes import QUERY2BOX, BoxPredictor
    from semdb.graph.learning import chosen, predictor
    from semdb.graph.network import Network

    if chosen(graph.library).model != QUERY2BOX:
        return None
    try:
        if len(kept) != 1 or (target := next(iter(kept))).is_edge:
            raise NoTree
        alternatives = _Tree(search, pattern).queries(target)
    except NoTree:
        setting.note("The pattern is no tree from named nodes, so each hop has a box of its own")
        return None
    network, connection = Network.of(graph), graph.library.connection
    model = predictor(network)
    assert isinstance(model, BoxPredictor)
    # The boxes give no path, so one is sought hop by hop where it is asked for.
    search.predicts = search.with_path
    found = search.matches(kept)
    recorded = found.rows[target.column].to_numpy()[~found.rows["predicted"].to_numpy()]
    is_recorded = np.isin(network.nodes, recorded)
    chances = model.answers(alternatives, is_recorded)
    guessed = pa.table({target.column: network.nodes, "chance": chances}).filter(~is_recorded)
    rows = connection.arrow(f"""
        SELECT {target.column}, g.chance, true AS predicted FROM {connection.lend(guessed)} g
        SEMI JOIN {connection.lend(search.all_nodes(target).rows)} USING ({target.column})""")
    own = [c for c in pattern.conditions if variables_of(c) <= kept and not patterns_in(c)]
    rows = satisfying(search, Matches(kept, rows), own).rows
    setting.note(f"{target.name}: recorded, and by the distance from the pattern's boxes")
    lent = connection.lend(found.rows)
    rows = connection.arrow(f"""
        FROM {lent} WHERE NOT predicted UNION ALL BY NAME
        SELECT g.* {", f.path" * found.has_path}
        FROM {connection.lend(rows)} g LEFT JOIN {lent} f USING ({target.column})""")
    return Matches(kept, rows)


class _Tree:
    def __init__(self, search: Search, pattern: Pattern) -> None:
        from semdb.graph.network import Network

        self._search, self._pattern = search, pattern
        self._network, self._seen = Network.of(search.setting.graph), set[Variable]()
        for read in map(variables_of, pattern.conditions):
            if [variable.is_edge for variable in read] != [False]:
                raise NoTree

    def queries(self, target: Variable) -> list[Query]:
        """Alternatives, as unions are taken last."""
        found = self._into(target, None)
        if self._seen != self._pattern.variables - {hop.edge for hop in self._pattern.hops}:
            raise NoTree
        return found

    def _into(self, node: Variable, onward: Hop | None) -> list[Query]:
        if node in self._seen:
            raise NoTree
        self._seen.add(node)
        hops = [h for h in self._pattern.hops if node in (h.head, h.tail) and h is not onward]
        conditions = [c for c in self._pattern.conditions if variables_of(c) == {node}]
        plain = [c for c in conditions if not patterns_in(c) and not isinstance(c, Labelled)]
        parts = [self._projected(hop, node) for hop in hops]
        parts += [self._holding(c, node) for c in conditions if patterns_in(c)]
        if plain and (onward or node in self._pattern.outer):
            if parts:
                raise NoTree
            return self._anchors(node, plain)
        return _intersections(parts)

    def _projected(self, hop: Hop, end: Variable) -> list[Query]:
        from semdb.graph.boxes.queries import Projection

        starts = self._into(hop.head if hop.tail == end else hop.tail, hop)
        found: list[Query] = []
        for way in ways(self._search.setting.graph, hop, self._search.domains):
            relation = self._network.relation(way.type.number, way.head == end)
            if relation is None or way.type.is_single or hop.lengths or not hop.types:
                raise NoTree
            found += [Projection(start, np.array([relation])) for start in starts]
        return found

    def _holding(self, condition: Expression, node: Variable) -> list[Query]:
        if isinstance(condition, Pattern):
            return _Tree(self._search.within(condition), condition).queries(node)
        if not isinstance(condition, Logic) or condition.operator == "NOT":
            raise NoTree
        parts = [self._holding(part, node) for part in condition.parts]
        return _intersections(parts if condition.operator == "AND" else [list(chain(*parts))])

    def _anchors(self, node: Variable, conditions: Sequence[Expression]) -> list[Query]:
        rows = satisfying(self._search, self._search.all_nodes(node), conditions).rows
        entities = self._network.entities(rows[node.column].to_numpy())
        if len(entities) > MOST_BOXES:
            raise NoTree
        return list(np.sort(entities[entities >= 0])[:, None])


def _intersections(parts: list[list[Query]]) -> list[Query]:
    if not parts or not 0 < np.prod([float(len(part)) for part in parts]) <= MOST_BOXES:
        raise NoTree
    return parts[0] if len(parts) == 1 else [list(each) for each in product(*parts)]
