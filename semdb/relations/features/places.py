"""More clues from world facts, for the columns that name places."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa

from semdb import world
from semdb.relations.context.clues import Clue

MOST_COLUMNS = 2
# Searching within text is slow, so it is for columns that do not have too many.
MOST_TEXTS = 2000


@dataclass
class Located:
    clue: str
    within_text: bool

    def name(self, fact: str) -> str:
        return f"{self.clue}.{fact} ({world.FACTS[fact].source})"


@dataclass
class Places:
    columns: list[Located]

    @classmethod
    def among(cls, clues: list[str], rows: pa.Table) -> Places:
        verdicts = ((clue, world.places_in(rows[clue].combine_chunks())) for clue in clues)
        found = [Located(clue, verdict == "within") for clue, verdict in verdicts if verdict]
        found = [c for c in found if not c.within_text or len(rows[c.clue].unique()) <= MOST_TEXTS]
        return cls(sorted(found, key=lambda column: column.within_text)[:MOST_COLUMNS])

    def clues(self) -> list[Clue]:
        return [
            Clue(column.name(fact), "number" if world.FACTS[fact].is_number else "category")
            for column in self.columns
            for fact in world.LOCATED
        ]

    def added_to(self, rows: pa.Table) -> pa.Table:
        for column in self.columns:
            facts = world.locate(rows[column.clue].combine_chunks(), within_text=column.within_text)
            for fact in world.LOCATED:
                rows = rows.append_column(column.name(fact), facts[fact])
        return rows
