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
from semdb.tables.schema import Table

FEWEST_EXAMPLES = 10
MOST_EXAMPLES = 40_000
MOST_IN_CROWD = 1_000_000
MOST_IN_CENSUS = 3_000_000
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
    census: dict[str, pa.Table]
    """For each of those clues, the rows beyond the crowd, counted by value and answer."""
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
        holdout, census = Holdout.like(gaps.values, sample.values, context.clues), {}
        if len(filled) > MOST_EXAMPLES:
            varied = _varied(context, sample)
            # The crowd is held out by the same groups as the sample. Mere counts cannot be.
            wanted = [c for c in context.cell_clues() if c in varied or c.name == holdout.group]
            crowd = context.batch(filled, only=wanted)
            if len(filled) == MOST_IN_CROWD and holdout.group is None:
                census = {c.name: context.census(c, filled, MOST_IN_CENSUS) for c in varied}
        clues = [clue for clue in context.clues if not _is_outrun(table, clue, sample, gaps)]
        about = table.name, target.name, target.role == "date", clues or context.clues
        return cls(*about, sample, crowd, census, context.listed_answers(), holdout, world)

    def digest(self) -> str:
        parts = [self.sample.digests, self.crowd.digests, keys_of(self.crowd.answers)]
        if not pa.types.is_floating(self.crowd.answers.type):
            spellings = pc.unique(self.crowd.answers)
            parts.append(np.frombuffer(spellings.buffers()[-1], np.uint8))
        for table in filter(None, [self.listed, *self.census.values()]):
            parts += [keys_of(column.combine_chunks()) for column in table.columns]
        form = self.table, self.is_date, self.clues, self.holdout, self.world
        digest = hashlib.sha256(repr(form).encode())
        for part in parts:
            digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()


def _is_outrun(table: Table, clue: Clue, sample: Batch, gaps: Batch) -> bool:
    """Whether it is a serial number that most gaps have left far behind, as when only the first
    rows were filled in. It would liken them all to the last few examples."""
    if not (clue.is_own and clue.is_numeric and table.column(clue.name).role == "identifier"):
        return False
    known, asked = (rows.values[clue.name].drop_null().to_numpy() for rows in (sample, gaps))
    if not (len(known) and len(asked)):
        return False
    return bool(abs(np.median(asked) - (known.min() + known.max()) / 2) > 1.5 * np.ptp(known))


def _varied(context: Context, sample: Batch) -> list[Clue]:
    counts = {
        clue: pc.count_distinct(sample.values[clue.name]).as_py()
        for clue in context.cell_clues()
        if clue.kind == "category"
    }
    varied = sorted((c for c in counts if counts[c] > MANY_VALUES), key=lambda c: -counts[c])
    return varied[:MOST_CROWD_CLUES]
