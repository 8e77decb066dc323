"""One hop's edges as a table of matches: those that the tables list, and those that are guessed."""

from __future__ import annotations

from collections.abc import Callable

import pyarrow as pa

from semdb.graph.nodes import PLACE_BITS, is_among
from semdb.match import guesses
from semdb.match.domains import Domains, Way, ways
from semdb.match.guesses import FuzzySet
from semdb.match.matches import PATH, Matches
from semdb.match.setting import Setting
from semdb.match.tree import Hop, Variable
from semdb.relations.lesson import TooLittle

GUESSED = (1 << PLACE_BITS) - 1
"""The place of every edge that no table lists."""


def edges_of(
    setting: Setting,
    hop: Hop,
    domains: Domains,
    names_edge: bool,
    with_path: bool,
    guessed: Callable[[Way], pa.Table | None] | None,
) -> Matches:
    """Without `guessed`, only the recorded ones. Unless it `names_edge`, a pair counts once."""
    graph, connection = setting.graph, setting.connection
    conditions = ["true", *["best"] * (not names_edge), *["NOT predicted"] * (guessed is None)]
    conditions += ["head = tail"] * (hop.head == hop.tail)
    by_ends: dict[tuple[Variable, Variable], list[Way]] = {(hop.head, hop.tail): []}
    for way in ways(graph, hop, domains):
        by_ends.setdefault((way.head, way.tail), []).append(way)

    parts = []
    setting.kinds |= domains[hop.head] | domains[hop.tail]
    for (head, tail), alike in by_ends.items():
        tables = [
            _NO_EDGES,
            *(graph.edges(way.type).select(_NO_EDGES.column_names) for way in alike),
        ]
        sources = [f"FROM {connection.lend(pa.concat_tables(tables))}"]
        for way, listed in zip(alike, tables[1:], strict=True):
            if guessed and hop.types and (found := guessed(way)) is not None:
                sources.append(f"""
                    SELECT {(way.type.number << PLACE_BITS) + GUESSED} AS edge, true AS best,
                        true AS predicted, head, tail, g.chance, g.why
                    FROM {connection.lend(found)} g ANTI JOIN (
                        FROM {connection.lend(listed)} WHERE predicted) USING (head, tail)""")
        named = {head: "head", tail: "tail"} | ({hop.edge: "edge"} if names_edge else {})
        values = [f"{end} AS {variable.column}" for variable, end in named.items()]
        step = f"[({hop.edge.number}, edge, head, tail, chance, predicted, why)]::{PATH}"
        kinds = [is_among("head", domains[head]), is_among("tail", domains[tail])]
        # A loop is the same edge in both directions.
        kinds += ["head <> tail"] * (head != hop.head)
        values += ["chance", "predicted", *[f"{step} AS path"] * with_path]
        parts.append(f"""
            SELECT {", ".join(values)} FROM ({" UNION ALL BY NAME ".join(sources)})
            WHERE {" AND ".join(conditions + kinds)}""")
    return Matches(frozenset(named), connection.arrow(" UNION ALL BY NAME ".join(parts)))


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


_NO_EDGES = pa.schema(
    {
        **dict.fromkeys(("edge", "head", "tail"), pa.int64()),
        **dict.fromkeys(("best", "predicted"), pa.bool_()),
        "chance": pa.float64(),
        "why": pa.string(),
    }
).empty_table()
