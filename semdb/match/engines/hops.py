"""One hop's edges as a table of matches: those that the tables list, and those that are guessed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from semdb.graph.nodes import PLACE_BITS
from semdb.match.domains import Domains, Way, ways
from semdb.match.engines import guesses
from semdb.match.engines.guesses import FuzzySet
from semdb.match.engines.matches import Matches
from semdb.match.setting import Setting
from semdb.match.syntax.tree import Hop, Variable
from semdb.relations.lesson import TooLittle

GUESSED = (1 << PLACE_BITS) - 1
"""The place of every edge that no table lists."""
EDGES = pa.schema(
    dict.fromkeys(("edge", "head", "tail"), pa.int64())
    | {"chance": pa.float64(), "predicted": pa.bool_(), "why": pa.string()}
)


@dataclass(frozen=True)
class Needs:
    """Which of a hop's edges, and what of them."""

    with_path: bool
    among: Mapping[Variable, np.ndarray] = field(default_factory=dict)
    """The nodes, in order, that an end may be if it has been reached already."""
    names_edge: bool = False
    """Or else two nodes are joined once, however many rows say so."""
    guessed: Callable[[Way], pa.Table | None] | None = None
    """Without it, only the recorded edges."""


def edges_of(setting: Setting, hop: Hop, domains: Domains, needs: Needs) -> Matches:
    forwards, backwards = [EDGES.empty_table()], [EDGES.empty_table()]
    for way in ways(setting.graph, hop, domains):
        found = forwards if way.head == hop.head else backwards
        listed = setting.graph.edges(way.type)
        if not needs.names_edge:
            listed = listed.filter(listed["best"])
        listed = listed.select(EDGES.names)
        found.append(_fitting(listed, hop, way, domains, needs))
        if needs.guessed and hop.types and (pairs := needs.guessed(way)) is not None:
            found.append(_fitting(_unlisted(pairs, found[-1], way), hop, way, domains, needs))

    there, back = pa.concat_tables(forwards), pa.concat_tables(backwards)
    edges = pa.concat_tables([there, back])
    rows = {
        hop.head.column: pa.chunked_array(there["head"].chunks + back["tail"].chunks, pa.int64()),
        hop.tail.column: pa.chunked_array(there["tail"].chunks + back["head"].chunks, pa.int64()),
        **({hop.edge.column: edges["edge"]} if needs.names_edge else {}),
        **{name: edges[name] for name in ("chance", "predicted")},
    }
    if needs.with_path:
        steps = sum(map(len, setting.steps)) + np.arange(len(edges))
        rows["path"] = pa.ListArray.from_arrays(np.arange(len(edges) + 1, dtype=np.int32), steps)
        hops = np.full(len(edges), hop.edge.number)
        setting.steps.append(edges.append_column("step", [steps]).append_column("hop", [hops]))
    variables = frozenset([hop.head, hop.tail, *[hop.edge] * needs.names_edge])
    return Matches(variables, pa.table(rows))


def _fitting(edges: pa.Table, hop: Hop, way: Way, domains: Domains, needs: Needs) -> pa.Table:
    heads, tails = edges["head"].to_numpy(), edges["tail"].to_numpy()
    kept = np.ones(len(edges), bool) if needs.guessed else ~edges["predicted"].to_numpy()
    for nodes, end in ((heads, way.head), (tails, way.tail)):
        if (among := needs.among.get(end)) is not None:
            kept &= among.searchsorted(nodes, "right") > among.searchsorted(nodes)
        elif not (way.type.head_kinds | way.type.tail_kinds) <= domains[end]:
            kept &= np.isin(nodes >> PLACE_BITS, list(domains[end]))
    if hop.head == hop.tail:
        kept &= heads == tails
    elif way.head != hop.head:
        kept &= heads != tails  # a loop is the same edge in both directions
    return edges.filter(kept)


def _unlisted(pairs: pa.Table, listed: pa.Table, way: Way) -> pa.Table:
    """Guesses as edges. A prediction that a table lists keeps the confidence that it has there."""
    if stated := listed.filter(listed["predicted"]).select(["head", "tail"]):
        pairs = pairs.join(stated, ["head", "tail"], join_type="left anti", use_threads=False)
    edge = np.full(len(pairs), (way.type.number << PLACE_BITS) + GUESSED)
    pairs = pairs.append_column("edge", [edge]).append_column(
        "predicted", pa.repeat(True, len(edge))
    )
    return pairs.select(EDGES.names).cast(EDGES)


def guess(
    setting: Setting, way: Way, start: Variable, reached: Callable[[Variable], FuzzySet]
) -> pa.Table | None:
    """Links and categories are predicted as their columns are, and the rest from `start` on."""
    type = way.type
    try:
        if not type.is_single:
            backwards = start != way.head
            end = way.head if backwards else way.tail
            found = guesses.by_links(setting, type, backwards, reached(start), reached(end))
        elif column := type.guessed_column:
            found = guesses.in_cells(setting.graph, type, column, reached(way.head).nodes)
        else:
            return None
    except TooLittle as problem:
        setting.note(f"{type.name}: not predicted. {problem}")
        return None
    if found is not None:
        how = "its empty cells, as by PREDICT" if type.is_single else "by link prediction"
        setting.note(f"{type.name}: recorded, and {how}")
    return found
