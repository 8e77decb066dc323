"""What each variable can stand for, as its labels and its hops allow."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from semdb.graph.edge_types import EdgeType
from semdb.graph.graph import Graph
from semdb.match.syntax.tree import Hop, Labelled, Pattern, Variable

Domains = dict[Variable, frozenset[int]]
"""For a node the numbers of its kinds, and for an edge those of its types."""


@dataclass(frozen=True)
class Way:
    """An edge type that a hop may follow, with the variables at the edge's own two ends."""

    type: EdgeType
    head: Variable
    tail: Variable


def domains_of(graph: Graph, pattern: Pattern, outer: Domains) -> Domains:
    domains = dict.fromkeys(pattern.nodes, frozenset(range(len(graph.nodes.kinds)))) | outer
    for hop in pattern.hops:
        named = frozenset().union(*map(graph.types_called, hop.types))
        domains[hop.edge] = named or frozenset(range(len(graph.types)))
    for condition in pattern.conditions:
        if isinstance(condition, Labelled):
            domains[condition.variable] &= labelled(graph, condition)
    before = None
    while domains != before:
        before = dict(domains)
        for hop in (hop for hop in pattern.hops if not hop.lengths):
            usable = list(ways(graph, hop, domains))
            domains[hop.edge] = frozenset(way.type.number for way in usable)
            for end in (hop.head, hop.tail):
                heads = (way.type.head_kinds for way in usable if way.head == end)
                tails = (way.type.tail_kinds for way in usable if way.tail == end)
                domains[end] &= frozenset().union(*heads, *tails)
    return domains


def ways(graph: Graph, hop: Hop, domains: Domains) -> Iterator[Way]:
    ends = dict.fromkeys([(hop.head, hop.tail), (hop.tail, hop.head)][: 2 - hop.directed])
    for type in (graph.types[number] for number in sorted(domains[hop.edge])):
        for head, tail in ends:
            if type.head_kinds & domains[head] and type.tail_kinds & domains[tail]:
                yield Way(type, head, tail)


def labelled(graph: Graph, condition: Labelled) -> frozenset[int]:
    called = graph.types_called if condition.variable.is_edge else graph.kinds_called
    return frozenset().union(*map(called, condition.names))


def why_empty(graph: Graph, pattern: Pattern) -> str:
    """For a pattern whose hops cannot meet: where each of them does lead."""
    named = {n for hop in pattern.hops for name in hop.types for n in graph.types_called(name)}
    leads = [
        f" {type.name} leads from {' or '.join(graph.labels(type.head_kinds))} to "
        f"{' or '.join(graph.labels(type.tail_kinds))}."
        for type in (graph.types[number] for number in sorted(named)[:8])
    ]
    return f"Nothing can match the pattern, so check its labels and arrows.{''.join(leads)}"
