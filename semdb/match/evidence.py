"""Each answer's path in words, as in `Tamoxifen -treats-> breast cancer; ~Tamoxifen ...`."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from semdb.graph.graph import Graph
from semdb.graph.nodes import PLACE_BITS
from semdb.match.engines.hops import GUESSED
from semdb.match.engines.matches import Matches, columns
from semdb.match.setting import Setting
from semdb.tables.recorded import MOST_MARKED

MOST_REASONS = 16
"""The predicted links, of the likeliest answers, for which a rule's path is looked up."""


def with_evidence(setting: Setting, found: Matches) -> pa.Table:
    """The rows with `evidence` in place of `path`."""
    graph, connection = setting.graph, setting.connection
    if not (found.has_path and setting.steps):
        return connection.arrow(
            f"SELECT *, 'recorded' AS evidence FROM {connection.lend(found.rows)}"
        )
    rows = connection.lend(found.rows.append_column("answer", pa.arange(0, len(found.rows))))
    met = pa.concat_tables(setting.steps)
    steps = connection.lend(
        connection.arrow(f"""
            SELECT * FROM (
                SELECT answer, chance AS lead, unnest(path) AS step,
                    generate_subscripts(path, 1) AS place FROM {rows}
            ) JOIN {connection.lend(met)} USING (step)""")
    )
    kinds = np.concatenate([met[end].to_numpy() >> PLACE_BITS for end in ("head", "tail")])
    names = graph.nodes.of(np.flatnonzero(np.bincount(kinds)).tolist())
    shown = f"printf('%.2f', floor(100 * least(s.chance, {MOST_MARKED})) / 100)"
    doubt = f"concat_ws(', ', if(s.chance NOTNULL, {shown}, 'no confidence'), s.why, r.why)"
    words = f"concat(h.name, ' -', {graph.type_sql('s.edge', labelled=True)}, '-> ', t.name)"
    step = f"if(s.predicted, '~' || {words} || ' (' || {doubt} || ')', {words})"
    return connection.arrow(f"""
        SELECT {"".join(f"{column}, " for column in columns(found.variables))}chance, predicted,
            coalesce(evidence, 'recorded') AS evidence
        FROM {rows} LEFT JOIN (
            SELECT answer, string_agg({step}, '; ' ORDER BY hop, s.place) AS evidence
            FROM {steps} s JOIN {names} h ON h.node = s.head JOIN {names} t ON t.node = s.tail
            LEFT JOIN {connection.lend(_reasons(graph, steps))} r USING (edge, head, tail)
            GROUP BY answer) USING (answer)""")


def _reasons(graph: Graph, steps: str) -> pa.Table:
    connection = graph.library.connection
    linked = [(type.number << PLACE_BITS) + GUESSED for type in graph.types if not type.is_single]
    links = connection.arrow(f"""
        SELECT edge, head, tail FROM {steps} WHERE edge IN ({", ".join(map(str, [-1, *linked]))})
        GROUP BY ALL ORDER BY max(lead) DESC, edge, head, tail LIMIT {MOST_REASONS}""")
    reasons = _in_words(graph, *(column.to_numpy() for column in links.columns)) if links else []
    return links.append_column("why", pa.array(reasons, pa.string()))


def _in_words(
    graph: Graph, edges: np.ndarray, heads: np.ndarray, tails: np.ndarray
) -> list[str | None]:
    from semdb.graph.learning import predictor
    from semdb.graph.network import Network

    network = Network.of(graph)
    names, types = network.names, network.types
    relations = np.array([network.relation(type, False) for type in edges >> PLACE_BITS])
    paths = predictor(network).reasons(network.entities(heads), relations, network.entities(tails))
    said = ([f"{names[a]} -{types[r].label}-> {names[b]}" for a, r, b in path] for path in paths)
    return [f"as {' and '.join(steps)}" if steps else None for steps in said]
