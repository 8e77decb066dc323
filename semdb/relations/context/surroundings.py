"""What surrounds a row in a network: the cells and answers of the rows that a short random walk
from it reaches, each weighted by how likely it is to be reached."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.context.bags import as_bags
from semdb.relations.context.clues import Clue, clue_sql, kind_of
from semdb.relations.context.networks import Network
from semdb.relations.context.walks import Walk
from semdb.relations.features.hashing import keys_of, mix, positions, ranges
from semdb.relations.features.views import count_tokens
from semdb.relations.threads import side_by_side
from semdb.relations.witnesses.testimony import one_hot, scaled
from semdb.tables.connection import Connection
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW
from semdb.tables.schema import Column
from semdb.tables.values import value_sql

STEPS = 8
# Dropping slight chances bounds the work for a row, however large the network.
LEAST_CHANCE = 0.002
LEAST_SHARE = 0.001
MOST_NEIGHBOURS = 50
MOST_CELLS = 12
CHUNK = 2000


class Surroundings:
    up: Walk = ()

    def __init__(self, connection: Connection, network: Network, target: Column) -> None:
        told = [c for c in network.table.columns if c.role in ("text", "category", "number")]
        told = [c for c in told if c != target and c.distinct > 1][:MOST_CELLS]
        cells = "".join(f", {clue_sql(column, 't')} AS c{i}" for i, column in enumerate(told))
        # In an order that their content decides, lest sums be rounded differently.
        nodes = connection.arrow(f"""
            SELECT {ROW} AS row, {network.lot("t")} AS lot, {value_sql(target, "t")} AS answer
                {cells}
            FROM {recorded(connection, network.table)} t ORDER BY lot, row""").combine_chunks()
        rows, lots, answers, *columns = (column.combine_chunks() for column in nodes.columns)
        self._order = np.argsort(rows.to_numpy())
        self._rows = rows.to_numpy()[self._order]
        edges = network.edges(connection, [])
        starts, ends = (self._nodes(edges[side].to_numpy()) for side in ("start", "end"))
        self._moves, self._degrees = _moves(starts, ends, lots.to_numpy())

        coded = answers.dictionary_encode()
        places = coded.indices.fill_null(-1).to_numpy()
        self._answers = one_hot(places, len(coded.dictionary)), coded.dictionary
        self._cells = [_spreadable(*pair) for pair in zip(told, columns, strict=True)]
        self._filled = [column.is_valid().to_numpy(zero_copy_only=False) for column in columns]
        self.clues = [Clue(f"{target.name} along {network.name}", "kin", is_spread=True)] + [
            Clue(
                f"{column.name} along {network.name}",
                "number" if kind_of(column) == "number" else "bag",
                is_spread=True,
            )
            for column in told
        ]

    def about(self, owners: np.ndarray) -> tuple[list[pa.ChunkedArray], np.ndarray]:
        nodes = self._nodes(owners)
        chunks = [nodes[i : i + CHUNK] for i in range(0, len(nodes) or 1, CHUNK)]
        columns, digests = zip(*side_by_side(self._about, chunks), strict=True)
        return list(map(pa.chunked_array, zip(*columns, strict=True))), np.concatenate(digests)

    def _nodes(self, rows: np.ndarray) -> np.ndarray:
        return self._order[positions(self._rows, rows)]

    def _about(self, nodes: np.ndarray) -> tuple[list[pa.Array], np.ndarray]:
        reach = self._reach(nodes)
        others = reach.copy()
        others.data[others.indices == np.repeat(nodes, np.diff(others.indptr))] = 0
        answers, digests = as_bags(others @ self._answers[0], self._answers[1])
        columns = [answers]
        for (matrix, tokens), filled in zip(self._cells, self._filled, strict=True):
            # The row's own cell is a part, so where gaps lack it, they must be seen to lack this.
            spread = scaled(reach, filled[nodes]) @ matrix
            if tokens is None:
                sums, weights = spread.toarray().T
                column = pa.array(sums / weights.clip(min=1e-9), mask=weights == 0)
                more = keys_of(column)
            else:
                shares = scaled(spread, 1 / spread.sum(axis=1).clip(min=1e-9))
                # Squared, as a bag's view takes the root of each count.
                column, more = as_bags(_without_slight(shares, LEAST_SHARE).power(2), tokens)
            columns, digests = [*columns, column], mix(digests, more)
        return columns, digests

    def _reach(self, nodes: np.ndarray) -> sparse.csr_array:
        """How close each row of the table is to each of these. A neighbour has about 1."""
        chances = one_hot(nodes, len(self._rows))
        reach = chances * 0
        for _ in range(STEPS):
            chances = _without_slight(chances @ self._moves, LEAST_CHANCE)
            reach += chances
        # A row that every walk reaches says little about where this one began.
        reach.data /= np.sqrt(self._degrees[reach.indices])
        return scaled(reach, self._degrees[nodes] ** 0.5)


def _moves(
    starts: np.ndarray, ends: np.ndarray, lots: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """The chance of each step, where a walk may also stay put; and each row's choice of steps."""
    count = len(lots)
    joined = sparse.csr_array((np.ones(len(starts), np.float32), (starts, ends)), (count, count))
    owners, places = ranges(np.diff(joined.indptr))
    order = np.lexsort((mix(lots[owners], lots[joined.indices]), -joined.data, owners))
    joined.data[order] = places < MOST_NEIGHBOURS
    moves = joined + sparse.eye_array(count, dtype=np.float32, format="csr")
    degrees = np.diff(moves.indptr).astype(np.float32)
    return scaled(moves, 1 / degrees), degrees


def _spreadable(column: Column, cells: pa.Array) -> tuple[sparse.csr_array, pa.Array | None]:
    """Each row's tokens, and what they are; or its number, and whether it has one."""
    if kind_of(column) == "number":
        numbers = cells.to_numpy(zero_copy_only=False)
        return sparse.csr_array(np.column_stack([np.nan_to_num(numbers), ~np.isnan(numbers)])), None
    hashes, counts, which = count_tokens(cells, "words" if column.role == "text" else "value")
    counts.data = np.sqrt(counts.data)
    return scaled(counts, counts.power(2).sum(axis=1) ** -0.5)[which], pa.array(hashes)


def _without_slight(weights: sparse.csr_array, least: float) -> sparse.csr_array:
    weights.data[weights.data < least] = 0
    weights.eliminate_zeros()
    return weights
