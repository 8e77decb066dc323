"""All that a column is learned from. The same lesson gives the same model."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.relations.context import Batch, Context
from semdb.relations.context.clues import Clue
from semdb.relations.features.hashing import keys_of
from semdb.relations.holdout import Holdout

FEWEST_EXAMPLES = 10
MOST_EXAMPLES = 40_000
MOST_IN_CROWD = 1_000_000
MOST_GAPS = 20_000
MANY_VALUES = 1000
MOST_CROWD_CLUES = 4


class TooLittle(Error):
    """A column offers too little to learn from."""


class NoClues(TooLittle):
    def __init__(self, table: str, column: str) -> None:
        super().__init__(
            f"Nothing else tells the rows of {table} apart, so {column} cannot be predicted. "
            "Add columns, link a table, or give an ignored column a role."
        )


@dataclass
class Lesson:
    table: str
    column: str
    is_date: bool
    clues: list[Clue]
    sample: Batch
    crowd: Batch
    """The sample's rows and then more, in the clues that have too many values for a sample."""
    listed: pa.Table | None
    holdout: Holdout
    world: bool

    @classmethod
    def of(cls, context: Context, gaps: Batch, world: bool) -> Lesson:
        table, target = context.table, context.target
        filled = context.filled(MOST_IN_CROWD)
        if len(filled) < FEWEST_EXAMPLES:
            raise TooLittle(
                f"{table.name}.{target.name} has {len(filled)} recorded values, too few to learn "
                f"from. Fill in at least {FEWEST_EXAMPLES} rows, of varied kinds, and try again."
            )
        if not context.clues:
            raise NoClues(table.name, target.name)
        sample = crowd = context.batch(filled[:MOST_EXAMPLES])
        is_whole = target.role == "number" and target.kind == "integer"
        if is_whole and pc.max(pc.abs(sample.answers)).as_py() > 2**53:
            raise TooLittle(
                f"{table.name}.{target.name} has more digits than can be estimated. If its values "
                "are codes, give it the role 'category'."
            )
        if len(filled) > MOST_EXAMPLES:
            crowd = context.batch(filled, only=_varied(context, sample))
        holdout = Holdout.like(gaps.values, sample.values, context.clues)
        is_date, listed = target.role == "date", context.listed_answers()
        return cls(
            table.name, target.name, is_date, context.clues, sample, crowd, listed, holdout, world
        )

    def digest(self) -> str:
        parts = [self.sample.digests, self.crowd.digests, keys_of(self.crowd.answers)]
        if not pa.types.is_floating(self.crowd.answers.type):
            spellings = pc.unique(self.crowd.answers)
            parts.append(np.frombuffer(spellings.buffers()[-1], np.uint8))
        parts += [keys_of(c.combine_chunks()) for c in (self.listed or pa.table({})).columns]
        form = self.table, self.is_date, self.clues, self.holdout, self.world
        digest = hashlib.sha256(repr(form).encode())
        for part in parts:
            digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()


def _varied(context: Context, sample: Batch) -> list[Clue]:
    counts = {
        clue: pc.count_distinct(sample.values[clue.name]).as_py()
        for clue in context.cell_clues()
        if clue.kind == "category"
    }
    varied = sorted((c for c in counts if counts[c] > MANY_VALUES), key=lambda c: -counts[c])
    return varied[:MOST_CROWD_CLUES]
