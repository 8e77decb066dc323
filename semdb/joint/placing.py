"""Giving rows and relations unit vectors, such that row + relation points at the recorded tail.

    row      = SHARED * table + OWN * content
    relation = OWN * aim - SHARED * table

In their sum the table's direction cancels, and with it the pull of the row itself and of its
fellows. What is left is the aim, which picks out the column's values, and the content, which picks
one of them. Both start from least squares; then each content is corrected wherever a rival wins.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb import progress
from semdb.joint.facts import Facts
from semdb.space import Space
from semdb.space.model import unit

OWN = 0.1
SHARED = (1 - OWN**2) ** 0.5
RIDGE = 16.0
# Weights in a content, where a category counts 1.
LINK, IDENTITY, TEXT, NUMBER = 1.5, 2.0, 1.0, 0.5
PASSES = 12
MARGIN = 0.03
LONGEST_STEP = 0.3
# A wider choice of tails is left uncorrected, which keeps the time linear in the rows.
# To make up for that, the rows of a table so large stand further apart from the start.
MOST_RIVALS = 4_096
WIDE_EMPHASIS = 1.6
ROWS_AT_ONCE = 2_048


@dataclass
class Placed:
    values: pa.Array
    value_vectors: np.ndarray
    rows: dict[str, np.ndarray]
    relations: dict[str, np.ndarray]


@dataclass
class Relation:
    name: str
    table: str
    parent: str | None
    heads: np.ndarray
    tails: np.ndarray
    """Positions among the parent's rows or, without a parent, among the values."""
    aim: np.ndarray


def place(space: Space, tables: dict[str, Facts]) -> Placed:
    layout = Layout(space, tables)
    with progress.task("Placing rows in the space", PASSES + 1) as advance:
        relations = [relation for table in tables for relation in layout.start(table)]
        advance(1)
        moved = {table: np.ones(len(facts.rows), bool) for table, facts in tables.items()}
        for _ in range(PASSES):
            unsettled, moved = moved, {table: np.zeros_like(moved[table]) for table in tables}
            for relation in relations:
                doubtful = unsettled[relation.table][relation.heads]
                if relation.parent:
                    doubtful |= unsettled[relation.parent][relation.tails]
                moved[relation.table][layout.correct(relation, np.flatnonzero(doubtful))] = True
            advance(1)
    return layout.finish(relations)


