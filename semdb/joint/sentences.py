"""Facts as sentences: a row's other cells, with one of its categories as the answer."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.library import Library
from semdb.tables.quoting import literal, quote
from semdb.tables.recorded import recorded
from semdb.tables.schema import Column, Table
from semdb.tables.triples import entity_sql
from semdb.tables.types import as_text

FEWEST_ROWS = 20
MOST_ROWS = 4_000
MOST_OPTIONS = 200
MOST_CHARACTERS = 200
HELD_OUT_ONE_IN = 4


@dataclass
class Quiz:
    """The facts of one column."""

    column: str
    sentences: pa.Array
    options: pa.Array
    answers: np.ndarray
    """Positions among the options."""
    rows: np.ndarray
    """A digest of each row's name. It is the same in every column, and as the table grows."""

    @property
    def held_out(self) -> np.ndarray:
        return self.rows % HELD_OUT_ONE_IN == 0


def quizzes(library: Library) -> list[Quiz]:
    found = [
        _quiz(library, table, column)
        for table in library.schema.tables
        for column in table.columns
        if column.role == "category" and column.distinct <= MOST_OPTIONS
    ]
    return [q for q in found if len(q.options) > 1 and (~q.held_out).sum() >= FEWEST_ROWS]


def _quiz(library: Library, table: Table, column: Column) -> Quiz:
    # Text first, since a long sentence is cut short.
    roles = ("text", "category", "number", "date")
    others = [c for role in roles for c in table.columns if c.role == role and c != column]
    clauses = ", ".join(f"{literal(_spoken(c.name) + ' ')} || {_cell(c)}" for c in others)
    told = f"left(nullif(concat_ws(', ', {clauses or 'NULL'}), ''), {MOST_CHARACTERS})"
    found = library.connection.arrow(f"""
        SELECT DISTINCT * FROM (
            SELECT md5_number_lower({entity_sql(table, "r")}) AS digest, {_cell(column)} AS answer,
                {literal(_spoken(column.name) + " of: ")} || {told} AS sentence
            FROM {recorded(library.connection, table)} AS r)
        WHERE answer IS NOT NULL AND sentence IS NOT NULL ORDER BY ALL LIMIT {MOST_ROWS}""")
    coded = found["answer"].combine_chunks().dictionary_encode()
    return Quiz(
        f"{table.name}.{column.name}",
        found["sentence"].combine_chunks(),
        coded.dictionary,
        coded.indices.to_numpy(),
        found["digest"].to_numpy(),
    )


def _cell(column: Column) -> str:
    return as_text(f"r.{quote(column.name)}", column.type)


def _spoken(name: str) -> str:
    return name.replace("_", " ")
