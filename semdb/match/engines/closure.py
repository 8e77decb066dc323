"""A hop of variable length: its recorded edges, followed until they lead nowhere new."""

from __future__ import annotations

from dataclasses import replace
from itertools import count

import numpy as np
import pyarrow as pa

from semdb.errors import Error
from semdb.graph.nodes import is_among
from semdb.match.domains import Domains
from semdb.match.engines.hops import Needs, edges_of
from semdb.match.engines.matches import CERTAIN, MOST_RECORDED, Matches, joined
from semdb.match.setting import Setting
from semdb.match.syntax.tree import LONGEST_PATH, Hop, Variable

# The first, the last and the next node of a path, apart from any variable of the pattern.
_FIRST, _LAST, _NEXT = (Variable(1000 + number, "") for number in range(3))


def paths_of(
    setting: Setting,
    hop: Hop,
    domains: Domains,
    start: Variable,
    nodes: np.ndarray,
    with_path: bool,
) -> Matches:
    """Each pair of one of these `nodes` and a node that it leads to, by its shortest path."""
    assert hop.lengths is not None
    (fewest, most), connection = hop.lengths, setting.connection
    ends = (_LAST, _NEXT) if start == hop.head else (_NEXT, _LAST)
    anywhere = dict.fromkeys(ends, frozenset(range(len(setting.graph.nodes.kinds))))
    step = replace(hop, head=ends[0], tail=ends[1], lengths=None)
    edges = edges_of(setting, step, domains | anywhere, Needs(with_path))
    first, last, pair = _FIRST.column, _LAST.column, frozenset([_FIRST, _LAST])
    front = connection.arrow(f"""
        SELECT node AS {first}, node AS {last}, {CERTAIN}
        FROM {connection.lend(pa.table({"node": nodes}))}""")
    found: list[pa.Table] = []
    for length in count(1):
        parts = [Matches(pair, front), edges][:: 1 if start == hop.head else -1]
        onward = joined(setting, parts, frozenset([_FIRST, _NEXT]), False).rows
        front = onward.rename_columns({_NEXT.column: last})
        if found:
            seen = connection.lend(pa.concat_tables(found))
            front = connection.arrow(
                f"FROM {connection.lend(front)} ANTI JOIN {seen} USING ({first}, {last})"
            )
        found += [front] * (length >= fewest or not len(front))
        if length == most or not len(front):
            break
        if length > LONGEST_PATH or sum(map(len, found)) > MOST_RECORDED:
            raise Error(
                f"A hop of variable length may go on for {LONGEST_PATH} edges and join "
                f"{MOST_RECORDED:,} pairs. Name a node at one end, or bound it, as in *1..3."
            )
    end = hop.tail if start == hop.head else hop.head
    named, closes = {start: first, end: last}, f"{first} = {last}" if start == end else "true"
    rows = connection.arrow(f"""
        SELECT {", ".join(f"{name} AS {variable.column}" for variable, name in named.items())},
            * EXCLUDE ({first}, {last})
        FROM {connection.lend(pa.concat_tables(found))}
        WHERE {is_among(last, domains[end])} AND {closes}""")
    return Matches(frozenset(named), rows)