class Layout:
    def __init__(self, space: Space, tables: dict[str, Facts]) -> None:
        self._space, self._tables = space, tables
        self._rng = np.random.default_rng(0)
        columns = [c.cast(pa.string()) for t in tables.values() for c in t.categories.values()]
        values = pa.chunked_array(columns, pa.string()).unique().drop_null()
        # Word vectors may not tell "London East" from "London". The shorter then wins the tie.
        self._values = values.take(pc.sort_indices(pc.utf8_length(values)))
        self._words = words = space.encode(self._values)
        self._width = words.shape[1]
        # A value that the space does not know is as opaque as a row.
        unknown = ~words.any(axis=1)
        words[unknown] = self._random(unknown.sum())
        # Duals play down what many words have in common, which tells none of them apart.
        self._duals = words @ np.linalg.inv(
            words.T @ words + RIDGE * np.eye(self._width, dtype="f")
        )
        self._directions = dict(zip(tables, self._random(len(tables)), strict=True))
        parents = {parent for facts in tables.values() for parent, _ in facts.links.values()}
        sizes = {table: len(facts.rows) for table, facts in tables.items()}
        self._identities = {
            table: self._random(count) * (WIDE_EMPHASIS if count > MOST_RIVALS else 1)
            for table, count in sizes.items()
            if table in parents
        }
        self._contents: dict[str, np.ndarray] = {}

    def start(self, table: str) -> list[Relation]:
        """Sets each row's content to the sum of what its cells contribute."""
        facts, relations = self._tables[table], []
        content = np.zeros((len(facts.rows), self._width), np.float32)
        for name, cells in facts.categories.items():
            heads, tails = _positions(cells, self._values)
            if len(heads):
                content[heads] += unit(self._duals)[tails]
                aim = self._duals[np.unique(tails)].sum(axis=0)
                relations.append(Relation(name, table, None, heads, tails, self._flat(table, aim)))
        for name, (parent, cells) in facts.links.items():
            heads, tails = _positions(cells, self._tables[parent].rows)
            content[heads] += LINK * self._identities[parent][tails]
            aim = self._random(1)[0] if parent == table else self._directions[parent]
            relations.append(Relation(name, table, parent, heads, tails, self._flat(table, aim)))
        for cells in facts.texts:
            content += TEXT * self._space.encode(cells)
        for ranks in facts.ranks:
            # The ranks lie along half a circle, so that near numbers point alike.
            angles = np.pi * ranks.to_numpy(zero_copy_only=False).astype(np.float32)
            arc = np.nan_to_num(np.stack([np.cos(angles), np.sin(angles)], axis=1))
            content += NUMBER * arc @ self._random(2)
        if table in self._identities:
            content += IDENTITY * self._identities[table]
        blank = ~content.any(axis=1)
        content[blank] = self._random(blank.sum())
        self._contents[table] = self._flat(table, content)
        return relations

    def correct(self, relation: Relation, triples: np.ndarray) -> np.ndarray:
        """Moves each head whose tail leads by too little away from its rival. Returns them."""
        vectors = self._contents[relation.parent] if relation.parent else self._words
        few = len(vectors) <= MOST_RIVALS
        candidates = np.arange(len(vectors)) if few else np.unique(relation.tails)
        content, moved = self._contents[relation.table], [np.zeros(0, int)]
        if not 1 < len(candidates) <= MOST_RIVALS:
            return moved[0]
        rivals = vectors[candidates]
        aimed = rivals @ relation.aim
        for first in range(0, len(triples), ROWS_AT_ONCE):
            block = triples[first : first + ROWS_AT_ONCE]
            heads, tails = relation.heads[block], relation.tails[block]
            scores, rows = content[heads] @ rivals.T, np.arange(len(block))
            scores += aimed
            own = rows, candidates.searchsorted(tails)
            gaps, scores[own] = scores[own], -np.inf
            if relation.parent == relation.table:
                scores[heads[:, None] == candidates] = -np.inf
            best = scores.argmax(axis=1)
            # Unit vectors are at most 2 apart, so a wider gap is a safe lead.
            close = gaps - scores[rows, best] < 2 * MARGIN
            heads, tails, best = heads[close], tails[close], best[close]
            points = content[heads] + relation.aim
            ways = unit(vectors[tails] - rivals[best])
            # How far each point lies on the right side of the plane between tail and rival.
            leads = np.einsum("ij,ij->i", points, ways)
            short = (leads < MARGIN) & ways.any(axis=1)
            steps = (2 * MARGIN - leads[short, None]).clip(max=LONGEST_STEP) * ways[short]
            content[heads[short]] = self._flat(relation.table, content[heads[short]] + steps)
            moved.append(heads[short])
        return np.concatenate(moved)

    def finish(self, relations: list[Relation]) -> Placed:
        shared = {table: SHARED * direction for table, direction in self._directions.items()}
        rows = {t: (OWN * c + shared[t]).astype(np.float16) for t, c in self._contents.items()}
        # A link within one table has to stay there, so it cannot cancel the table's direction.
        vectors = {
            r.name: OWN * r.aim + (1 if r.parent == r.table else -1) * shared[r.table]
            for r in relations
        }
        return Placed(self._values, self._words, rows, vectors)

    def _flat(self, table: str, vectors: np.ndarray) -> np.ndarray:
        """Of length 1, and at right angles to the table's direction."""
        direction = self._directions[table]
        level = vectors - (vectors @ direction)[..., None] * direction
        return unit(level)

    def _random(self, count: int) -> np.ndarray:
        return unit(self._rng.standard_normal((count, self._width), np.float32))


def _positions(cells: pa.Array, among: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Which cells are filled, and where their values are found."""
    found = pc.index_in(cells, among.cast(cells.type)).fill_null(-1).to_numpy()
    filled = np.flatnonzero(found >= 0)
    return filled, found[filled]
