"""Finding a pattern's matches: fuzzy sets of nodes are carried over one hop at a time.

A variable is merged away as soon as nothing more needs it, so a long path costs no more than its
hops. Recorded matches are all found. Only predicted ones are ever cut short.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.match.domains import Domains, domains_of, ways
from semdb.match.engines.closure import paths_of
from semdb.match.engines.conditions import satisfying
from semdb.match.engines.guesses import BEAM, FuzzySet
from semdb.match.engines.hints import warn_of_value
from semdb.match.engines.hops import Needs, edges_of, guess
from semdb.match.engines.matches import Matches, joined
from semdb.match.setting import Setting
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


class Search:
    def __init__(
        self, setting: Setting, pattern: Pattern, outer: Domains, predicts: bool, with_path: bool
    ) -> None:
        self.setting, self.predicts, self.with_path = setting, predicts, with_path
        self.domains = domains_of(setting.graph, pattern, outer)
        self._pattern, self._hops = pattern, list(pattern.hops)
        self._is_one_hop = len(self._hops) == 1 and not outer
        # Labels have had their say, in the domains.
        self._conditions = [c for c in pattern.conditions if not isinstance(c, Labelled)]
        usable = [list(ways(setting.graph, hop, self.domains)) for hop in self._hops]
        self._single = [
            only[0]
            for hop, only in zip(self._hops, usable, strict=True)
            if len(only) == 1 and only[0].type.is_single and not hop.lengths
        ]
        self._tables: list[Matches] = []
        self._kept: frozenset[Variable] = frozenset()
        self._fixed: set[Variable] = set()
        self._reached: dict[Variable, FuzzySet] = {}

    def matches(self, kept: frozenset[Variable], seeds: Iterable[Matches] = ()) -> Matches:
        """A row for each combination of the `kept` variables. `seeds` limit what some may be."""
        self._kept, self._tables = kept, list(seeds)
        on_hops = {end for hop in self._hops for end in (hop.head, hop.tail)}
        for node in self._pattern.nodes:
            is_named = any(variables_of(c) == {node} and _narrows(c) for c in self._conditions)
            if (is_named or node not in on_hops) and not self._table(node):
                self._tables.append(self.all_nodes(node))
        self._filter()
        self._fixed = {v for table in self._tables if len(table.rows) == 1 for v in table.variables}
        while self._hops:
            self._follow(*min(self._starts(), key=lambda start: self._cost(*start)))
        if len(self._tables) > 1:
            self._join(self._tables)
        found = self._tables[0]
        return found if found.variables == kept else self._merged([found], kept)

    def within(self, pattern: Pattern) -> Search:
        return Search(self.setting, pattern, self.domains, self.predicts, self.with_path)

    def all_nodes(self, node: Variable) -> Matches:
        nodes = self.setting.graph.nodes.numbers(self.domains[node])
        certain = {"chance": np.ones(len(nodes)), "predicted": np.zeros(len(nodes), bool)}
        return Matches(frozenset([node]), pa.table({node.column: nodes} | certain))

    def _starts(self) -> list[tuple[Hop, Variable]]:
        return [(hop, end) for hop in self._hops for end in (hop.head, hop.tail)]

    def _cost(self, hop: Hop, start: Variable) -> tuple[float, ...]:
        """From a few nodes if it can be, else from the ends of the pattern inwards."""
        table = self._table(start)
        size = pc.count_distinct(table.rows[start.column]).as_py() if table else math.inf
        is_inner = start in self._needed([other for other in self._hops if other is not hop])
        whole = len(self.setting.graph.nodes.numbers(self.domains[start]))
        return size if size <= BEAM else math.inf, size == math.inf, is_inner, size, whole

    def _follow(self, hop: Hop, start: Variable) -> None:
        self._hops.remove(hop)
        tables = [t for t in self._tables if not t.variables.isdisjoint((hop.head, hop.tail))]
        if self.predicts and (hop.lengths or not hop.types):
            self.setting.note("Hops of no type, or of variable length, are not predicted")
        if hop.lengths:
            nodes = self._fuzzy(start).nodes
            edges = paths_of(self.setting, hop, self.domains, start, nodes, self.with_path)
        else:
            may_match = self.predicts and all(table.rows for table in self._tables)
            guessed = partial(guess, self.setting, start=start, reached=self._fuzzy)
            ends = [end for end in (hop.head, hop.tail) if self._table(end)]
            needs = Needs(
                self.with_path,
                among={end: np.sort(self._fuzzy(end).nodes) for end in ends},
                names_edge=hop.edge in self._needed(self._hops),
                guessed=guessed if may_match else None,
            )
            edges = edges_of(self.setting, hop, self.domains, needs)
        self._join([edges, *tables])

    def _join(self, parts: list[Matches]) -> None:
        others = [table for table in self._tables if not any(table is part for part in parts)]
        self._tables = [*others, self._merged(parts, self._needed(self._hops))]
        self._filter()

    def _filter(self) -> None:
        """Applies each condition whose variables have all met in one table."""
        self._reached = {}
        for place, table in enumerate(self._tables):
            ready = [c for c in self._conditions if variables_of(c) <= table.variables]
            if ready:
                self._conditions = [c for c in self._conditions if not any(c is r for r in ready)]
                found = satisfying(self, table, ready)
                for condition in () if found.rows else ready:
                    warn_of_value(self.setting, self.domains, condition)
                if not found.variables <= (needed := self._needed(self._hops)):
                    found = self._merged([found], needed)
                self._tables[place] = found

    def _merged(self, parts: list[Matches], kept: frozenset[Variable]) -> Matches:
        every = frozenset().union(*(part.variables for part in parts))
        # The guesses for a variable that can have only one value exclude each other.
        determined = (every & kept) | self._fixed
        for _ in self._single:
            determined |= {way.tail for way in self._single if way.head in determined}
        return joined(self.setting, parts, kept, every <= determined)

    def _needed(self, hops: list[Hop]) -> frozenset[Variable]:
        ends = (end for hop in hops for end in (hop.head, hop.tail))
        return self._kept.union(ends, *map(variables_of, self._conditions))

    def _table(self, variable: Variable) -> Matches | None:
        return next((table for table in self._tables if variable in table.variables), None)

    def _fuzzy(self, node: Variable) -> FuzzySet:
        if node not in self._reached:
            rows = ((table := self._table(node)) or self.all_nodes(node)).rows
            nodes, chances = rows[node.column].to_numpy(), rows["chance"].fill_null(0.5).to_numpy()
            order = np.lexsort([nodes, -chances])
            firsts = order[np.sort(np.unique(nodes[order], return_index=True)[1])]
            # Were every node on the way taken to lack an edge, the doubts would add up to a fact.
            suspected = self._is_one_hop and table is not None and len(firsts) <= BEAM
            self._reached[node] = FuzzySet(nodes[firsts], chances[firsts], suspected)
        return self._reached[node]


def _narrows(condition: Expression) -> bool:
    """Whether it is worth asking of every node, rather than of those that hops will reach."""
    patterns = patterns_in(condition)
    is_negation = isinstance(condition, Logic) and condition.operator == "NOT"
    return not patterns or (not is_negation and all(pattern.conditions for pattern in patterns))
