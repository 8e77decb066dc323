"""Edges that are not recorded but may be true, as tables of `head`, `tail`, `chance` and `why`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.graph.edge_types import EdgeType, joined_ends
from semdb.graph.graph import Graph
from semdb.match.setting import Setting
from semdb.plan.answers import Wanted, answers_for
from semdb.tables.quoting import quote
from semdb.tables.rows import ROW
from semdb.tables.schema import Column

BEAM = 16
"""So many nodes are few. A hop predicts onwards from no more predicted ones."""
MOST_PAIRS = 50_000
MOST_SCORES, SCORES_AT_ONCE = 20_000_000, 2_000_000
FAINTEST = 1e-9


@dataclass(frozen=True)
class FuzzySet:
    nodes: np.ndarray
    chances: np.ndarray
    """The largest first."""
    suspected: bool
    """Whether the question is a sign that these nodes lack an edge."""


def in_cells(graph: Graph, type: EdgeType, column: Column, heads: np.ndarray) -> pa.Table:
    """What PREDICT would put into the empty cells of these rows."""
    library, table, connection = graph.library, type.sources[0], graph.library.connection
    listed = graph.nodes.listed(table)
    rows = listed.select(["row"]).filter(np.isin(listed["node"].to_numpy(), heads))
    cells = f"""(
        SELECT row AS {ROW}, unnest(candidates) AS {quote(column.name)},
            unnest(chances) AS "semdb chance", evidence AS "semdb why", value AS "semdb best"
        FROM {answers_for(library, table, column, rows, Wanted()).sql})"""
    return connection.arrow(f"""
        SELECT "semdb chance" AS chance,
            CASE WHEN "semdb best" = t.{quote(column.name)} THEN "semdb why" END AS why,
            {joined_ends(library, graph.nodes, type, cells)}
        WHERE "semdb chance" >= {FAINTEST} ORDER BY head.node, tail.node""")


def by_links(
    setting: Setting, type: EdgeType, backwards: bool, starts: FuzzySet, ends: FuzzySet
) -> pa.Table | None:
    """The pairs of a start and an end that are likeliest to carry an answer."""
    from semdb.graph.learning import predictor
    from semdb.graph.network import Network
    from semdb.relations.threads import blas_threads

    network = Network.of(setting.graph)
    if (relation := network.relation(type.number, backwards)) is None:
        return None
    sources, targets = network.entities(starts.nodes), network.entities(ends.nodes)
    weights, end_weights = starts.chances[sources >= 0], ends.chances[targets >= 0]
    sources, targets = sources[sources >= 0], targets[targets >= 0]
    if not (len(sources) and len(targets)):
        return None
    sure, most = int((weights >= 1).sum()), max(BEAM, MOST_SCORES // len(network.nodes))
    if sure > most:
        setting.warn(f"{type.name} was predicted from {most:,} of {sure:,} nodes. Name fewer.")
    sources, model = sources[: min(sure + BEAM, most)], predictor(network)

    places, chances, worth = np.zeros(0, int), np.zeros(0), np.zeros(0)
    step = max(1, SCORES_AT_ONCE // len(network.nodes))
    for start in range(0, len(sources), step):
        with blas_threads(1):
            part = model.chances(sources[start : start + step], relation, starts.suspected)
        part = part[:, targets]
        part[part >= 1] = 0  # recorded, and so among the edges already
        carried = (part * weights[start : start + len(part), None] * end_weights).ravel()
        best = _best(carried)
        places = np.append(places, best + start * len(targets))
        chances, worth = np.append(chances, part.ravel()[best]), np.append(worth, carried[best])
        best = _best(worth)
        places, chances, worth = places[best], chances[best], worth[best]
    near, far = np.divmod(places, len(targets))
    pair = network.nodes[sources[near]], network.nodes[targets[far]]
    head, tail = pair[::-1] if backwards else pair
    why = pa.nulls(len(head), pa.string())
    return pa.table({"head": head, "tail": tail, "chance": chances, "why": why})


def _best(worth: np.ndarray) -> np.ndarray:
    found = np.flatnonzero(worth >= FAINTEST)
    if len(found) <= MOST_PAIRS:
        return found
    return found[np.argpartition(-worth[found], MOST_PAIRS)[:MOST_PAIRS]]
